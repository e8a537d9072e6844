"""How far one distribution lies from another, such as a system's from the crowd's labels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import kl_div

from scalewright.errors import InputError, count, some_of
from scalewright.irt.responses import Floats
from scalewright.tasks.key import Key

type Sparse = csr_array[Any, tuple[int, int]]


@dataclass(frozen=True)
class FDivergence:
    """Σ q·f(p/q) for a convex f with f(1) = 0, raised to a `power` that may make it a metric."""

    term: Callable[[Floats, Floats], Floats]  # q·f(p/q), and its limit where p or q is 0
    power: float


def _jensen_shannon(p: Floats, q: Floats) -> Floats:
    """In terms of the relative gap, since a square root would turn an error of 1e-16 into 1e-8."""
    gap = np.minimum(np.abs(p - q) / np.maximum(p + q, 1e-300), 1 - 2**-53)
    nats = (1 + gap) * np.log1p(gap) + (1 - gap) * np.log1p(-gap)
    return np.asarray((p + q) * nats / np.log(16))


DIVERGENCES = {
    "js": FDivergence(_jensen_shannon, 0.5),
    "kl": FDivergence(lambda p, q: kl_div(p, q) / np.log(2), 1),
    "hellinger": FDivergence(lambda p, q: (np.sqrt(p) - np.sqrt(q)) ** 2 / 2, 0.5),
}


def divergence(
    p: Floats | Sparse, q: Floats | Sparse, kind: str = "js", smoothing: float = 0
) -> Floats:
    """Compare each row of `p` with the same row of `q`. Where either is all 0, the result is NaN.

    Each row is first divided by its sum, so it may hold counts or rounded probabilities. It is
    then mixed with the other: P′ = (1 − smoothing)·P + smoothing·Q, and Q′ likewise.

    `kind` is "kl" for KL(P‖Q) in bits, "js" for the root of the base-2 Jensen-Shannon divergence,
    or "hellinger" for ‖√P − √Q‖₂ / √2. The last two go from 0 to 1, for no value in common.
    """
    # One complex matrix lines up the cells that either has, and leaves out those that neither has.
    both = csr_array(p + 1j * q)
    sizes = np.diff(both.indptr)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    totals = [np.bincount(rows, part, len(sizes)) for part in (both.data.real, both.data.imag)]
    first = both.data.real / np.repeat(np.where(totals[0], totals[0], 1), sizes)
    second = both.data.imag / np.repeat(np.where(totals[1], totals[1], 1), sizes)
    moved, f = smoothing * (second - first), DIVERGENCES[kind]
    summed = np.bincount(rows, f.term(first + moved, second - moved), len(sizes))
    return np.where((totals[0] > 0) & (totals[1] > 0), np.maximum(summed, 0) ** f.power, np.nan)


@dataclass(frozen=True, eq=False)
class Distances:
    items: "pd.Series[float]"

    @property
    def mean(self) -> float:
        return float(self.items.mean())

    @property
    def root_sum_squares(self) -> float:
        """It grows with the number of items, so it compares systems on one set only."""
        return float(np.sqrt((self.items**2).sum()))


def hellinger_by_row(p: Floats, q: Floats) -> Floats:
    return divergence(p, q, "hellinger")


def hellinger(predicted: pd.DataFrame, crowd: pd.DataFrame) -> Distances:
    """Compare two tables with a row per item and a column per label, matching both by name.

    Cells are probabilities or counts. Every predicted item must be among the crowd's.
    """
    key = Key({}, list(map(str, crowd.columns)))
    order = [key.match(label) for label in predicted.columns]
    if len(order) != len(key.labels) or set(order) != set(range(len(order))):
        raise InputError(
            f"The predictions need a column for each of {some_of(key.labels, 12)}, and have "
            f"{some_of(predicted.columns, 12)}."
        )
    for name, table in (("predictions", predicted), ("crowd's labels", crowd)):
        if not table.index.is_unique:
            again = table.index[table.index.duplicated()]
            raise InputError(f"The {name} have more than one row for {some_of(again)}.")
    if len(unknown := predicted.index.difference(crowd.index, sort=False)):
        raise InputError(
            f"The crowd has no labels for {count(len(unknown), 'item')}: {some_of(unknown)}."
        )
    p = _weights(predicted, "predictions")
    q = _weights(crowd.loc[predicted.index], "crowd's labels")[:, np.array(order)]
    return Distances(pd.Series(hellinger_by_row(p, q), predicted.index, name="hellinger"))


def _weights(table: pd.DataFrame, name: str) -> Floats:
    cells: Floats = table.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    sound = np.asarray(((cells >= 0) & np.isfinite(cells)).all(axis=1) & cells.any(axis=1))
    if not sound.all():
        raise InputError(
            f"The {name} for {some_of(table.index[~sound])} are not probabilities or counts."
        )
    return cells
