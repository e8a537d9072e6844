"""Signs that an annotator may not have done the work. They inform a researcher, and do no more."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from annotations.analysis.tally import Tally, where
from scalewright.errors import count
from scalewright.irt.constraints import Constraints
from scalewright.irt.estimation import estimate
from scalewright.irt.person_fit import lz

type Found = Iterator[tuple[Any, str]]  # a participant's id, and the evidence

ENOUGH_TIMES = 5
FAST_SECONDS = 1.0
FAST_SHARE = 1 / 3  # of the crowd's median
ENOUGH_ANSWERS = 10
SAME_SHARE = 0.9
LOPSIDED_SHARE = 0.75
MISFIT_BELOW = -3.0
ANSWERS_TO_FIT = 30  # per item
FIT_ITERATIONS = 30  # lz needs only rough parameters, and a page is waiting
ENOUGH_ABSENCES = 3
UNCLEAR = "unclear language"


def flags(tally: Tally, without: str = "") -> dict[int, dict[str, str]]:
    """For each participant who has any, each flag and its evidence."""
    tally.read_all()
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for name, look in SIGNS.items():
        for person, evidence in () if name == without else look(tally):
            found[person][name] = evidence
    return dict(found)


def _too_fast(tally: Tally) -> Found:
    medians = tally.by_person["median_seconds"][tally.by_person["timed"] >= ENOUGH_TIMES]
    usual = medians.median() if len(medians) else 0
    for person, median in medians[medians < max(FAST_SECONDS, FAST_SHARE * usual)].items():
        yield person, f"a median of {median:.1f} s per item, where the crowd's is {usual:.1f} s"


def _same_label(tally: Tally) -> Found:
    answers = where(tally.answers, tally.answers["label"] >= 0)
    # One number for each person and label, which is quicker to count.
    width = answers["label"].to_numpy().max(initial=0) + 1
    uses = (answers["person"] * width + answers["label"]).value_counts().sort_index()
    uses.index = pd.MultiIndex.from_arrays(divmod(uses.index, width), names=["person", "label"])
    totals = uses.groupby("person").transform("sum")
    uses = uses[(totals >= ENOUGH_ANSWERS) & (uses >= SAME_SHARE * totals)]
    if uses.empty:
        return
    # Where nearly every item does have one label, giving it is no sign of anything.
    items = tally.test_items
    due = items["gold"].where(items["gold"] != "", items["name"].map(_clear_majorities(tally)))
    theirs = answers[answers["person"].isin(uses.index.get_level_values("person"))]
    for (person, label), (_, mine) in zip(uses.index, theirs.groupby("person"), strict=True):
        name = tally.given(mine[mine["label"] == label])[0]
        if (due[mine["item"]] == name).mean() < LOPSIDED_SHARE:
            yield person, f"“{tally.key.shown(name)}” on {uses[person, label]} of {len(mine)} items"


def _clear_majorities(tally: Tally) -> "pd.Series[str]":
    items = tally.votes.items
    return items["top"][(items["votes"] > 1) & (items["share"] > 0.5)]


def _misfit(tally: Tally) -> Found:
    everyone = tally.responses(tally.answers)
    crowd = everyone.take_respondents(everyone.respondents.isin(tally.counted_people.index))
    crowd = crowd.take_items(~crowd.constant & (crowd.answers_per_item >= ANSWERS_TO_FIT))
    if (n := crowd.n_items) < ENOUGH_ANSWERS:
        return
    no_guessing = Constraints.of(np.zeros(n, dtype=bool))
    fitted = estimate(crowd.without_absentees(), no_guessing, np.zeros(n), FIT_ITERATIONS)
    everyone = everyone.take_items(everyone.items.get_indexer(crowd.items))
    table = zip(
        everyone.respondents,
        lz(everyone, fitted.parameters),
        everyone.answers_per_respondent,
        strict=True,
    )
    for person, value, answered in table:
        if value < MISFIT_BELOW and answered >= ENOUGH_ANSWERS:
            yield (
                person,
                f"lz = {value:.1f} on {answered:.0f} items, an unlikely pattern",
            )


def _copied(tally: Tally) -> Found:
    times = tally.by_person["copied"]
    for person, n in times[times > 0].items():
        yield person, f"copied text from {count(n, 'item')}"


def _left_tab(tally: Tally) -> Found:
    times = tally.by_person["left_tab"]
    for person, n in times[times >= ENOUGH_ABSENCES].items():
        yield person, f"left the page during {count(n, 'item')}"


def _unclear_language(tally: Tally) -> Found:
    for person in tally.unread_writers:
        yield person, "their sentences could not be placed, so please read them"


SIGNS = {
    UNCLEAR: _unclear_language,
    "too fast": _too_fast,
    "same label": _same_label,
    "misfit": _misfit,
    "copied": _copied,
    "left the tab": _left_tab,
}
