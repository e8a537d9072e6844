"""How far annotators agree, how systems compare with them, and how diverse recommendations are."""

from scalewright.evaluation.agreement import Votes, count_votes
from scalewright.evaluation.divergences import Distances, divergence, hellinger

__all__ = ["Distances", "Votes", "count_votes", "divergence", "hellinger"]
