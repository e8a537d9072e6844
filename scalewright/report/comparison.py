"""What differs between two builds."""

from dataclasses import dataclass

from scalewright.irt.building import Build
from scalewright.irt.policy import ThresholdChange
from scalewright.irt.records import Fate, Subset


@dataclass(frozen=True)
class SetState:
    verdict: str
    kept: int
    respondents: int
    reliability: float | None
    rmsea: float | None


@dataclass(frozen=True)
class ItemState:
    status: str  # kept, removed, not used
    reason: str
    gold: str
    a: float | None
    b: float | None

    @property
    def outcome(self) -> str:
        return f"{self.status} ({self.reason})" if self.reason else self.status


@dataclass(frozen=True)
class SetPair:
    name: str
    before: SetState | None
    after: SetState | None


@dataclass(frozen=True)
class ItemPair:
    item: str
    before: ItemState | None
    after: ItemState | None


@dataclass(frozen=True)
class Comparison:
    same_scale: bool  # the same items, gold labels and parameters
    thresholds: list[ThresholdChange]
    sets: list[SetPair]
    changed: list[ItemPair]  # in status, reason or gold label
    moved: list[ItemPair]  # the others whose parameters differ most


def compare(before: Build, after: Build, most_moved: int = 10) -> Comparison:
    changed, shifts = [], []
    for name in dict.fromkeys([*before.fates, *after.fates]):
        old, new = (_item(build, build.fates.get(name)) for build in (before, after))
        pair = ItemPair(name, old, new)
        if not (old and new) or (old.outcome, old.gold) != (new.outcome, new.gold):
            changed.append(pair)
        elif new.status == "kept":
            shift = max(abs((old.a or 0) - (new.a or 0)), abs((old.b or 0) - (new.b or 0)))
            shifts.append((shift, pair))
    shifts.sort(key=lambda found: -found[0])
    sets = [
        SetPair(name, _set(before.subsets.get(name)), _set(after.subsets.get(name)))
        for name in dict.fromkeys([*before.subsets, *after.subsets])
    ]
    moved = [pair for shift, pair in shifts[:most_moved] if shift > 1e-6]
    in_scale = [s for p in changed for s in (p.before, p.after) if s and s.status == "kept"]
    same = bool(before.scale and after.scale and not (in_scale or moved))
    return Comparison(same, after.policy.changes(before.policy), sets, changed, moved)


def _item(build: Build, fate: Fate | None) -> ItemState | None:
    if fate is None:
        return None
    gold = build.key.gold.get(str(fate.id), "") if build.key else ""
    a, b = (fate.record.a, fate.record.b) if fate.record else (None, None)
    return ItemState(fate.status, fate.removal.reason if fate.removal else "", gold, a, b)


def _set(subset: Subset | None) -> SetState | None:
    if subset is None:
        return None
    quality = subset.quality
    fit = quality.overall_fit if quality else None
    figures = quality.reliability if quality else None, fit.rmsea if fit else None
    return SetState(subset.verdict, len(subset.kept), subset.n_respondents, *figures)
