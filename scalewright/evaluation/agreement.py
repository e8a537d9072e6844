"""Agreement among annotators, from the number of votes that each label got on each item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from scalewright.errors import InputError
from scalewright.irt.inputs import as_answers
from scalewright.irt.responses import Floats
from scalewright.irt.significance import wilson
from scalewright.tasks.answers import Answers
from scalewright.tasks.key import MISSING, Key, plain

CROWD_KEY_VOTES = 20


@dataclass(frozen=True, eq=False)
class Votes:
    """Agreement is measured on items with two votes or more, and is NaN where it is undefined."""

    counts: pd.DataFrame  # a row per item, a column per label

    @cached_property
    def items(self) -> pd.DataFrame:
        """By item: `votes`, the `top` label, its `share`, and Wilson's 95% `low` and `high`."""
        counts = self.counts[self.counts.sum(axis=1) > 0]
        n = counts.sum(axis=1)
        low, high = wilson(share := counts.max(axis=1) / n, n)
        top = self._tops(counts)
        return pd.DataFrame({"votes": n, "top": top, "share": share, "low": low, "high": high})

    def _tops(self, counts: pd.DataFrame) -> "pd.Series[str]":
        return counts.idxmax(axis=1).astype(str)

    def _for_gold(self, golds: "pd.Series[str]", key: Key) -> list[int]:
        counts = self.counts.reindex(golds.index, columns=key.labels, fill_value=0).to_numpy()
        return list(
            counts[np.arange(len(golds)), pd.Index(key.labels).get_indexer(pd.Index(golds))]
        )

    @cached_property
    def _paired(self) -> tuple[Floats, Floats]:
        """The counts of the items on which two people can agree, and each one's total."""
        counts = self.counts.to_numpy(dtype=float)
        counts = counts[counts.sum(axis=1) > 1]
        return counts, counts.sum(axis=1)

    @property
    def pairwise(self) -> float:
        """How often two annotators of an item give the same answer, on the average item."""
        counts, n = self._paired
        return ratio(((counts * (counts - 1)).sum(axis=1) / (n * (n - 1))).sum(), len(n))

    @property
    def fleiss_kappa(self) -> float:
        """Fleiss (1971). Every item weighs the same, however many votes it has."""
        counts, n = self._paired
        chance = ratio(((counts / n[:, None]).sum(axis=0) ** 2).sum(), len(n) ** 2)
        return ratio(self.pairwise - chance, 1 - chance)

    @property
    def krippendorff_alpha(self) -> float:
        """For nominal labels: 1 − observed / expected disagreement. Every vote weighs the same."""
        counts, n = self._paired
        observed = ((n**2 - (counts**2).sum(axis=1)) / (n - 1)).sum()
        expected = ratio(n.sum() ** 2 - (counts.sum(axis=0) ** 2).sum(), n.sum() - 1)
        return 1 - ratio(observed, expected)

    @property
    def majority(self) -> float:
        """The share of items on which one label has over half the votes."""
        counts, n = self._paired
        return ratio((2 * counts.max(axis=1, initial=0) > n).sum(), len(n))

    @property
    def supermajority(self) -> float:
        """The share of items on which one label has at least two thirds of the votes."""
        counts, n = self._paired
        return ratio((3 * counts.max(axis=1, initial=0) >= 2 * n).sum(), len(n))

    def disputed(self, key: Key) -> pd.DataFrame:
        """Items on which another label has more votes than the gold one, the clearest first."""
        table = self.items.assign(gold=self.items.index.map(lambda item: key.gold.get(str(item))))
        table = table[table["gold"].notna()]
        table = table.assign(gold_share=self._for_gold(table["gold"], key) / table["votes"])
        disputed = table[table["gold_share"] < table["share"]]
        return disputed.sort_values("low", ascending=False, kind="stable")

    def crowd_key(self) -> Key:
        """Key each item that has 20 votes, and a majority whose interval excludes one half."""
        clear = self.items[(self.items["votes"] >= CROWD_KEY_VOTES) & (self.items["low"] > 0.5)]
        gold = {str(item): label for item, label in clear["top"].items()}
        return Key(gold, list(self.counts.columns), by_crowd=list(gold))


def count_votes(answers: Answers | pd.DataFrame) -> Votes:
    """Take raw labels: a row per respondent and a column per item, or a long table."""
    if isinstance(answers, pd.DataFrame):
        cells = answers.filter(["answer", "label"]) if "item" in answers.columns else answers
        seen = pd.Series(cells.to_numpy().ravel()).dropna().unique()
        labels = [str(label) for label in seen if plain(label) not in MISSING]
        answers = as_answers(answers, Key.of({}, labels), coded=False)
    if not isinstance(answers, Answers) or not answers.labels:
        raise InputError("Agreement needs a table of the labels that people gave.")
    return Votes(answers.votes())


def ratio(part: float | np.integer, whole: float) -> float:
    return float(part / whole) if whole else np.nan
