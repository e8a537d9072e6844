"""Settle which question, ids and scores to read, or ask the user to."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TypedDict, cast

import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.tables import heading
from scalewright.tasks.key import Key


class Choices(TypedDict, total=False):
    """What to read from another tool's file. A blank leaves it to the reader."""

    question: str
    item_column: str
    respondent_column: str
    metric: str
    filter: str


_PREFIX = re.compile(r"^(input|answer|data|doc)\.", re.I)
_ID = re.compile(r"(?i:(^|[\W_])(item|idx|(item|pair|question|task|u|q|gu)?id))$|[a-z]I[Dd]$")


_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.[a-zA-Z]{2,}|^\d{1,3}(\.\d{1,3}){3}$")


def is_address(text: str) -> bool:
    """Whether it holds an e-mail address or is an IP address."""
    return ("@" in text or text.count(".") == 3) and bool(_ADDRESS.search(text[:320]))


def looks_like_id(name: str) -> bool:
    return bool(_ID.search(name))


@dataclass
class Chooser:
    """Holds what the user asked for and what is known already, and notes each decision."""

    name: str
    asked: Choices
    key: Key | None
    known: Collection[str]  # item ids, from the key or the scale
    notes: list[str] = field(default_factory=list)
    _used: set[str] = field(default_factory=set)
    _settled: dict[str, str] = field(default_factory=dict)
    _first_ids: dict[tuple[str, ...], str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := self.asked.keys() - Choices.__annotations__.keys():
            raise TypeError(f"Unexpected keyword argument {some_of(unknown)}.")

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def wish(self, option: str) -> str:
        self._used.add(option)
        return cast(Mapping[str, str], self.asked).get(option, "").strip()

    def require_all_used(self) -> None:
        """An option that changed nothing would let the user believe that it had."""
        for option, value in self.asked.items():
            if value and option not in self._used:
                raise InputError(f"{self.name} has nothing to choose with {_spelt(option)}.")

    def named(self, option: str, names: Collection[str]) -> str | None:
        """The one that the user asked for, in any letter case, with or without `Input.`."""
        if not (wish := self.wish(option)):
            return None
        for spell in (str, heading, lambda name: heading(_PREFIX.sub("", name))):
            if found := [name for name in names if spell(name) == spell(wish)]:
                return found[0]
        raise self.doubt(option, names, f"has no {option.replace('_', ' ')} {some_of([wish])}")

    def only(self, option: str, names: Collection[str]) -> str:
        if len(names) > 1:
            raise self.doubt(option, names, f"has more than one {option.replace('_', ' ')}")
        return next(iter(names))

    def doubt(self, option: str, names: Collection[str], problem: str) -> InputError:
        return InputError(
            f"{self.name} {problem}. Choose from {some_of(names, 20)} with {_spelt(option)}."
        )

    def matching(self, names: Collection[str]) -> list[str]:
        """The questions that fit the user's pattern, or all of them."""
        pattern = (self.wish("question") or "*").casefold()
        if found := [name for name in names if fnmatchcase(name.casefold(), pattern)]:
            return found
        raise self.doubt("question", names, f"has no question {some_of([self.wish('question')])}")

    def question(self, answers: Mapping[str, Collection[str]]) -> str:
        """The only question, or the only one that is answered with the key's labels."""
        keyed = [name for name, given in answers.items() if self._are_labels(given)]
        chosen = self.named("question", answers) or self.only("question", keyed or answers)
        return self._settle("question", "Question", chosen)

    def _settle(self, option: str, title: str, chosen: str) -> str:
        """The files of a folder are pooled, so each must be read as the first was."""
        if (first := self._settled.setdefault(option, chosen)) != chosen:
            raise InputError(
                f"The files in {self.name} differ in their {option.replace('_', ' ')}: "
                f"{some_of([first, chosen])}. Give them one at a time, or make the names agree."
            )
        self.note(f"{title}: {some_of([chosen])}.")
        return chosen

    def first_ids(self, ids: "pd.Series[str]", shown: pd.DataFrame) -> list[str]:
        """What is posted again, in this file or the next, gets a new id and is the same item."""
        contents = shown.sort_index(axis=1).itertuples(index=False, name=None)
        return list(map(self._first_ids.setdefault, contents, ids, strict=True))

    def _are_labels(self, given: Collection[str]) -> bool:
        counts = pd.Series(list(given), dtype=object).value_counts().drop("", errors="ignore")
        labels = [self.key is not None and self.key.match(t) is not None for t in counts.index]
        return bool(2 * counts[labels].sum() > counts.sum())

    def items(self, fields: pd.DataFrame, own: str, *, guess: bool = True) -> "pd.Series[str]":
        """Pick the items' ids from what was shown. `own` is the tool's id, and the last resort."""
        chosen = self.named("item_column", list(fields.columns)) or self._item_column(
            fields, own, guess
        )
        return fields[self._settle("item_column", "Item ids", chosen)]

    def _item_column(self, fields: pd.DataFrame, own: str, guess: bool) -> str:
        known = set(self.known)
        hits = {name: len(known.intersection(fields[name].unique())) for name in fields.columns}
        if most := max(hits.values()):
            # Running numbers match a key's by chance, so a small lead settles nothing.
            best = [name for name in hits if 2 * hits[name] > most]
            ids = [name for name in best if name != own and looks_like_id(name)]
            best = [name for name in ids if hits[name] == most] or best
        else:
            shown = fields.drop(columns=own).drop_duplicates()
            ids = [name for name in shown.columns if guess and looks_like_id(name)]
            ids = [name for name in ids if not any(map(is_address, shown[name]))]
            # An id that several items share, such as a passage's, would merge their answers.
            best = [name for name in ids if shown[name].is_unique] or [*ids, own]
        distinct = {tuple(fields[name]): name for name in reversed(best)} if best[1:] else {}
        return self.only("item_column", sorted(distinct.values()) or best)


def _spelt(option: str) -> str:
    title = option.replace("_", " ").capitalize()
    return f"--{option.replace('_', '-')} ('{title}' on the site, `{option}` in code)"
