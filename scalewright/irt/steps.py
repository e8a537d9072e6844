"""Where to move next, by EM with acceleration."""

from collections import deque

import numpy as np

from scalewright.irt.constraints import Constraints
from scalewright.irt.curves import FLOOR, INTERCEPT, SLOPE
from scalewright.irt.likelihood import Point
from scalewright.irt.responses import Floats, Mask, Responses

# Keeps a block invertible when an item's parameters are confounded, as a flat item's are.
RIDGE = 1e-6


def invert_blocks(blocks: Floats, chosen: Mask) -> Floats:
    """Invert each item's block over its chosen parameters, leaving zeros elsewhere."""
    both = chosen[:, :, None] & chosen[:, None, :]
    padded = blocks * both
    padded.reshape(len(padded), -1)[:, :: chosen.shape[1] + 1] += ~chosen + RIDGE  # the diagonals
    return np.asarray(np.linalg.inv(padded) * both)


class AcceleratedEM:
    """Parameter-expanded EM steps, corrected by the curvature seen so far (L-BFGS).

    Time and memory are linear in the number of items.

    References
    ----------
    Liu, Rubin and Wu (1998). Parameter expansion to accelerate EM. Biometrika, 85, 755-770.
    Jamshidian and Jennrich (1997). Acceleration of the EM algorithm by using quasi-Newton
    methods. Journal of the Royal Statistical Society B, 59, 569-587.
    """

    def __init__(self, responses: Responses, constraints: Constraints) -> None:
        self.tied = constraints.tied if constraints.tied.any() else None
        # Information in one ability about the spread (2) and the mean (1) of abilities.
        self.population = np.full(constraints.free.shape[1] - 1, 2.0 * responses.n_respondents)
        self.population[-1] = responses.n_respondents
        # EM falls short by about each item's share in what is known of an ability.
        per_respondent = responses.answers_per_item.sum() / responses.n_respondents
        self.stretch = 1 + min(5 / per_respondent, 0.3)
        self.history: deque[tuple[Floats, Floats, float]] = deque(maxlen=20)
        self.last: tuple[Point, Mask] | None = None

    def propose(self, point: Point, movable: Mask, caution: int) -> Floats:
        self._remember(point, movable)
        if caution:
            self.history.clear()
        gradient, weights = point.gradient * movable, []
        for moved, change, curvature in reversed(self.history):
            weights.append(np.vdot(moved, gradient) / curvature)
            gradient -= weights[-1] * change
        inverse = invert_blocks(point.blocks, movable)
        step = self._em_step(point, inverse, gradient, movable, expand=caution < 2)
        for moved, change, curvature in self.history:
            step += (weights.pop() - np.vdot(change, step) / curvature) * moved
        step *= movable / 3.0 ** max(caution - 1, 0)
        # A floor stops at 0. Its slope and intercept, which were to make up for it, must know.
        floors = point.parameters[:, FLOOR]
        if (crossing := floors + step[:, FLOOR] < 0).any():
            column = inverse[crossing, :, FLOOR] / inverse[crossing, FLOOR, FLOOR:]
            if self.tied is not None:
                column[self.tied[crossing], SLOPE] = 0
            step[crossing] -= column * (floors + step[:, FLOOR])[crossing, None]
            step[crossing, FLOOR] = -floors[crossing]
        return step

    def _remember(self, point: Point, movable: Mask) -> None:
        if self.last is not None and self.last[0] is not point:
            moved = (point.parameters - self.last[0].parameters) * movable
            change = (self.last[0].gradient - point.gradient) * movable
            curvature = float(np.vdot(moved, change))
            if curvature > 0 and (movable == self.last[1]).all():
                self.history.append((moved, change, curvature))
            else:
                self.history.clear()
        self.last = point, movable

    def _em_step(
        self, point: Point, inverse: Floats, gradient: Floats, movable: Mask, expand: bool
    ) -> Floats:
        step: Floats = (inverse @ gradient[:, :, None])[:, :, 0]
        if self.tied is not None and movable[self.tied, SLOPE].all():
            column = inverse[self.tied, :, SLOPE]
            own, precision = step[self.tied, SLOPE], 1 / column[:, SLOPE]
            shared = np.average(own, weights=precision)
            step[self.tied] += column * ((shared - own) * precision)[:, None]
        if expand:
            step *= self.stretch
            # Plain EM crawls along shifts and stretches of the whole ability scale. Estimating
            # the abilities' mean and spread, then folding them into the items, takes those at once.
            slopes = point.parameters[:, :INTERCEPT]
            step[:, :FLOOR] += slopes @ (slopes.T @ gradient[:, :FLOOR] / self.population)
        return step
