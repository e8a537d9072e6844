"""Local dependence: do two items go together more, or less, than ability explains?

References
----------
Chen and Thissen (1997). Local dependence indexes for item pairs using item response theory.
Journal of Educational and Behavioral Statistics, 22, 265-289.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from scalewright.irt.estimation import Estimate
from scalewright.irt.responses import Floats, Ints


class Dependence(NamedTuple):
    """One entry per pair. All but `pairs` and `n` are NaN for a pair that could not be tested."""

    pairs: Ints  # (n_pairs, 2)
    statistic: Floats
    p: Floats
    effect: Floats  # ±√(X²/n), like a correlation: positive if they agree more than expected
    n: Floats


def local_dependence(estimate: Estimate, min_respondents: int) -> Dependence:
    """Compare each pair's 2 × 2 table with the model's, by Pearson's X²."""
    curves = estimate.point.curves
    first, second = np.triu_indices(estimate.responses.n_items, 1)
    observed = estimate.responses.pair_tables[:, :, first, second]
    n = observed.sum(axis=(0, 1))
    outcomes = np.array([curves.wrong, curves.right])
    shares = (outcomes * curves.grid.weights)[:, None] @ outcomes.transpose(0, 2, 1)
    tested = np.where(n >= min_respondents, n, np.nan)
    expected = tested * shares[:, :, first, second]
    statistic = ((observed - expected) ** 2 / expected).sum(axis=(0, 1))
    effect = np.copysign(np.sqrt(statistic / tested), np.trace(observed - expected))
    return Dependence(np.column_stack([first, second]), statistic, chdtrc(1, statistic), effect, n)
