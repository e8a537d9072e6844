"""A list of articles for each impression, held in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scalewright.evaluation.divergences import Sparse
from scalewright.irt.responses import Floats, Ints

type Codes = NDArray[np.integer[Any]]  # narrow, since there may be a hundred million


@dataclass(frozen=True, eq=False)
class Lists:
    """List i is `articles[starts[i] : starts[i + 1]]`. Its `ranks` count from 1, in any order."""

    starts: Ints
    articles: Codes  # positions among the log's articles
    ranks: Codes

    @classmethod
    def in_order(cls, sizes: Ints, articles: Codes, *, last_first: bool = False) -> Self:
        ranks = places(sizes) + 1
        ranks = np.repeat(sizes + 1, sizes) - ranks if last_first else ranks
        return cls(starts_of(sizes), articles, narrowed(ranks))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            starts_of(np.concatenate([part.sizes for part in parts])),
            np.concatenate([part.articles for part in parts]),
            np.concatenate([part.ranks for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: slice | Ints) -> Lists:
        entries: slice | Ints
        if isinstance(rows, slice):
            starts = self.starts[rows.start : rows.stop + 1]
            entries, starts = slice(starts[0], starts[-1]), starts - starts[0]
        else:
            starts = starts_of(sizes := self.starts[rows + 1] - self.starts[rows])
            entries = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], sizes)
        return Lists(starts, self.articles[entries], self.ranks[entries])

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @property
    def rows(self) -> Ints:
        """The list that each entry is in."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def matrix(self, weights: Floats, width: int) -> Sparse:
        """A row for each list, with each entry's weight in its article's column."""
        return csr_array((weights, self.articles, self.starts.astype(np.int32)), (len(self), width))


@dataclass(frozen=True, eq=False)
class Log:
    """Who was offered what. An impression is one occasion on which a user gets a list."""

    articles: pd.Index  # those of the news file, then any that it lacks
    impressions: pd.Index
    users: Ints
    moments: Ints  # the impressions' order in time. Simultaneous ones share a number.
    days: Floats  # since 1970, or NaN
    history: Lists  # rank 1 is the latest read
    pool: Lists
    clicks: Lists

    def __getitem__(self, rows: Ints) -> Log:
        return Log(
            *(self.articles, self.impressions[rows], pd.factorize(self.users[rows])[0]),
            *(self.moments[rows], self.days[rows]),
            *(self.history[rows], self.pool[rows], self.clicks[rows]),
        )


def narrowed(ranks: Codes) -> Codes:
    return ranks.astype(np.min_scalar_type(ranks.max(initial=0)))


def starts_of(sizes: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes)])


def places(sizes: Ints) -> Ints:
    """0, 1, 2… within each of several runs."""
    return np.arange(sizes.sum()) - np.repeat(starts_of(sizes)[:-1], sizes)


def batches(n: int, size: int = 2048) -> list[slice]:
    """Few enough impressions at a time that their arrays stay in the processor's cache."""
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]
