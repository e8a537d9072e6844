"""A subscale: calibrated items that measure one ability, and the range in which they do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from scalewright.errors import InputError
from scalewright.irt.curves import Curves, Grid, a_d_c
from scalewright.irt.dimensionality import Dimensionality
from scalewright.irt.records import Crowd, Quality
from scalewright.irt.responses import Floats, ItemId, Responses
from scalewright.irt.scoring import Scores, scores
from scalewright.irt.significance import Z_95

# A scale measures well where a score's standard error is at most this: a reliability of 0.75.
GOOD_SE = 0.5
LEVEL = 2e-4  # abilities this close differ only by rounding


@dataclass(frozen=True)
class ScaleItem:
    id: ItemId
    a: float
    b: float
    c: float
    a_se: float | None = None
    b_se: float | None = None
    c_se: float | None = None

    def __post_init__(self) -> None:
        if not (np.isfinite(self.a * self.b) and 0 <= self.c < 1):
            raise InputError(f"item '{self.id}' needs a finite a and b, and c from 0 to under 1")


@dataclass(frozen=True)
class Subscale:
    name: str
    items: list[ScaleItem]
    crowd: Crowd
    quality: Quality
    dimensionality_before: Dimensionality | None
    dimensionality_after: Dimensionality | None
    notes: list[str]

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index([item.id for item in self.items])

    @cached_property
    def parameters(self) -> Floats:
        return a_d_c(np.array([(item.a, item.b, item.c) for item in self.items]))

    @cached_property
    def measured_range(self) -> tuple[float, float] | None:
        """The abilities around the peak of information at which 1 / √(I + 1) ≤ `GOOD_SE`."""
        grid = Grid.resolving(np.array([600.0]))
        information = Curves(self.parameters, grid).information()[0]
        good, peak = information + 1 >= GOOD_SE**-2, information.argmax()
        stretch = np.cumsum(~good)
        inside = grid.theta[good & (stretch == stretch[peak])].round(1)
        return (float(inside[0]), float(inside[-1])) if good[peak] else None

    def _rank(self, theta: Floats) -> Floats:
        """The percentage of the crowd below, with half of those level, counting oneself."""
        crowd = np.array(self.crowd.thetas)
        below, not_above = np.searchsorted(crowd, [theta - LEVEL, theta + LEVEL])
        percentile = 50 * (below + not_above + 1) / (len(crowd) + 1)
        return np.asarray(np.where(np.isnan(theta), np.nan, percentile))

    def score(self, responses: Responses, population: str) -> Scores:
        """Score the columns that belong here, and say who is beyond what they can measure."""
        columns = responses.items.get_indexer(self.ids)
        asked = columns >= 0
        if asked.any():
            own, parameters = responses.take_items(columns[asked]), self.parameters[asked]
        else:
            own, parameters = responses.reindexed(columns, self.ids), self.parameters
        found = scores(own, parameters, self.crowd.respondents)
        if self.crowd.thetas:
            for name, z in ("percentile", 0), ("percentile_low", -Z_95), ("percentile_high", Z_95):
                found[name] = self._rank(found["theta"] + z * found["se"])
        note, theta, shares = found.pop("note"), found["theta"], self.crowd.score_shares
        low, high = self.measured_range or (-np.inf, np.inf)
        for side, outside in ("Below", theta < low), ("Above", theta > high):
            note[outside] = (
                f"{side} the well-measured range of {self.name} (θ from {low:z.1f} to "
                f"{high:z.1f}), so the estimate is rough."
            )
        complete = found["answered"] == len(self.items)
        for edge, accuracy, outcome, share, truth in (
            ("ceiling", 1, "right", shares[-1], "higher"),
            ("floor", 0, "wrong", shares[0], "lower"),
        ):
            found[edge] = at_edge = found["accuracy"] == accuracy
            people = f"{share:.0%}" if share >= 0.01 else "under 1%"
            start = f"At the {edge} of {self.name}: every answer {outcome}"
            rest = f". The true ability may be {truth}."
            note[at_edge] = start + rest
            note[at_edge & complete] = f"{start}, which ties with {people} of {population}{rest}"
        note[found["answered"] == 0] = f"No answers on {self.name}, so no score."
        beyond = (theta < low) | (theta > high) | found["ceiling"] | found["floor"]
        return found | {"beyond": beyond, "note": note}
