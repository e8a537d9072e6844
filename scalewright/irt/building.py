"""`scalewright.build`: run the retention loop on each set of items, and assemble the scale."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.irt.inputs import ResponsesLike, as_given, as_responses
from scalewright.irt.policy import Policy
from scalewright.irt.records import Fate, ItemId, Progress, Round, Subset, Verdict, item_id, number
from scalewright.irt.responses import Responses
from scalewright.irt.retention import RetentionLoop
from scalewright.irt.rules import EXCLUDED
from scalewright.irt.scale import Scale, VoteCounts
from scalewright.irt.subscale import ScaleItem, Subscale
from scalewright.tasks.answers import Answers
from scalewright.tasks.key import Key, KeyLike

WHOLE = "all items"
_REMOVED = ["reason", "round", "statistic", "threshold", "p", "subset", "explanation"]


@dataclass(frozen=True, repr=False)
class Build:
    """The outcome for each set of items, and the scale made of the usable ones."""

    name: str
    policy: Policy
    key: Key | None
    subsets: dict[str, Subset]
    scale: Scale | None
    votes: VoteCounts = field(default_factory=dict)  # empty unless raw labels were given

    @property
    def verdict(self) -> Verdict:
        """Usable if any set is. Otherwise, that of the set that came closest."""
        return min((subset.verdict for subset in self.subsets.values()), key=list(Verdict).index)

    @property
    def explanation(self) -> str:
        if list(self.subsets) == [WHOLE]:
            return self.subsets[WHOLE].explanation
        return " ".join(f"{name}: {subset.explanation}" for name, subset in self.subsets.items())

    @property
    def n_items(self) -> int:
        return sum(subset.n_items for subset in self.subsets.values())

    @property
    def n_kept(self) -> int:
        return sum(len(subset.kept) for subset in self.subsets.values())

    @property
    def lost_many(self) -> bool:
        """Pruning over a third of the items can fit the test to the model, not to the task."""
        return 3 * (self.n_items - self.n_kept) > self.n_items

    @cached_property
    def fates(self) -> dict[str, Fate]:
        """What became of each item, by its id as text."""
        return {str(f.id): f for subset in self.subsets.values() for f in subset.fates()}

    @cached_property
    def removed(self) -> pd.DataFrame:
        """A row per item, in order of removal. Round 0 means set aside before any fit."""
        rows = [
            asdict(removal) | {"subset": name}
            for name, subset in self.subsets.items()
            for removal in subset.removals
        ]
        table = pd.DataFrame(rows, columns=["item", *_REMOVED]).set_index("item")
        return table.astype({"round": int, "statistic": float, "threshold": float, "p": float})

    @cached_property
    def rounds(self) -> pd.DataFrame:
        """A row per fit of the loop, with the item that it removed."""
        rows = [
            asdict(this) | {"subset": name, "removal": this.removal and this.removal.item}
            for name, subset in self.subsets.items()
            for this in subset.rounds
        ]
        return pd.DataFrame(rows, columns=["subset", *Round.__dataclass_fields__])

    def __repr__(self) -> str:
        return f"<Build: {self.verdict}. {self.explanation}>"


def build(
    responses: ResponsesLike,
    *,
    key: KeyLike | None = None,
    by: str | None = None,
    exclude: Iterable[Hashable] | Hashable = (),
    keep: Iterable[Hashable] | Hashable = (),
    policy: Policy | None = None,
    name: str = "scale",
    population: str = "people",
    on_progress: Callable[[Progress], None] = lambda step: None,
) -> Build:
    """Remove items until the model fits, and make a scale of the rest.

    Parameters
    ----------
    responses : DataFrame or array
        As for `fit`. With a `key`, cells may also be raw labels.
    key : mapping from item to gold label
        It is stored in the scale, which can then score labels.
    by : "label" or None
        Make one subscale per gold label, instead of one scale of all items.
    exclude : items to leave out
    keep : items that no rule may remove, unless everyone answered them alike
    policy : Policy
    name, population : what the scale, and those who answered, are called in results
    on_progress : called at each step
    """
    policy = Policy() if policy is None else policy
    if not isinstance(policy, Policy):
        raise InputError(f"`policy` must be a scalewright.Policy, not {policy!r}.")
    if by not in (None, "label"):
        raise InputError(f"Items can be split by 'label' only, not by '{by}'.")
    if by and key is None:
        raise InputError("Splitting by label needs a key that gives each item's gold label.")
    key = None if key is None else Key.of(key)
    given = as_given(responses, key)
    data = as_responses(given, key)
    pool = [item_id(item) for item in data.items]
    if not pool:
        raise InputError("The responses have no items.")
    data = replace(data, items=pd.Index(pool))
    answers = None
    if isinstance(given, Answers) and given.labels:
        answers = replace(given, items=data.items)
    excluded, kept = _find(pool, exclude, "exclude"), _find(pool, keep, "keep")
    if both := sorted(excluded & kept, key=str):
        raise InputError(f"Cannot both keep and exclude {some_of(both)}.")

    sets = {WHOLE: np.arange(len(pool))}
    if key is not None:
        key.require([item for item in pool if item not in excluded])
        key = key.only(pool)
        if by:
            gold = np.array([key.gold.get(str(item), "") for item in pool])
            sets = {label: np.flatnonzero(gold == label) for label in key.labels if label in gold}
    subsets = {
        label: RetentionLoop(label, policy, on_progress, excluded=excluded, keep=kept).run(
            data.take_items(items), answers
        )
        for label, items in sets.items()
    }
    votes = {} if answers is None else _votes(answers)
    scale = _assemble(name, population, subsets, pool, key, policy, votes)
    if scale and len(scale.subscales) > 1:
        scale = replace(scale, median_weakest=_median_weakest(scale, data))
    return Build(name, policy, key, subsets, scale, votes)


def _median_weakest(scale: Scale, crowd: Responses) -> float | None:
    """Among those who have a score on every subscale."""
    theta = np.array([part.score(crowd, scale.population)["theta"] for part in scale.subscales])
    return number(pd.Series(theta.min(axis=0)).dropna().median())


def _votes(answers: Answers) -> VoteCounts:
    counts, votes = answers.votes(), {}
    for item, row in zip(counts.index, counts.to_numpy().tolist(), strict=True):
        votes[str(item)] = {label: n for label, n in zip(counts.columns, row, strict=True) if n}
    return votes


def _find(pool: list[ItemId], wanted: Iterable[Hashable] | Hashable, verb: str) -> set[ItemId]:
    if isinstance(wanted, str) or not isinstance(wanted, Iterable):
        wanted = [] if wanted is None else [wanted]
    by_text = {str(item): item for item in pool}
    names = [str(item) for item in wanted]
    if unknown := [name for name in names if name not in by_text]:
        raise InputError(f"Cannot {verb} {some_of(unknown)}: the responses have no such item.")
    return {by_text[name] for name in names}


def _assemble(
    name: str,
    population: str,
    subsets: dict[str, Subset],
    pool: list[ItemId],
    key: Key | None,
    policy: Policy,
    votes: VoteCounts,
) -> Scale | None:
    subscales = [
        Subscale(
            name=subset.name,
            items=[ScaleItem(i.id, i.a, i.b, i.c, i.a_se, i.b_se, i.c_se) for i in subset.kept],
            crowd=subset.crowd,
            quality=subset.quality,
            dimensionality_before=subset.dimensionality_before,
            dimensionality_after=subset.dimensionality_after,
            notes=subset.notes,
        )
        for subset in subsets.values()
        if subset.crowd and subset.quality
    ]
    if not subscales:
        return None
    kept = {item.id for subscale in subscales for item in subscale.items}
    controls: list[ItemId] = []
    if key is not None and len(labels := {key.gold[str(item)] for item in kept}) == 1:
        # Only items with other gold labels can tell knowing this label from always giving it.
        excluded = {r.item for s in subsets.values() for r in s.removals if r.reason == EXCLUDED}
        controls = [i for i in pool if i not in excluded and key.gold[str(i)] not in labels]
    return Scale(
        name=name,
        population=population,
        subscales=subscales,
        without_subscale={label: s.verdict for label, s in subsets.items() if not s.usable},
        controls=controls,
        key=key and key.only([item for item in pool if item in kept or item in controls]),
        pool=pool,
        policy=policy,
        votes={str(item): votes[str(item)] for item in pool if votes and item in kept},
    )
