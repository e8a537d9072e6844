from scales.models.builds import Build
from scales.models.publications import Publication

__all__ = ["Build", "Publication"]
