"""The response matrix: who got which item right, kept sparse when most cells are missing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from scalewright.errors import InputError, some_of
from scalewright.tasks.answers import marks

type Floats = NDArray[np.float64]
type Ints = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type ItemId = int | str
# An ndarray or a CSR array. The engine only slices these and multiplies by them.
type Matrix = Any

# Above this share of answered cells, dense products beat sparse ones.
SPARSE_BELOW = 0.15


def item_id(label: object) -> ItemId:
    """Reduce a column label to what JSON can hold."""
    return int(label) if isinstance(label, int | np.integer) else str(label)


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


def summing(group: Ints, n_groups: int) -> Matrix:
    """A matrix that adds up the rows of another, group by group."""
    rows = np.arange(len(group))
    return sparse.csr_array((np.ones(len(group)), (group, rows)), shape=(n_groups, len(group)))


@dataclass(frozen=True, eq=False)
class Responses:
    """Graded answers, a row per respondent and a column per item.

    `right` is 1 for a correct answer. `seen` is 1 for any answer, and None if none is missing.
    """

    right: Matrix
    seen: Matrix | None
    respondents: pd.Index
    items: pd.Index

    def __post_init__(self) -> None:
        # Ids are matched as text, so 1 and "1" are one item.
        ids = self.items.map(str) if self.items.dtype == object else self.items
        if not ids.is_unique:
            repeated = some_of(ids[ids.duplicated()].unique())
            raise InputError(f"Each item needs one column, but these have several: {repeated}.")

    @classmethod
    def from_matrix(cls, cells: NDArray[Any], respondents: pd.Index, items: pd.Index) -> Self:
        """Take numbers that are 1, 0 or NaN."""
        right = cells == 1
        seen = right | (cells == 0)
        if seen.all():
            return cls(right.astype(float, order="C"), None, respondents, items)
        if (stray := ~seen & ~np.isnan(cells)).any():
            row, column = np.argwhere(stray)[0].tolist()
            raise InputError(
                f"Respondent '{respondents[row]}', item '{items[column]}': "
                f"{cells[row, column]:g} is not 1 (right), 0 (wrong) or NaN (missing)."
            )
        if seen.mean() >= SPARSE_BELOW:
            return cls(right.astype(float, "C"), seen.astype(float, "C"), respondents, items)
        rows, columns = np.nonzero(seen)
        return cls.from_cells(rows, columns, right[seen], respondents, items)

    @classmethod
    def from_cells(
        cls, rows: Ints, columns: Ints, correct: Mask, respondents: pd.Index, items: pd.Index
    ) -> Self:
        """Take one entry per answer, with no cell given twice."""
        shape = len(respondents), len(items)

        def ones_at(rows: Ints, columns: Ints) -> Matrix:
            matrix = sparse.coo_array((np.ones(len(rows)), (rows, columns)), shape=shape)
            thin = len(correct) < SPARSE_BELOW * shape[0] * shape[1]
            return matrix.tocsr() if thin else matrix.toarray()

        seen = None if len(rows) == shape[0] * shape[1] else ones_at(rows, columns)
        return cls(ones_at(rows[correct], columns[correct]), seen, respondents, items)

    @property
    def n_respondents(self) -> int:
        return len(self.respondents)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @cached_property
    def right_per_item(self) -> Floats:
        return np.asarray(np.ones(self.n_respondents) @ self.right)

    @cached_property
    def answers_per_item(self) -> Floats:
        if self.seen is None:
            return np.full(self.n_items, float(self.n_respondents))
        return np.asarray(np.ones(self.n_respondents) @ self.seen)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.right, np.ndarray)

    @property
    def rarer_outcomes(self) -> Floats:
        """For each item, its right answers or its wrong ones, whichever are fewer."""
        return np.asarray(
            np.minimum(self.right_per_item, self.answers_per_item - self.right_per_item)
        )

    @property
    def constant(self) -> Mask:
        """Items that everybody who answered got right, or everybody got wrong."""
        return np.asarray(self.rarer_outcomes == 0)

    def sum_over_answered(self, per_item: Floats) -> Floats:
        """For each respondent, add up the values of the items they answered."""
        if self.seen is None:
            return np.full(self.n_respondents, per_item.sum())
        return np.asarray(self.seen @ per_item)

    @cached_property
    def answers_per_respondent(self) -> Floats:
        return self.sum_over_answered(np.ones(self.n_items))

    @cached_property
    def right_per_respondent(self) -> Floats:
        return np.asarray(self.right @ np.ones(self.n_items))

    @property
    def n_distinct(self) -> int:
        """Respondents, counting those with the same right answers as one."""
        return len(np.unique(self.right @ marks(self.n_items)))

    @cached_property
    def n_groups(self) -> int:
        """Sets of items that no chain of shared respondents links."""
        if self.seen is None or self.answers_per_respondent.max() == self.n_items:
            return 1
        # Linking each respondent's items to their first one links them all.
        rows, columns = self.seen.nonzero()
        firsts = columns[np.searchsorted(rows, rows)]
        links = sparse.coo_array((np.ones(len(rows)), (firsts, columns)), (self.n_items,) * 2)
        return int(connected_components(links, directed=False)[0])

    def take_items(self, which: Mask | Ints) -> Responses:
        if np.array_equal((positions := np.arange(self.n_items))[which], positions):
            return self._tidy()
        seen = None if self.seen is None else self.seen[:, which]
        return Responses(self.right[:, which], seen, self.respondents, self.items[which])._tidy()

    def take_respondents(self, which: Mask | Ints) -> Responses:
        seen = None if self.seen is None else self.seen[which]
        return Responses(self.right[which], seen, self.respondents[which], self.items)._tidy()

    def reindexed(self, positions: Ints, items: pd.Index) -> Responses:
        """Take the columns at `positions` under new names. At −1 is an item nobody answered."""
        if (positions >= 0).all():
            return replace(self.take_items(positions), items=items)
        found = np.flatnonzero(positions >= 0)
        rows, columns, correct = self.take_items(positions[found]).cells()
        return Responses.from_cells(rows, found[columns], correct, self.respondents, items)

    def cells(self) -> tuple[Ints, Ints, Mask]:
        """The row, the column and the correctness of every answer."""
        rows, columns = (np.ones(self.right.shape) if self.seen is None else self.seen).nonzero()
        return rows, columns, dense(self.right[rows, columns]).ravel() == 1

    def without_absentees(self) -> Responses:
        """Drop respondents with no answers: they would inflate every sample size."""
        if self.seen is None or self.answers_per_respondent.all():
            return self
        return self.take_respondents(self.answers_per_respondent > 0)

    def _tidy(self) -> Responses:
        if self.seen is not None and (self.answers_per_item == self.n_respondents).all():
            return Responses(dense(self.right), None, self.respondents, self.items)
        return self

    def complete_blocks(self, min_respondents: int) -> Iterator[tuple[Ints, Floats]]:
        """Yield (item positions, 0/1 matrix) for each large group that answered the same items."""
        if self.seen is None:
            if self.n_respondents >= min_respondents:
                yield np.arange(self.n_items), self.right
            return
        groups, _ = pd.factorize(self.sum_over_answered(marks(self.n_items)))
        for group in np.flatnonzero(np.bincount(groups) >= min_respondents):
            rows = np.flatnonzero(groups == group)
            items = np.flatnonzero(dense(self.seen[rows[:1]]))
            yield items, dense(self.right[rows][:, items])

    @cached_property
    def pair_tables(self) -> Floats:
        """Count each pair's own respondents: [x, y, j, k] gave x to item j and y to item k."""
        both = dense(self.right.T @ self.right)
        if self.seen is None:
            first = np.broadcast_to(self.right_per_item[:, None], both.shape)
            total = np.full(both.shape, float(self.n_respondents))
        else:
            first, total = dense(self.right.T @ self.seen), dense(self.seen.T @ self.seen)
        return np.array([[total - first - first.T + both, first.T - both], [first - both, both]])

    def to_frame(self) -> pd.DataFrame:
        """A dense table of 1, 0 and NaN."""
        cells = dense(self.right)
        if self.seen is not None:
            cells = np.where(dense(self.seen), cells, np.nan)
        return pd.DataFrame(cells, index=self.respondents, columns=self.items)
