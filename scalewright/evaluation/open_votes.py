"""Agreement on answers that annotators put together, which differ from item to item."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from functools import cache, cached_property

import numpy as np
import pandas as pd

from scalewright.evaluation.agreement import Votes, ratio
from scalewright.tasks.key import Key
from scalewright.tasks.open_answers import Form


class OpenVotes(Votes):
    """Column k of `counts` is for each item's own k-th commonest answer.

    With no list to choose from there is no chance agreement to allow for, and so no κ or α.
    """

    fleiss_kappa = krippendorff_alpha = np.nan

    def __init__(self, items: Iterable[str], answers: Iterable[str], form: Form) -> None:
        essence = cache(form.essence)
        spellings: dict[tuple[str, Hashable], str] = {}
        self.form, self.given = form, defaultdict[str, Counter[str]](Counter)
        for (item, answer), n in Counter(zip(items, answers, strict=True)).most_common():
            self.given[item][spellings.setdefault((item, essence(answer)), answer)] += n
        ranked = [sorted(given.values(), reverse=True) for given in self.given.values()]
        counts = np.zeros((len(ranked), max(map(len, ranked), default=1)), dtype=int)
        for row, own in zip(counts, ranked, strict=True):
            row[: len(own)] = own
        super().__init__(pd.DataFrame(counts, list(self.given)))

    def _tops(self, counts: pd.DataFrame) -> "pd.Series[str]":
        tops = [self.form.written(self.given[item].most_common(1)[0][0]) for item in counts.index]
        return pd.Series(tops, counts.index, dtype=object)

    def _for_gold(self, golds: "pd.Series[str]", key: Key) -> list[int]:
        return [
            sum(
                n for answer, n in self.given[str(item)].items() if self.form.is_right(answer, gold)
            )
            for item, gold in golds.items()
        ]

    @cached_property
    def pairwise_f1(self) -> float:
        """Over all pairs of annotators, the share of one's parts that the other has too.

        Hripcsak and Rothschild (2005). A part that c of n people gave is shared c(c − 1) times,
        and could have been c(n − 1) times.
        """
        shared = possible = 0
        for given in self.given.values():
            uses: Counter[Hashable] = Counter()
            for answer, n in given.items():
                uses.update(dict.fromkeys(self.form.parts(answer), n))
            shared += sum(c * (c - 1) for c in uses.values())
            possible += uses.total() * (given.total() - 1)
        return ratio(shared, possible)
