from scales.models.builds import Build, Part
from scales.models.diversity import Comparison
from scales.models.forecasts import Forecast
from scales.models.publications import Publication
from scales.models.submissions import Attempt, Submission
from scales.models.tunings import Tuning

__all__ = [
    "Attempt",
    "Build",
    "Comparison",
    "Forecast",
    "Part",
    "Publication",
    "Submission",
    "Tuning",
]
