from scales.models.builds import Build
from scales.models.forecasts import Forecast
from scales.models.publications import Publication
from scales.models.submissions import Attempt, Submission

__all__ = ["Attempt", "Build", "Forecast", "Publication", "Submission"]
