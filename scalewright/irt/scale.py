"""A scale: calibrated items, in one or more subscales that are always scored together."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from scalewright import __version__
from scalewright.errors import InputError, count, some_of
from scalewright.irt.bank import Bank
from scalewright.irt.inputs import ResponsesLike, as_given
from scalewright.irt.policy import FLAT, Policy
from scalewright.irt.records import Release, Verdict
from scalewright.irt.responses import Floats, ItemId, Mask, Responses
from scalewright.irt.scoring import ESTIMATES, Scores, align, named, unknown_items
from scalewright.irt.subscale import GOOD_SE, Subscale
from scalewright.tasks.key import Key
lazy from scalewright.formats.parameters import parameter_file
lazy from scalewright.formats.scales import save
lazy from scalewright.irt.adaptive import AdaptiveResult, StoppingRule, adaptive_test
lazy from scalewright.irt.holdout import HeldOut
lazy from scalewright.irt.short_forms import ShortForm

# A system that gets at most this share of the control items right gives one label regardless.
CONTROL_SHARE = 0.1

type VoteCounts = dict[str, dict[str, int]]  # by item, then by label


@dataclass(frozen=True, repr=False)
class Scale:
    name: str
    population: str  # who answered, in the plural: "people", "simulated annotators"
    subscales: list[Subscale]
    without_subscale: dict[str, Verdict]  # gold labels whose items made no usable subscale
    controls: list[ItemId]  # unscored items with other gold labels, if the scored ones share one
    key: Key | None
    pool: list[ItemId]  # every item of the build, kept or not, in the original order
    policy: Policy
    software: str = field(default=f"scalewright {__version__}")
    votes: VoteCounts = field(default_factory=dict)  # empty unless the build was given raw labels
    median_weakest: float | None = None  # of people's lowest θ, if there are several subscales
    release: Release | None = None  # set by publishing
    bank: Bank | None = None  # under the benchmark policy

    def __post_init__(self) -> None:
        ids = [item.id for subscale in self.subscales for item in subscale.items] + self.controls
        if not self.subscales or not all(subscale.items for subscale in self.subscales):
            raise InputError("a scale needs a subscale, and a subscale needs items")
        if len(set(ids)) < len(ids) or not set(ids) <= set(self.pool):
            raise InputError("each item must appear once, and be in the pool")
        if self.key:
            self.key.require(self.bank.items if self.bank else ids)
        if self.bank and not set(ids) <= set(self.bank.items) <= set(self.pool):
            raise InputError("a bank holds every scored item, and only items of the pool")
        if self.votes and not all(
            any(self.votes.get(str(i), {}).values()) for i in self.items.index
        ):
            raise InputError("if any item has votes, every scored item needs some")

    @cached_property
    def items(self) -> pd.DataFrame:
        """`a`, `b`, `c`, their standard errors and the subscale, by item, with subscales mixed."""
        rows = [vars(i) | {"subscale": s.name} for s in self.subscales for i in s.items]
        table = pd.DataFrame(rows).set_index("id").rename_axis("item")
        table = table.astype(dict.fromkeys(["a_se", "b_se", "c_se"], float))
        return table.loc[[item for item in self.pool if item in table.index]]

    @cached_property
    def asked(self) -> list[ItemId]:
        """The items that a system should answer: those scored and the controls, or a whole bank."""
        wanted = set(self.bank.items) if self.bank else {*self.items.index, *self.controls}
        return [item for item in self.pool if item in wanted]

    @cached_property
    def difficulties(self) -> "pd.Series[float]":
        """Each item's b. It is NaN for a flat or falling item, whose b can be anything."""
        slopes = self.items["a"]
        return self.items["b"].where(slopes >= min(FLAT, slopes.max()))

    @property
    def difficulty_range(self) -> tuple[float, float]:
        """Rounded outwards to halves, so that it is no one item's."""
        twice = 2 * self.difficulties
        return float(np.floor(twice.min()) / 2), float(np.ceil(twice.max()) / 2)

    @property
    def can_be_gamed(self) -> bool:
        """Whether always giving one label is the same as being right about everything."""
        return self.key is not None and len(set(self.key.gold.values())) == 1

    @property
    def needs_unmasking(self) -> bool:
        """With one subscale there is no weakest to expose a system that always gives one label.

        A benchmark's key is taken to be balanced, which exposes it too.
        """
        lopsided = bool(self.controls) or not self.policy.benchmark
        return len(self.subscales) == 1 and lopsided and not self.can_be_gamed

    @property
    def notes(self) -> list[str]:
        """What every reader of a score should know."""
        notes = [f"No subscale for {label}: {why}." for label, why in self.without_subscale.items()]
        if self.policy.benchmark:
            models = max(subscale.crowd.respondents for subscale in self.subscales)
            notes.append(
                f"Percentiles are among the {models:,} {self.population} that built this scale, "
                "and say nothing about people."
            )
        if self.can_be_gamed:
            notes.append(
                "Every item has the same gold label, so always giving it scores full marks."
            )
        if self.key and self.key.by_crowd:
            notes.append(
                f"The crowd's own majority keyed {len(self.key.by_crowd):,} of the "
                f"{count(len(self.key.gold), 'item')}, so this scale measures agreement with the "
                "crowd, not correctness."
            )
        return notes

    @property
    def all_notes(self) -> list[str]:
        """`notes`, and each subscale's: that it is provisional, or what went untested."""
        rough = f"It measures no ability with a standard error of {GOOD_SE} or less."
        return self.notes + [
            f"{subscale.name}: {note}"
            for subscale in self.subscales
            for note in subscale.notes + [rough] * (subscale.measured_range is None)
        ]

    def score(self, responses: ResponsesLike) -> pd.DataFrame:
        """Score each respondent. With several subscales, the estimates are those of the weakest.

        `responses` is as for `fit`, or holds raw labels if the scale has a key. Unanswered items
        are counted in `missing` and are not marked wrong. `note` explains anything unusual.
        """
        data, headline, _ = self.scores_on(responses, pd.Index(self.asked))
        return pd.DataFrame(headline, data.respondents)

    def score_in_full(
        self, responses: ResponsesLike
    ) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
        """Return what `score` does, and a table like it for each subscale."""
        data, headline, parts = self.scores_on(responses, pd.Index(self.asked))
        tables = {name: pd.DataFrame(part, data.respondents) for name, part in parts.items()}
        return pd.DataFrame(headline, data.respondents), tables

    def short_form(self, n: int = 100) -> ShortForm:
        """Choose `n` items of a benchmark that predict a model's accuracy on all of it."""
        return ShortForm(self, n)

    def adaptive_test(
        self, answer: Callable[[ItemId], object], *, se: float = 0.2, max_items: int = 100
    ) -> AdaptiveResult:
        """Ask the most telling item, again and again, until θ has a standard error of `se`.

        `answer` takes an item's id. It returns whether the system was right or, if the scale has
        a key, its label; None skips the item. Each subscale gets at most `max_items`.
        """
        trial = self.adaptive_error(se=se, max_items=max_items) if self.bank else None
        return adaptive_test(self, answer, StoppingRule(se, max_items), trial)

    def adaptive_error(self, *, se: float = 0.2, max_items: int = 100) -> HeldOut:
        """How far such tests miss held-out models' accuracy, beside random items."""
        if (rule := StoppingRule(se, max_items)) not in self._trials:
            self._trials[rule] = rule.held_out(self)
        return self._trials[rule]

    @cached_property
    def _trials(self) -> dict[object, HeldOut]:
        return {}

    def scores_on(
        self, responses: ResponsesLike, asked: pd.Index
    ) -> tuple[Responses, Scores, dict[str, Scores]]:
        """The answers to the items `asked`, the headline scores from them, and each subscale's."""
        pool = pd.Index(self.pool)
        given = as_given(named(responses, asked, pool), self.key)
        data = align(given, asked, pool, self.key)
        parts = [subscale.score(data, self.population) for subscale in self.subscales]
        if self.key and self.needs_unmasking:
            self._unmask_one_label_systems(parts[0], data, self.key)
        names = np.array([subscale.name for subscale in self.subscales], dtype=object)
        # A subscale with no answers counts as the weakest: skipping one must not raise the score.
        weakest = np.argmin(np.nan_to_num([part["theta"] for part in parts], nan=-np.inf), axis=0)
        cells = weakest, np.arange(data.n_respondents)
        headline = {name: np.array([part[name] for part in parts])[cells] for name in parts[0]}

        scored = data.take_items(~data.items.isin(self.controls))
        answered = scored.answers_per_respondent.astype(int)
        missing, notes = scored.n_items - answered, headline.pop("note")
        remarks = defaultdict(list)
        for row in np.flatnonzero((missing > 0) & (answered > 0)).tolist():
            remarks[row].append(f"{count(missing[row], 'item')} unanswered, and not marked wrong.")
        for row, ids in unknown_items(given, pool).items():
            remarks[row].append(f"Ignored {count(len(ids), 'unknown item')}: {some_of(ids, 3)}.")
        for row, more in remarks.items():
            notes[row] = " ".join([notes[row], *more]).strip()
        headline |= {
            "accuracy": scored.right_per_respondent / np.where(answered > 0, answered, np.nan),
            "answered": answered,
            "among": np.full(len(weakest), self.population, dtype=object),
            "subscale": names[weakest],
            "missing": missing,
            "note": notes,
        }
        return data, headline, dict(zip(names, parts, strict=True))

    def _unmask_one_label_systems(self, found: Scores, data: Responses, key: Key) -> None:
        (subscale,) = self.subscales
        ids = subscale.ids
        all_wrong = Responses(np.zeros((1, len(ids))), None, pd.RangeIndex(1), ids)
        bottom = subscale.score(all_wrong, self.population)
        gold = np.array([key.gold[str(item)] for item in data.items])
        slack = CONTROL_SHARE if self.controls else 0.0

        def tally(items: Mask) -> tuple[Floats, Floats]:
            return data.right @ items.astype(float), data.sum_over_answered(items.astype(float))

        for label, uses in Counter(key.gold[str(item)] for item in ids).items():
            if key.form and uses <= max(1, len(ids) / 10):
                continue  # nobody would always give an answer that fits so few items
            # The note is shown on a hidden key too, whose only public answers are its labels.
            shown = "one and the same" if key.form else label
            (hits, asked), (other_hits, others) = tally(gold == label), tally(gold != label)
            constant = (hits > 0) & (hits >= (1 - slack) * asked) & (other_hits <= slack * others)
            unchecked = (asked > 0) & (others == 0)
            for name in (*ESTIMATES, "ceiling", "floor", "beyond"):
                found[name][constant] = bottom[name]
                found[name][unchecked] = np.nan if name in ESTIMATES else False
            found["note"][constant] = (
                f"Right only where the gold label is {shown}, as a system that always says "
                "so would be. Placed at the bottom."
            )
            found["note"][unchecked] = (
                f"Only items whose gold label is {shown} were answered, so no score."
            )

    def renamed(self, names: Mapping[ItemId, str]) -> Scale:
        """Give the items asked these ids, in this order, and forget the rest of the pool."""
        by_text = {str(item): name for item, name in names.items()}
        key = self.key and replace(
            self.key,
            gold={name: self.key.gold[item] for item, name in by_text.items()},
            by_crowd=[by_text[item] for item in self.key.by_crowd],
        )
        subscales = [
            replace(subscale, items=[replace(item, id=names[item.id]) for item in subscale.items])
            for subscale in self.subscales
        ]
        return replace(
            self,
            subscales=subscales,
            controls=[names[item] for item in self.controls],
            key=key,
            pool=list(names.values()),
            bank=self.bank and replace(self.bank, items=[names[i] for i in self.bank.items]),
            votes={by_text[item]: votes for item, votes in self.votes.items()},
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.scale.json` file, for `scalewright.load`."""
        save(self, path)

    def export(self, layout: str, subscale: str | None = None) -> str:
        """One subscale's parameters, as the text of a file in the layout of "mirt" or "py-irt"."""
        return parameter_file(self, layout, subscale)[1]

    def __repr__(self) -> str:
        parts = ", ".join(f"{s.name} ({count(len(s.items), 'item')})" for s in self.subscales)
        return f"<Scale '{self.name}': {parts}>"
