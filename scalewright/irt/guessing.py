"""Does an item need a guessing floor? Likelihood-ratio tests within the 3PL."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from scalewright.irt.curves import FLOOR, Curves
from scalewright.irt.estimation import Estimate, maximise
from scalewright.irt.likelihood import Point, batches
from scalewright.irt.responses import Floats, Mask
from scalewright.irt.significance import holm
from scalewright.irt.standard_errors import standard_errors

# With this many answers each, abilities are all but known, and no refit would lower a bound much.
LONG_TEST = 100
BEYOND_DOUBT = 100  # as both a bound on the ratio and Wald's estimate of it


class GuessingTests(NamedTuple):
    likelihood_ratio: Floats  # exact where `refitted`
    p: Floats
    refitted: Mask
    significant: Mask


def guessing_tests(
    full: Estimate, min_floor: float, alpha: float, on_refit: Callable[[int], None] | None = None
) -> GuessingTests:
    """Test each floor of at least `min_floor` against 0, at level `alpha` by Holm's method.

    The p-value is half that of χ²₁, since 0 is on the boundary (Self and Liang 1987). Any 2PL
    curve in an item's place bounds its ratio from above, so only items that would be significant
    at that bound need a refit, and not even those in a long test, or if they are beyond doubt.
    """
    floorless = nearest_logistic(full.point).clip(*full.constraints.bounds)
    tested = full.parameters[:, FLOOR] >= min_floor
    ratio = np.where(tested, np.maximum(2 * _loss_from_swapping(full, floorless), 0), 0)
    refitted = np.zeros_like(tested)
    clear = np.full_like(tested, np.median(full.responses.answers_per_respondent) >= LONG_TEST)
    if (ratio[~clear] >= BEYOND_DOUBT).any():
        wald = (full.parameters[:, FLOOR] / standard_errors(full)[:, 2]) ** 2
        clear = (ratio >= BEYOND_DOUBT) & (wald >= BEYOND_DOUBT)
    while True:
        p = chdtrc(1, ratio) / 2
        significant = tested & (holm(p) <= alpha)
        if not (pending := significant & ~refitted & ~clear).any():
            return GuessingTests(ratio, p, refitted, significant)
        item = int(np.where(pending, ratio, -1).argmax())
        if on_refit:
            on_refit(item)
        start = full.parameters.copy()
        start[item] = floorless[item]
        restricted = maximise(
            full.responses, full.constraints.fixing_floors(item), start, tolerance=1e-3
        )
        ratio[item] = max(2 * (full.point.objective - restricted.point.objective), 0)
        refitted[item] = True


def nearest_logistic(point: Point) -> Floats:
    """Give each curve a floor of 0, fitting it to the answers expected at each ability."""
    curves, grid = point.curves, point.curves.grid

    def solved(weight: Floats, target: Floats) -> Floats:
        normal = (weight @ grid.products).reshape(-1, 2, 2) + 1e-6 * np.eye(2)
        line = np.linalg.solve(normal, (target @ grid.design)[:, :, None])[:, :, 0]
        return np.column_stack([line, np.zeros(len(line))])

    weight, rights = point.answers * curves.variance, point.answers * curves.right + point.surplus
    parameters = solved(weight, weight * curves.log_odds)
    for _ in range(3):
        line = Curves(parameters, grid)
        step = solved(point.answers * line.variance, rights - point.answers * line.right)
        parameters = parameters + step.clip(-1, 1)
    return parameters


def _loss_from_swapping(full: Estimate, others: Floats) -> Floats:
    """For each item, the log-likelihood lost by giving it alone its row of `others`."""
    old = full.point.curves.unthinned()
    new = Curves(others, old.grid)
    gains = (new.right / old.right - 1)[:, None], (new.wrong / old.wrong - 1)[:, None]
    loss = np.zeros(len(others))
    for batch in batches(full.responses, old):
        loss -= np.log1p(batch.by_answer(batch.posterior(), *gains)).sum(axis=1)
    return loss
