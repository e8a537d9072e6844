"""Find each feature of the articles: in a crowd's labels, in a column, or else in the text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scalewright.errors import InputError, count, some_of
from scalewright.evaluation.diversity import texts
from scalewright.evaluation.diversity.features import Feature, Numbers, Shares
from scalewright.evaluation.diversity.labels import COLUMNS, from_column, from_votes
from scalewright.evaluation.diversity.results import Origin
from scalewright.formats.news.blocks import days
from scalewright.formats.news.lists import Lists, Log, batches
from scalewright.formats.tables import Table
from scalewright.irt.responses import Floats, Ints

TEXT = ("title", "headline", "abstract", "summary", "body", "text")
_FROM_TEXT = {
    "complexity": "the Flesch reading ease of the text",
    "activation": "the strength of sentiment in the text",
    "story": "clusters of similar texts",
}


class Absent(InputError):
    """Nothing gives the feature."""


@dataclass(frozen=True, eq=False)
class Articles:
    log: Log
    rankings: Sequence[Lists]
    tables: Sequence[tuple[pd.Index, Table]]  # with their ids. The first with a column gives it.
    votes: Mapping[str, pd.DataFrame]  # by feature: a row per article, and a column per label
    meanings: Mapping[str, str]
    notes: list[str]
    origins: dict[str, Origin] = field(default_factory=dict)
    _found: dict[str, Feature] = field(default_factory=dict)

    def feature(self, name: str) -> Feature:
        if name not in self._found:
            needed = self._offered | (name in ("topic", "complexity")) & self._read
            feature, source = self._find(name, needed)
            if not feature.known.any():
                raise Absent(f"No article has a {name} in {source}.")
            known = int(np.count_nonzero(feature.known[needed]))
            self._found[name], self.origins[name] = (
                feature,
                Origin(source, known, int(needed.sum())),
            )
        return self._found[name]

    def is_given(self, name: str) -> bool:
        return name in self.votes or self._column(*COLUMNS.get(name, [name])) is not None

    def _find(self, name: str, needed: NDArray[np.bool_]) -> tuple[Feature, str]:
        meaning, names = self.meanings.get(name, ""), COLUMNS.get(name, [name])
        if name in self.votes:
            votes = self.votes[name]
            source = votes.attrs.get("source", "a crowd's labels")
            return from_votes(name, votes, meaning, self.log.articles), source
        if found := self._column(*names):
            table, column, _ = found
            source = f"the column '{table.header[column]}' of {table.name}"
            return from_column(name, *found, meaning), source
        lacking = f"There are no labels for {name}, and no {some_of([name])} column"
        if name not in _FROM_TEXT:
            raise Absent(f"{lacking}.")
        if not any(self._texts[needed]):
            raise Absent(f"{lacking}, and the articles have no text.")
        if not len(at := np.flatnonzero(needed & self._english)):
            raise Absent(f"{lacking}, and the articles' text does not seem to be English.")
        return self._from_text(name, at), _FROM_TEXT[name]

    def _from_text(self, name: str, at: Ints) -> Feature:
        written, n = self._texts[at].tolist(), len(self._texts)
        if name == "story":
            topics = pd.factorize(self._cells(*COLUMNS["topic"])[at])[0]
            story = texts.stories(written, topics, self._days[at])
            matrix = csr_array((np.ones(len(at)), (at, story)), (n, len(at)))
            return Shares(matrix, self.log.articles[at].tolist())
        values, is_ease = np.full(n, np.nan), name == "complexity"
        values[at] = (texts.reading_ease if is_ease else texts.sentiment_strength)(written)
        return Numbers(values, "reading ease" if is_ease else "sentiment strength")

    def _column(self, *names: str) -> tuple[Table, int, Ints] | None:
        for ids, table in self.tables:
            if (column := table.find(*names)) is not None:
                return table, column, ids.get_indexer(self.log.articles)
        return None

    def _cells(self, *names: str) -> NDArray[np.object_]:
        if (found := self._column(*names)) is None:
            return np.full(len(self.log.articles), "", dtype=object)
        table, column, rows = found
        return np.asarray(np.append(table.cells[:, column], "")[rows])

    def _among(self, *lists: Lists) -> NDArray[np.bool_]:
        found = np.zeros(len(self.log.articles), bool)
        for each in lists:
            for rows in batches(len(each)):
                found[each[rows].articles] = True
        return found

    @cached_property
    def _read(self) -> NDArray[np.bool_]:
        return self._among(self.log.history)

    @cached_property
    def _offered(self) -> NDArray[np.bool_]:
        return self._among(self.log.pool, *self.rankings)

    @cached_property
    def _texts(self) -> NDArray[np.object_]:
        parts = zip(*map(self._cells, TEXT), strict=True)
        return np.array(["\n".join(filter(None, each)) for each in parts], dtype=object)

    @cached_property
    def _english(self) -> NDArray[np.bool_]:
        english = np.asarray((self._offered | self._read) & (self._texts != ""))
        at = np.flatnonzero(english)
        english[at] = texts.in_english(self._texts[at].tolist())
        if english.any() and len(others := self.log.articles[at[~english[at]]]):
            self.notes.append(
                f"No feature comes from the text of {count(len(others), 'article')} not in "
                f"English: {some_of(others, 3)}."
            )
        return english

    @cached_property
    def _days(self) -> Floats:
        """When it was published, or else when it was first a candidate, since MIND has no dates."""
        first = np.full(len(self.log.articles), np.nan)
        for rows in batches(len(self.log.pool)):
            pool = self.log.pool[rows]
            np.fmin.at(first, pool.articles, np.repeat(self.log.days[rows], pool.sizes))
        if found := self._column("date", "published"):
            table, _, own = found
            given = np.append(days(table, "date", "published"), np.nan)[own]
            return np.where(np.isnan(given), first, given)
        return first
