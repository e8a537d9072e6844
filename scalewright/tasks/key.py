"""The key: each item's gold label, and the spellings in which people give labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import pandas as pd

from scalewright.errors import InputError, count, some_of

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})
CODES = {"1": 1, "true": 1, "0": 0, "false": 0}
_NEGATIONS = frozenset({"no", "non", "not"})  # answers of their own, not short for "not sure"


def plain(value: object) -> str:
    """Strip what spreadsheets and typists add: case, spaces, a full stop, and 1.0 for 1."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    return re.sub(r"^(-?\d+)(?:[.,]0+)?(?:e[+-]0+)?$|^(.*\w)\.$", r"\1\2", text)


@dataclass(frozen=True)
class Key:
    gold: dict[str, str]
    labels: list[str]  # every valid answer, whether or not it is some item's gold label

    @classmethod
    def of(cls, key: "KeyLike", labels: Iterable[str] = ()) -> "Key":
        """Take a mapping from item to gold label, and any further valid answers."""
        if isinstance(key, Key):
            return cls.of(key.gold, [*key.labels, *labels])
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
        return {plain(label): position for position, label in enumerate(self.labels)}

    @property
    def looks_coded(self) -> bool:
        """Whether numbers in a table could be these labels, rather than right and wrong."""
        return any(label in CODES or label.lstrip("-").isdigit() for label in self._positions)

    def match(self, answer: object) -> int | None:
        """Find the label that an answer names: in full, or as the start of just one label."""
        text = plain(answer)
        if text in self._positions or text in MISSING | _NEGATIONS or not text.isalpha():
            return self._positions.get(text)
        starts = [at for label, at in self._positions.items() if label.startswith(text)]
        return starts[0] if len(starts) == 1 else None

    def require(self, items: Iterable[Hashable]) -> None:
        if unkeyed := [item for item in items if str(item) not in self.gold]:
            raise InputError(
                f"The key has no gold label for {count(len(unkeyed), 'item')}: {some_of(unkeyed)}. "
                "Add them to the key, or exclude them."
            )

    def only(self, items: Iterable[Hashable]) -> "Key":
        names = map(str, items)
        return Key({name: self.gold[name] for name in names if name in self.gold}, self.labels)


KeyLike: TypeAlias = Key | Mapping[Any, Any] | pd.Series
