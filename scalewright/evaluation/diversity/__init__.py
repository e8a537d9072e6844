"""RADio: how far news recommendations diverge from a context, with top ranks counting most.

Vrijenhoek, Bénédict, Gutierrez Granada, Odijk and de Rijke (2022). RADio: rank-aware divergence
metrics to measure normative diversity in news recommendations. RecSys.
"""

from scalewright.evaluation.diversity.metrics import METRICS, Metric
from scalewright.evaluation.diversity.profiles import PROFILES, Profile
from scalewright.evaluation.diversity.recommendations import Recommendations
from scalewright.evaluation.diversity.settings import Settings
from scalewright.formats.news.propensities import read_propensities

__all__ = [
    "METRICS",
    "PROFILES",
    "Metric",
    "Profile",
    "Recommendations",
    "Settings",
    "read_propensities",
]
