"""`scalewright.build`: run the retention loop on each set of items, and assemble the scale."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.irt.bank import Bank
from scalewright.irt.factors import Structure, Unexplorable, explore
from scalewright.irt.inputs import ResponsesLike, as_given
from scalewright.irt.policy import Policy
from scalewright.irt.records import Fate, Progress, Round, Subset, Verdict, number
from scalewright.irt.responses import Ints, ItemId, Responses, item_id
from scalewright.irt.retention import RetentionLoop
from scalewright.irt.rules import EXCLUDED, FEW_ANSWERS
from scalewright.irt.scale import Scale, VoteCounts
from scalewright.irt.short_forms import ShortTests, try_short_tests
from scalewright.irt.splitting import WHOLE, check_split, find, split, without_keyless
from scalewright.irt.subscale import ScaleItem, Subscale
from scalewright.tasks.answers import Answers
from scalewright.tasks.key import Key, KeyLike

EXPLORING = "Looking for factors"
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
    structure: Structure | None = None  # of all the items together, if they could be explored
    short_tests: ShortTests | None = None

    @property
    def proposal(self) -> str | None:
        """The `by` that the factors call for, if the items were not split."""
        return self.structure.split if self.structure and list(self.subsets) == [WHOLE] else None

    @property
    def verdict(self) -> Verdict:
        """Usable if any set is. Otherwise, that of the set that came closest."""
        return min((subset.verdict for subset in self.subsets.values()), key=list(Verdict).index)

    @property
    def explanation(self) -> str:
        if list(self.subsets) == [WHOLE]:
            return self.subsets[WHOLE].explanation + (
                f" {self.structure.explanation} Split the items by {self.proposal}."
                if self.structure and self.proposal
                else ""
            )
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
            vars(removal) | {"subset": name}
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
    policy: Policy | str | None = None,
    name: str = "scale",
    population: str | None = None,
    on_progress: Callable[[Progress], None] = lambda step: None,
) -> Build:
    """Remove items until the model fits, and make a scale of the rest.

    Parameters
    ----------
    responses : DataFrame or array
        As for `fit`. With a `key`, cells may also be raw labels.
    key : mapping from item to gold label
        It is stored in the scale, which can then score labels.
    by : "label", "factor" or None
        Make one subscale per gold label, or per factor found, instead of one scale of all items.
    exclude : items to leave out
    keep : items that no rule may remove, unless everyone answered them alike
    policy : Policy, or "benchmark" if the respondents are models and the items many
    name, population : what the scale, and those who answered, are called in results
    on_progress : called at each step
    """
    plan = Plan(responses, key, by, exclude, keep, policy, on_progress)
    return plan.assemble({each: plan.prune(each) for each in plan.sets}, name, population)


class Plan:
    """A build in its steps. Each of its `sets` can be pruned in another process."""

    def __init__(
        self,
        responses: ResponsesLike,
        key: KeyLike | None,
        by: str | None,
        exclude: Iterable[Hashable] | Hashable,
        keep: Iterable[Hashable] | Hashable,
        policy: Policy | str | None,
        on_progress: Callable[[Progress], None],
    ) -> None:
        self.policy, self.by, self.on_progress = Policy.of(policy), by, on_progress
        key = None if key is None else Key.of(key)
        check_split(key, by)
        if by and self.policy.benchmark:
            raise InputError("The benchmark policy makes one scale. Build each part on its own.")
        given = as_given(responses, key)
        self.excluded, self.kept = (
            find(given.items, exclude, "exclude"),
            find(given.items, keep, "keep"),
        )
        if both := sorted(self.excluded & self.kept, key=str):
            raise InputError(f"Cannot both keep and exclude {some_of(both)}.")
        self.data, self.keyless = without_keyless(
            given, key, self.policy.needed_answers, self.excluded
        )
        self.key, self.answers = key and key.only(self.data.items), None
        if isinstance(given, Answers) and given.labels and not (key and key.form):
            self.answers = replace(given, items=given.items.map(item_id))

    @cached_property
    def structure(self) -> Structure | None:
        policy, data = self.policy, self.data
        if policy.benchmark:
            return None
        self.on_progress(Progress(WHOLE, EXPLORING))
        used = ~data.items.isin(self.excluded) & (data.answers_per_item >= policy.needed_answers)
        try:
            return explore(data.take_items(used), self.key, min_ratio=policy.min_eigenvalue_ratio)
        except Unexplorable:
            if self.by == "factor" and used.sum() >= policy.min_items:
                raise
            return None

    @cached_property
    def sets(self) -> dict[str, Ints]:
        if self.by != "factor":
            return split(self.data, self.key, self.by)
        return split(self.data, self.key, self.by if self.structure else None, self.structure)

    def prune(self, name: str) -> Subset:
        loop = RetentionLoop(
            name, self.policy, self.on_progress, excluded=self.excluded, keep=self.kept
        )
        return loop.run(self.data.take_items(self.sets[name]), self.answers)

    def assemble(self, subsets: dict[str, Subset], name: str, population: str | None) -> Build:
        policy, key, data = self.policy, self.key, self.data
        if self.keyless:
            note = f"Left out, with no gold label and too few answers: {some_of(self.keyless)}."
            next(iter(subsets.values())).notes.append(note)
        votes = {} if self.answers is None else _votes(self.answers)
        population = population or ("models" if policy.benchmark else "people")
        scale = _scale(name, population, subsets, data.items.tolist(), key, policy, votes)
        if scale and len(scale.subscales) > 1:
            scale = replace(scale, median_weakest=_median_weakest(scale, data))
        short_tests = None
        if scale and policy.benchmark:
            scale = _with_bank(scale, subsets[WHOLE], data, key)
            self.on_progress(Progress(WHOLE, "Trying short tests on held-out models"))
            short_tests = try_short_tests(scale)
        return Build(name, policy, key, subsets, scale, votes, self.structure, short_tests)


def _with_bank(scale: Scale, subset: Subset, data: Responses, key: Key | None) -> Scale:
    """Flagged items say nothing about ability, but they are still part of the benchmark."""
    unused = [r.item for r in subset.removals if r.reason in (EXCLUDED, FEW_ANSWERS)]
    whole = data.take_items(~data.items.isin(unused) | data.items.isin(scale.controls))
    bank = Bank.of(whole)
    return replace(scale, bank=bank, key=key and key.only(bank.items)) if bank else scale


def _median_weakest(scale: Scale, crowd: Responses) -> float | None:
    """Among those who have a score on every subscale."""
    theta = np.array([part.score(crowd, scale.population)["theta"] for part in scale.subscales])
    return number(pd.Series(theta.min(axis=0)).dropna().median())


def _votes(answers: Answers) -> VoteCounts:
    counts, votes = answers.votes(), {}
    for item, row in zip(counts.index, counts.to_numpy().tolist(), strict=True):
        votes[str(item)] = {label: n for label, n in zip(counts.columns, row, strict=True) if n}
    return votes


def _scale(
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
