from scales.models.builds import Build
from scales.models.diversity import Comparison
from scales.models.forecasts import Forecast
from scales.models.publications import Publication
from scales.models.submissions import Attempt, Submission

__all__ = ["Attempt", "Build", "Comparison", "Forecast", "Publication", "Submission"]
