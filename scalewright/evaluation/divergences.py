"""How far a system's probabilities lie from the crowd's labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from scalewright.errors import InputError, count, some_of
from scalewright.irt.responses import Floats
from scalewright.tasks.key import Key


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
    """‖√P − √Q‖₂ / √2, from 0 for the same distribution to 1 for no label in common.

    Each row is first divided by its sum, so it may hold counts or rounded probabilities.
    """
    root_p, root_q = (np.sqrt(x / x.sum(axis=1, keepdims=True)) for x in (p, q))
    return np.asarray(np.linalg.norm(root_p - root_q, axis=1) / np.sqrt(2))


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
