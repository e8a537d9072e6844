"""How far annotators agree, and what their majority says."""

from scalewright.evaluation.agreement import Votes, count_votes

__all__ = ["Votes", "count_votes"]
