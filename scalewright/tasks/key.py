"""The key: each item's gold label, and the spellings in which people give labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.errors import InputError, count, some_of
from scalewright.tasks.open_answers import FORMS, Form, FormName

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})
CODES = {"1": 1, "true": 1, "0": 0, "false": 0}
_NEGATIONS = frozenset({"no", "non", "not"})  # answers of their own, not short for "not sure"
_CODED = re.compile(r"(.+) \[(\w+)\]")


def label_name(label: str) -> str:
    """`sports [103]` is shown as `sports`, and files may give its name, its code or both."""
    return coded[1] if (coded := _CODED.fullmatch(label)) else label


def plain(value: object) -> str:
    """Strip what spreadsheets and typists add: case, spaces, a full stop, and 1.0 for 1."""
    return _plain(str(value))


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return re.sub(r"^(-?\d+)(?:[.,]0+)?(?:e[+-]0+)?$|^(.*\w)\.$", r"\1\2", text)


@dataclass(frozen=True)
class Key:
    gold: dict[str, str]
    labels: list[str]  # every valid answer, whether or not it is some item's gold label
    by_crowd: list[str] = field(default_factory=list)  # items keyed by their own majority
    answers: FormName | None = None  # what they are, if not one of the labels

    @property
    def form(self) -> Form | None:
        return self.answers and FORMS[self.answers]

    @classmethod
    def of(cls, key: KeyLike, labels: Iterable[str] = ()) -> Key:
        """Take a mapping from item to gold label, and any further valid answers."""
        if isinstance(key, Key):
            if key.form:
                return key
            return replace(cls.of(key.gold, [*key.labels, *labels]), by_crowd=key.by_crowd)
        if not isinstance(key, Mapping | pd.Series):
            raise InputError("A key maps items to gold labels. To read a file, use read_key.")
        if blank := [item for item, label in key.items() if pd.isna(label) or not plain(label)]:
            raise InputError(f"The key has no gold label for {some_of(blank)}.")
        typed = {str(item): str(label).strip() for item, label in key.items()}
        uses = Counter([*typed.values(), *map(str.strip, labels)])
        # Each label keeps its commonest spelling, which is the last to be written here.
        spellings = {plain(label): label for label, _ in reversed(uses.most_common())}
        gold = {item: spellings[plain(label)] for item, label in typed.items()}
        return cls(gold, [spellings[name] for name in sorted(spellings)])

    @cached_property
    def _positions(self) -> dict[str, int]:
        coded = [
            (at, found) for at, text in enumerate(self.labels) if (found := _CODED.fullmatch(text))
        ]
        parts = [(plain(part), at) for at, found in coded for part in set(found.groups())]
        uses = Counter(part for part, _ in parts)
        whole = {plain(label): at for at, label in enumerate(self.labels)}
        return {part: at for part, at in parts if uses[part] == 1} | whole

    @cached_property
    def given(self) -> dict[str, str]:
        """The gold labels that did not come from the crowd."""
        voted = set(self.by_crowd)
        return {item: label for item, label in self.gold.items() if item not in voted}

    @property
    def looks_coded(self) -> bool:
        """Whether numbers in a table could be these labels, rather than right and wrong."""
        return not self.form and any(
            label in CODES or label.lstrip("-").isdigit() for label in self._positions
        )

    def match(self, answer: object) -> int | None:
        """Find the label that an answer names: in full, or as the start of just one label."""
        text = plain(answer)
        if text in self._positions or text in MISSING | _NEGATIONS or not text.isalpha():
            return self._positions.get(text)
        starts = {at for label, at in self._positions.items() if label.startswith(text)}
        return starts.pop() if len(starts) == 1 else None

    def spelling(self, answer: object) -> str | None:
        return None if (at := self.match(answer)) is None else self.labels[at]

    def shown(self, answer: str) -> str:
        return self.form.shown(answer) if self.form and answer else answer

    def are_right(self, answers: NDArray[Any], golds: NDArray[Any]) -> NDArray[np.bool_]:
        """Grade answers, as they are stored, against the gold label beside each."""
        if not self.form:
            return np.asarray(answers == golds, dtype=bool)
        is_right = cache(self.form.is_right)
        return np.fromiter(map(is_right, answers, golds, strict=True), bool, len(answers))

    def require(self, items: Iterable[Hashable]) -> None:
        if unkeyed := [item for item in items if str(item) not in self.gold]:
            raise InputError(
                f"The key has no gold label for {count(len(unkeyed), 'item')}: {some_of(unkeyed)}. "
                "Add them to the key, or exclude them."
            )

    def blinded(self) -> Key:
        """The same items and labels, without saying which has which."""
        return replace(self, gold=dict.fromkeys(self.gold, ""), by_crowd=[])

    def only(self, items: Iterable[Hashable]) -> Key:
        gold = {name: self.gold[name] for name in map(str, items) if name in self.gold}
        return replace(self, gold=gold, by_crowd=[name for name in self.by_crowd if name in gold])


type KeyLike = Key | Mapping[Any, Any] | pd.Series
