"""What the retention loop writes down. Plain data, so it can be stored and shown again."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

import numpy as np

from scalewright.irt.dimensionality import Dimensionality
from scalewright.irt.outlook import Outlook
from scalewright.irt.overall_fit import OverallFit
from scalewright.irt.responses import ItemId

# The bins in which a crowd's abilities are counted. The outer ones take all that lies beyond.
ABILITY_EDGES = np.linspace(-4, 4, 25)
CLOSE = 0.8  # of the way to a threshold


def number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


class Verdict(StrEnum):
    USABLE = "usable"
    NOT_CONVERGED = "not converged"
    MULTIDIMENSIONAL = "multidimensional"
    TOO_FEW_ITEMS = "too few items"
    TOO_LITTLE_DATA = "too little data"

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class Removal:
    item: ItemId
    reason: str
    explanation: str
    round: int = 0  # 0 for items set aside before any fit
    statistic: float | None = None
    threshold: float | None = None  # in the statistic's own units
    p: float | None = None


@dataclass(frozen=True)
class Round:
    number: int
    n_items: int
    log_likelihood: float
    iterations: int
    converged: bool
    reliability: float
    removal: Removal | None  # the worst, if the round removed several
    others_removed: int = 0


@dataclass(frozen=True)
class Progress:
    """One step of a running build. `round` is set when the step was a whole round."""

    subset: str
    message: str
    round: Round | None = None


@dataclass(frozen=True)
class GuessingTest:
    item: ItemId
    floor: float
    likelihood_ratio: float  # exact if refitted, otherwise an upper bound or close to it
    p: float
    refitted: bool
    significant: bool


@dataclass(frozen=True)
class Margin:
    """An item's standing under one rule."""

    rule: str
    value: float | None  # None if untested
    threshold: float | None
    fails: bool
    partner: ItemId | None = None  # the item on which it depends most
    at_least: bool = False  # whether the threshold is a minimum

    @property
    def nearness(self) -> float:
        """From 0, far from the threshold, to 1, at or past it."""
        if self.fails or not (self.value and self.threshold):
            return float(self.fails)
        return min(self.threshold / self.value, 1) if self.at_least else self.value / self.threshold


@dataclass(frozen=True)
class ItemRecord:
    """An item as last fitted: in the final round, or in the one that removed it."""

    id: ItemId
    answers: int
    share_right: float
    a: float
    b: float
    c: float
    # (ability, share right, respondents), in bands of ability
    observed: list[tuple[float, float, float]]
    a_se: float | None = None
    b_se: float | None = None
    c_se: float | None = None
    fit_p: float | None = None  # of its test of fit
    # Of a removed item, only as far as the rule that removed it.
    margins: list[Margin] = field(default_factory=list)
    # By label, the share who chose it in each band of `observed`.
    options: dict[str, list[float]] = field(default_factory=dict)

    @property
    def failures(self) -> list[Margin]:
        return [margin for margin in self.margins if margin.fails]

    @property
    def nearness(self) -> float:
        return max((margin.nearness for margin in self.margins), default=0)


@dataclass(frozen=True)
class DependenceMap:
    """The local dependence of the items that have the most, in their original order."""

    items: list[ItemId]
    effects: list[list[float | None]]  # row j has item j against those before it; None if untested


@dataclass(frozen=True)
class Quality:
    """How well the surviving items work together."""

    log_likelihood: float
    reliability: float
    overall_fit: OverallFit | None  # None if untested
    untested_items: int
    untested_pairs: int


@dataclass(frozen=True)
class Crowd:
    """The people with whom systems are compared."""

    respondents: int
    provisional: bool
    # The share of people with 0, 1, 2, ... right. It comes from the model, and `observed` is
    # False, when too few people answered every item.
    score_shares: list[float]
    observed: bool
    abilities: list[float] = field(default_factory=list)  # shares, between `ABILITY_EDGES`
    # Each one's θ, in order, if percentiles are ranks among them and not Φ(θ).
    thetas: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Fate:
    """What became of one item."""

    id: ItemId
    subset: Subset
    record: ItemRecord | None  # None if it was never fitted
    removal: Removal | None

    @property
    def status(self) -> str:
        return "removed" if self.removal else "kept" if self.subset.usable else "not used"


@dataclass
class Subset:
    """The whole story of one set of items."""

    name: str
    n_items: int
    n_respondents: int
    verdict: Verdict = Verdict.USABLE
    explanation: str = ""
    notes: list[str] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    dimensionality_before: Dimensionality | None = None
    guessing: list[GuessingTest] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    dimensionality_after: Dimensionality | None = None
    items: list[ItemRecord] = field(default_factory=list)
    quality: Quality | None = None
    crowd: Crowd | None = None
    dependence: DependenceMap | None = None
    unfitted: list[ItemId] = field(default_factory=list)  # all of them, if there was no fit
    outlook: Outlook | None = None

    @property
    def usable(self) -> bool:
        return self.verdict == Verdict.USABLE

    @property
    def removed_items(self) -> dict[ItemId, Removal]:
        return {removal.item: removal for removal in self.removals}

    @property
    def removals_by_reason(self) -> dict[str, list[Removal]]:
        groups = defaultdict(list)
        for removal in self.removals:
            groups[removal.reason].append(removal)
        return dict(groups)

    def fates(self) -> list[Fate]:
        records, removals = {item.id: item for item in self.items}, self.removed_items
        ids = dict.fromkeys([*removals, *records, *self.unfitted])
        return [Fate(item, self, records.get(item), removals.get(item)) for item in ids]

    @property
    def kept(self) -> list[ItemRecord]:
        removed = self.removed_items
        return [item for item in self.items if self.usable and item.id not in removed]


@dataclass(frozen=True)
class Overrule:
    """A person's decision on an item, in place of the loop's or the key's."""

    item: str
    action: Literal["keep", "remove", "relabel"]
    reason: str = ""
    label: str = ""  # the new gold label


@dataclass(frozen=True)
class Release:
    """What a published scale says of itself."""

    version: int
    date: str
    licence: str
    citation: str
    population: str  # who answered, in the publisher's words
    screening: list[str]
    items_built_from: int
    overrules: list[Overrule]
