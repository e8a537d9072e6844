"""Does an item need a guessing floor? Likelihood-ratio tests within the 3PL."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from scalewright.irt.curves import FLOOR, Curves
from scalewright.irt.estimation import Estimate, maximise
from scalewright.irt.likelihood import batches
from scalewright.irt.responses import Floats, Mask, dense
from scalewright.irt.significance import holm


class GuessingTests(NamedTuple):
    likelihood_ratio: Floats  # exact where `refitted`, otherwise an upper bound
    p: Floats
    refitted: Mask
    significant: Mask


def guessing_tests(
    full: Estimate, min_floor: float, alpha: float, on_refit: Callable[[int], None] | None = None
) -> GuessingTests:
    """Test each floor of at least `min_floor` against 0, at level `alpha` by Holm's method.

    The p-value is half that of χ²₁, since 0 is on the boundary (Self and Liang 1987). Any 2PL
    curve in an item's place bounds its ratio from above, so only items that would be significant
    at that bound need a refit. The decisions are those of refitting every item.
    """
    floorless = nearest_logistic(full.point.curves).clip(*full.constraints.bounds)
    tested = full.parameters[:, FLOOR] >= min_floor
    ratio = np.where(tested, np.maximum(2 * _loss_from_swapping(full, floorless), 0), 0)
    refitted = np.zeros_like(tested)
    while True:
        p = chdtrc(1, ratio) / 2
        significant = tested & (holm(p) <= alpha)
        if not (pending := significant & ~refitted).any():
            return GuessingTests(ratio, p, refitted, significant)
        item = int(np.where(pending, ratio, -1).argmax())
        if on_refit:
            on_refit(item)
        start = full.parameters.copy()
        start[item] = floorless[item]
        restricted = maximise(
            full.responses,
            full.constraints.fixing_floors(item),
            start,
            tolerance=1e-3,
            information=full.information,
        )
        ratio[item] = max(2 * (full.log_likelihood - restricted.log_likelihood), 0)
        refitted[item] = True


def nearest_logistic(curves: Curves) -> Floats:
    """Give each curve a floor of 0, changing it least where the respondents are."""
    design, weight = curves.grid.design, curves.variance * curves.grid.weights
    normal = (weight @ curves.grid.products).reshape(-1, 2, 2) + 1e-12 * np.eye(2)
    line = np.linalg.solve(normal, ((weight * curves.log_odds) @ design)[:, :, None])[:, :, 0]
    return np.column_stack([line, np.zeros(len(line))])


def _loss_from_swapping(full: Estimate, others: Floats) -> Floats:
    """For each item, the log-likelihood lost by giving it alone its row of `others`."""
    old, new = full.point.curves, Curves(others, full.point.curves.grid)
    if_right, if_wrong = (new.right / old.right).T, (new.wrong / old.wrong).T
    loss = np.zeros(len(others))
    for batch in batches(full.responses, old):
        posterior = batch.posterior().T
        change = np.log(np.where(dense(batch.right), posterior @ if_right, posterior @ if_wrong))
        loss -= (change if batch.seen is None else change * dense(batch.seen)).sum(axis=0)
    return loss
