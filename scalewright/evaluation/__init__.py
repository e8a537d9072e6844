"""How far annotators agree, and how systems compare with them."""

from scalewright.evaluation.agreement import Votes, count_votes
from scalewright.evaluation.divergences import Distances, hellinger

__all__ = ["Distances", "Votes", "count_votes", "hellinger"]
