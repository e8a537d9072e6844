"""Answers as people gave them, checked but not yet graded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.errors import InputError, count, some_of
from scalewright.tasks.key import CODES, MISSING, Key, plain
from scalewright.tasks.open_answers import Form

type Cells = NDArray[Any]
type Place = Callable[[int], str]

_MISSING, _UNKNOWN = -1, -2


def marks(*shape: int) -> NDArray[np.float64]:
    """Random whole numbers whose sums tell sets apart. At 37 bits, 65,000 add up exactly."""
    return np.random.default_rng(0).integers(2**37, size=shape).astype(float)


class UnknownAnswer(InputError):
    """A cell is neither a label, nor right or wrong, nor missing."""


@dataclass(frozen=True)
class Summary:
    """How another tool's file was read."""

    layout: str
    left_out: dict[str, int]  # such as {"rejected assignment": 2, "repeated answer": 1}
    notes: list[str]  # which question, ids and scores were chosen

    def __str__(self) -> str:
        left_out = ", ".join(count(number, noun) for noun, number in self.left_out.items())
        return " ".join(
            [f"Read as {self.layout}.", *self.notes, f"Left out: {left_out or 'nothing'}."]
        )


@dataclass(frozen=True, eq=False)
class Answers:
    """One entry per answer given. `values` index `labels`; without labels they are 1 or 0."""

    respondents: pd.Index
    items: pd.Index
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    values: NDArray[np.intp]
    labels: list[str] | None
    summary: Summary | None = field(default=None, kw_only=True)
    made_up_ids: frozenset[str] = field(default=frozenset(), kw_only=True)  # for rows without one

    @classmethod
    def from_wide(
        cls,
        cells: Cells,
        respondents: pd.Index,
        items: pd.Index,
        key: Key | None,
        coded: bool | None = None,
        place: Place | None = None,
    ) -> Self:
        """Take a row per respondent. `coded` says whether cells are 0/1, where that is unclear."""

        def cell(at: int) -> str:
            row, column = divmod(at, len(items))
            where = place(row) if place else f"Respondent '{respondents[row]}'"
            return f"{where}, item '{items[column]}'"

        values, labels = _understand(cells.ravel(), key, coded, cell)
        given = np.flatnonzero(values != _MISSING)
        rows, columns = np.divmod(given, len(items))
        return cls(respondents, items, rows, columns, values[given], labels)

    @classmethod
    def from_long(
        cls,
        who: Cells,
        what: Cells,
        cells: Cells,
        key: Key | None,
        coded: bool | None,
        place: Place,
    ) -> Self:
        """Take a row per answer. An answer repeated exactly counts once."""
        (rows, respondents), (columns, items) = pd.factorize(who), pd.factorize(what)
        for name, which, ids in (("respondent", rows, respondents), ("item", columns, items)):
            if (blank := np.append(pd.Index(ids).isin([""]), True)[which]).any():
                raise InputError(f"{place(int(blank.argmax()))}: the {name} is blank.")
        values, labels = _understand(cells, key, coded, place)
        given = np.flatnonzero(values != _MISSING)
        cell, _ = pd.factorize(rows[given] * len(items) + columns[given])
        firsts = given[~pd.Index(cell).duplicated()]
        if (differs := values[given] != values[firsts[cell]]).any():
            again, first = given[differs.argmax()], firsts[cell[differs.argmax()]]
            raise InputError(
                f"{place(int(again))}: '{who[again]}' answers item '{what[again]}' twice, with "
                f"'{cells[first]}' and '{cells[again]}'. Keep one."
            )
        kept = rows[firsts], columns[firsts], values[firsts]
        return cls(pd.Index(respondents), pd.Index(items), *kept, labels)

    def spelt_as(self, key: Key) -> Answers:
        """Give labels the key's spelling and order."""
        if self.labels is None or self.labels == key.labels or key.form:
            return self
        chosen = [key.match(label) for label in self.labels]
        if unknown := [self.labels[at] for at in np.unique(self.values) if chosen[at] is None]:
            raise InputError(f"{some_of(unknown)}: not among the labels {some_of(key.labels, 12)}.")
        values = np.array([_UNKNOWN if at is None else at for at in chosen])[self.values]
        return replace(self, values=values, labels=key.labels)

    def graded(self, key: Key | None) -> Answers:
        """Mark each answer 1 or 0. Labels given for an item outside the key cannot be, and go."""
        if self.labels is None:
            return self
        if key is None:
            raise InputError("These answers are labels, and there is no key to grade them by.")
        gold = np.array([key.gold.get(str(item), "") for item in self.items], dtype=object)
        keyed = (gold != "")[self.columns]
        given, columns = self.spelt_as(key).values[keyed], self.columns[keyed]
        if key.form:
            right = key.are_right(np.array(self.labels, dtype=object)[given], gold[columns])
        else:
            right = given == pd.Index(key.labels).get_indexer(pd.Index(gold))[columns]
        values = right.astype(np.intp)
        return replace(
            self, rows=self.rows[keyed], columns=self.columns[keyed], values=values, labels=None
        )

    def without_repeats(self) -> Answers:
        """Drop each respondent whose id and answers are both those of an earlier one."""
        if self.respondents.is_unique:
            return self
        each = marks(len(self.items), len(self.labels or (0, 1)))[self.columns, self.values]
        sums = np.bincount(self.rows, each, len(self.respondents))
        stays = ~pd.MultiIndex.from_arrays([self.respondents, sums]).duplicated()
        own = stays[self.rows]
        entries = (np.cumsum(stays) - 1)[self.rows[own]], self.columns[own], self.values[own]
        kept = self.respondents[stays], self.items, *entries, self.labels
        return Answers(*kept, summary=self.summary, made_up_ids=self.made_up_ids)

    def votes(self) -> pd.DataFrame:
        """How often each label was given: a row per item, a column per label."""
        labels = pd.Index(self.labels or (0, 1))
        cells = self.columns * len(labels) + self.values
        counts = np.bincount(cells, minlength=len(self.items) * len(labels))
        return pd.DataFrame(counts.reshape(-1, len(labels)), self.items, labels)

    def to_frame(self) -> pd.DataFrame:
        """A long table: `respondent`, `item`, and `label` or `correct`."""
        frame = pd.DataFrame(
            {"respondent": self.respondents[self.rows], "item": self.items[self.columns]}
        )
        if self.labels is None:
            return frame.assign(correct=self.values)
        return frame.assign(label=np.array(self.labels, dtype=object)[self.values])

    @property
    def size(self) -> str:
        answers, people = count(len(self.values), "answer"), len(self.respondents)
        return f"{answers} by {count(people, 'respondent')} to {count(len(self.items), 'item')}"

    def __repr__(self) -> str:
        return f"<{self.size}>"


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Answers):
    """The answers of systems."""

    probabilities: NDArray[np.float64] | None = None  # (n_answers, n_labels); NaN if not given
    tags: pd.DataFrame = field(default_factory=pd.DataFrame)  # by system, as text
    note: str = ""  # from the reader, for every system

    def tagged(self, tags: pd.DataFrame) -> Predictions:
        """These tags take the place of any that the systems have."""
        return replace(self, tags=tags.combine_first(self.tags))

    def renamed(self, names: Mapping[str, str]) -> Predictions:
        systems = self.respondents.map(lambda name: names.get(name, name))
        return replace(self, respondents=systems, tags=self.tags.rename(index=names))


def is_missing(cells: Cells, key: Key | None) -> NDArray[np.bool_]:
    blanks = [
        c for c in set(cells) if plain(c) in MISSING and not (key and key.match(c) is not None)
    ]
    return pd.Series(cells, dtype=object).isin(blanks).to_numpy()


def _understand(
    cells: Cells, key: Key | None, coded: bool | None, place: Place
) -> tuple[NDArray[np.intp], list[str] | None]:
    """Read every cell as 0/1 or every cell as a label, working on distinct spellings only."""
    if key is None and coded is False:  # the labels are whatever was given
        key = Key.of({}, map(str, cells[pd.notna(cells) & ~is_missing(cells, None)]))
    which, spellings = pd.factorize(cells)
    if key and key.form:
        if coded is None:
            coded = set(map(plain, spellings)) <= {*CODES, *MISSING}
        if not coded:
            return _open_answers(which, spellings, key.form, key, place)
    texts = [*map(plain, spellings), ""]  # a null gets position −1
    unread = [_MISSING if text in MISSING else _UNKNOWN for text in texts]
    as_codes = np.array([CODES.get(text, other) for text, other in zip(texts, unread, strict=True)])
    as_labels = np.array(unread)
    for at, text in enumerate(texts):
        if key and (label := key.match(text)) is not None:
            as_labels[at] = label

    if coded is None and key:
        counts = np.bincount(which % len(texts), minlength=len(texts))
        not_codes, not_labels = (
            counts[as_codes == _UNKNOWN].sum(),
            counts[as_labels == _UNKNOWN].sum(),
        )
        if not not_codes and not not_labels and (as_codes >= 0).any():
            raise InputError(
                f"The cells could be the labels {some_of(key.labels)}, or mean right and wrong. "
                "Use a long table with a 'label' or a 'correct' column, or say which they hold "
                "(in scalewright build, with --cells)."
            )
        coded = bool(not_codes < not_labels)
    labels = None if coded or key is None else key.labels
    values = (as_codes if labels is None else as_labels)[which]
    if (unknown := values == _UNKNOWN).any():
        at = int(unknown.argmax())
        found = f"{place(at)}: {some_of([cells[at]])} is"
        if labels is not None:
            others = np.flatnonzero(unknown)[1:]
            more = f" Nor are {len(others):,} more answers: {some_of(pd.unique(cells[others]))}."
            if len(others) < 2:
                more = "".join(
                    f" Nor is {some_of([cells[i]])} ({place(i)})." for i in others.tolist()
                )
            raise UnknownAnswer(f"{found} not one of the labels {some_of(labels, 12)}.{more}")
        hint = "" if key else " Labels need a key that gives each item's gold label."
        raise UnknownAnswer(f"{found} not 1 (right), 0 (wrong) or missing.{hint}")
    return values, labels


def _open_answers(
    which: NDArray[np.intp], spellings: Cells, form: Form, key: Key, place: Place
) -> tuple[NDArray[np.intp], list[str]]:
    """The labels are then whichever answers were given."""
    labels: dict[str, int] = {}
    golds = set(key.gold.values())  # "Na" may be one
    values = np.full(len(spellings) + 1, _MISSING)
    for at, text in enumerate(spellings):
        try:
            if plain(text) not in MISSING or (text and text in golds):
                values[at] = labels.setdefault(form.given(str(text), key.spelling), len(labels))
        except InputError as error:
            raise UnknownAnswer(f"{place(int((which == at).argmax()))}: {error}.") from error
    return values[which], list(labels)
