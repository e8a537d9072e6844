"""Which parameters a model estimates, and between which bounds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from scalewright.irt.curves import FLOOR, INTERCEPT, SLOPE
from scalewright.irt.priors import STEEPEST
from scalewright.irt.responses import Floats, Ints, Mask, Matrix

# A curve this steep is a step function. A slope that gets here is heading for infinity.
MAX_SLOPE = 15.0
MAX_INTERCEPT = 100.0
MAX_FLOOR = 0.95


@dataclass(frozen=True, eq=False)
class Constraints:
    free: Mask  # (n_items, n_parameters)
    tied: Mask  # (n_items,): the 1PL items, which share one slope
    max_slope: float = MAX_SLOPE
    priors: str = ""  # why there are weak priors, if there are

    @classmethod
    def of(cls, free_floor: Mask, tied: Mask | None = None, n_factors: int = 1) -> Constraints:
        free = np.ones((len(free_floor), n_factors + 2), dtype=bool)
        free[:, FLOOR] = free_floor
        return cls(free, np.zeros_like(free_floor) if tied is None else tied)

    def take(self, which: Mask | Ints) -> Constraints:
        return replace(self, free=self.free[which], tied=self.tied[which])

    def fixing_floors(self, which: Mask | Ints | int) -> Constraints:
        free = self.free.copy()
        free[which, FLOOR] = False
        return replace(self, free=free)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        upper = np.full(
            self.free.shape[1], min(self.max_slope, STEEPEST if self.priors else np.inf)
        )
        upper[INTERCEPT:] = MAX_INTERCEPT, MAX_FLOOR
        lower = -upper
        lower[FLOOR] = 0.0
        return lower, upper

    @property
    def n_parameters(self) -> int:
        return int(self.free.sum()) - max(int(self.tied.sum()) - 1, 0)

    def movable(self, parameters: Floats, gradient: Floats) -> Mask:
        """Free parameters, except those that the gradient presses against a bound."""
        if self.tied.any():
            gradient = gradient.copy()
            gradient[self.tied, SLOPE] = gradient[self.tied, SLOPE].sum()
        lower, upper = self.bounds
        return np.asarray(
            self.free & np.where(gradient < 0, parameters > lower, parameters < upper)
        )

    def basis(self, chosen: Mask | None = None) -> Matrix:
        """A 0/1 matrix from the distinct free (or chosen) parameters to all of them, flattened."""
        chosen = self.free if chosen is None else chosen
        owner = np.arange(chosen.size).reshape(chosen.shape)
        owner[self.tied, SLOPE] = -1
        distinct, columns = np.unique(owner[chosen], return_inverse=True)
        entries = np.ones(len(columns)), (np.flatnonzero(chosen), columns)
        return sparse.csr_array(entries, shape=(chosen.size, len(distinct)))
