"""Where to move next: by EM with acceleration, or by Newton's method."""

from collections import deque

import numpy as np
from numpy.linalg import LinAlgError

from scalewright.irt.constraints import Constraints
from scalewright.irt.curves import FLOOR, INTERCEPT, SLOPE
from scalewright.irt.information import observed_information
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
        step = self._em_step(point, gradient, movable, expand=caution < 2)
        for moved, change, curvature in self.history:
            step += (weights.pop() - np.vdot(change, step) / curvature) * moved
        return step * (movable / 3.0 ** max(caution - 1, 0))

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

    def _em_step(self, point: Point, gradient: Floats, movable: Mask, expand: bool) -> Floats:
        inverse = invert_blocks(point.blocks, movable)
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


class Newton:
    """Damped Newton steps on the observed information, for likelihoods with long ridges.

    The information costs several E-steps, so it is carried along by BFGS updates, and
    computed afresh only when progress slows.
    """

    def __init__(
        self, responses: Responses, constraints: Constraints, information: Floats | None
    ) -> None:
        self.responses = responses
        self.constraints = constraints
        self.information = information
        self.computed_at: Point | None = None
        self.last: tuple[Point, float] | None = None  # where the last step began, and its promise
        self.damping = 0.0

    def propose(self, point: Point, movable: Mask, caution: int) -> Floats:
        if caution:
            self.damping = (
                max(5 * self.damping, 1e-3) if self.computed_at is point else self.damping
            )
        else:
            self.damping = self.damping / 10 if self.damping > 1e-5 else 0.0
        step = None if caution else self._step_from_update(point, movable)
        if step is None:
            if self.information is None or self.computed_at is not point:
                self.information = observed_information(self.responses, point, degree=2)
                self.computed_at = point
            while (step := self._bounded_step(self.information, point, movable)) is None:
                self.damping = max(4 * self.damping, 1e-4)
        self.last = point, float(np.vdot(step, point.gradient))
        return step

    def _step_from_update(self, point: Point, movable: Mask) -> Floats | None:
        if self.information is None:
            return None
        if self.last is None:
            return self._bounded_step(self.information, point, movable)
        before, promised = self.last
        moved = (point.parameters - before.parameters).ravel()
        change, foreseen = (before.gradient - point.gradient).ravel(), self.information @ moved
        if min(moved @ change, moved @ foreseen) <= 0:
            return None
        self.information = (
            self.information
            + np.outer(change, change / (moved @ change))
            - np.outer(foreseen, foreseen / (moved @ foreseen))
        )
        step = self._bounded_step(self.information, point, movable)
        return step if step is not None and np.vdot(step, point.gradient) < promised / 4 else None

    def _bounded_step(self, information: Floats, point: Point, movable: Mask) -> Floats | None:
        """Solve; pin whatever crosses a bound to that bound; solve again for the rest."""
        scale = 1 + point.blocks.diagonal(axis1=1, axis2=2).ravel()
        matrix = information + np.diag((self.damping + RIDGE) * scale)
        lower, upper = (bound - point.parameters for bound in self.constraints.bounds)
        step = pinned = np.zeros(movable.shape)
        while movable.any():
            pull = point.gradient.ravel() - matrix @ pinned.ravel()
            try:
                step = pinned + self.constraints.solve(matrix, pull, movable).reshape(movable.shape)
            except LinAlgError:
                return None
            crossed = (step < lower) | (step > upper)
            if not crossed.any():
                break
            pinned[crossed] = step.clip(lower, upper)[crossed]
            step, movable = pinned, movable & ~crossed
        return step
