"""What is known of each article, and the distribution that it gives a weighted list of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from scalewright.evaluation.divergences import Sparse
from scalewright.formats.news.lists import Lists
from scalewright.irt.responses import Floats

type Describer = Callable[[Lists, Floats], Sparse]


@dataclass(frozen=True, eq=False)
class Shares:
    """Each article's weight, split among labels: its topic, or its shares of mentions or votes."""

    matrix: Sparse  # articles × labels. A row sums to 1 at most, and to 0 if nothing is known.
    labels: list[str]
    quantity: str = ""  # what the labels are more or less of, if they have an order
    amounts: Floats | None = None  # how much of it, for each label

    @cached_property
    def known(self) -> Floats:
        """How much of each article's weight counts."""
        return np.asarray(self.matrix.sum(axis=1))

    @cached_property
    def levels(self) -> Floats | None:
        """Each article's amount of the quantity, times `known`."""
        return None if self.amounts is None else np.asarray(self.matrix @ self.amounts)

    def describer(self, context: Lists, weights: Floats, bins: int) -> Describer:
        return lambda lists, w: lists.matrix(w, len(self.known)) @ self.matrix


@dataclass(frozen=True, eq=False)
class Numbers:
    """A number for each article, or NaN."""

    values: Floats
    quantity: str

    @cached_property
    def known(self) -> Floats:
        return np.isfinite(self.values).astype(float)

    @cached_property
    def levels(self) -> Floats:
        return np.nan_to_num(self.values)

    def describer(self, context: Lists, weights: Floats, bins: int) -> Describer:
        """Equal bins span each context. A value on an edge goes up, and outliers join the ends."""
        values = np.append(np.where(weights > 0, self.values[context.articles], np.nan), np.nan)
        low, high = (
            extreme.reduceat(values, context.starts[:-1]) for extreme in (np.fmin, np.fmax)
        )
        # A constant context has one bin.
        per_unit = bins / np.where(high - low > 1e-100, high - low, np.inf)
        low = np.nan_to_num(low)

        def describe(lists: Lists, w: Floats) -> Sparse:
            above = self.levels[lists.articles] - np.repeat(low, lists.sizes)
            # The allowance keeps rounding from dropping a value on an edge into the bin below.
            at = np.clip(above * np.repeat(per_unit, lists.sizes) + 1e-9, 0, bins - 1)
            cells = lists.rows * bins + at.astype(np.intp)
            sums = np.bincount(cells, w * self.known[lists.articles], len(lists) * bins)
            return csr_array(sums.reshape(-1, bins))

        return describe


type Feature = Shares | Numbers


def mean_level(feature: Feature, lists: Lists, weights: Floats) -> Floats:
    """Each list's weighted mean of the feature's quantity, or NaN if it has none."""
    if feature.levels is None:
        return np.full(len(lists), np.nan)
    matrix = lists.matrix(weights, len(feature.known))
    known = matrix @ feature.known
    return np.asarray(matrix @ feature.levels / np.where(known, known, np.nan))
