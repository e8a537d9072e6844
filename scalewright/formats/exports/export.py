"""What every tool's file is reduced to, and the rules that hold for all of them."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.errors import InputError
from scalewright.formats.exports.choosing import Chooser, is_address
from scalewright.tasks.answers import Answers, Summary, is_missing

COLUMNS = ["respondent", "item", "answer", "place"]


@dataclass(frozen=True, eq=False)
class Export:
    """A row per answer, with `COLUMNS` as text. A `time` column, if any, orders repeats."""

    layout: str
    rows: pd.DataFrame
    coded: bool | None  # whether this tool writes right and wrong, rather than labels
    left_out: Counter[str] = field(default_factory=Counter)  # by a noun in the singular
    advice: str = ""  # for when an answer is not one of the key's labels

    def answers(self, chooser: Chooser, coded: bool | None, skip: Collection[str] = ()) -> Answers:
        rows = self.rows[(self.rows["item"] != "") | (self.rows["answer"] != "")]
        rows = rows.assign(respondent=_pseudonymous(rows["respondent"]))
        cells = np.where(rows["item"].isin(skip), "", rows["answer"].to_numpy(object))
        given = ~is_missing(cells, chooser.key)
        repeated = _repeats(rows.reset_index(drop=True), given)
        left_out = self.left_out + Counter({"repeated answer": len(repeated)})
        summary = Summary(self.layout, dict(left_out), chooser.notes)
        if not given.any():
            raise InputError(f"{chooser.name} has no answers that can be used. {summary}")
        cells[repeated] = ""
        who, what, places = (rows[c].to_numpy(object) for c in ("respondent", "item", "place"))
        answers = Answers.from_long(
            who,
            what,
            cells,
            chooser.key,
            self.coded if coded is None else coded,
            lambda at: f"{places[at]}, item '{what[at]}'" if what[at] else places[at],
        )
        return replace(answers, summary=summary)


def _repeats(rows: pd.DataFrame, given: NDArray[np.bool_]) -> pd.Index:
    """The first answer counts, since a later one is given with the item already seen."""
    rows = rows[given]
    if "time" in rows:
        rows = rows.sort_values("time", kind="stable")
    return rows.index[rows.duplicated(["respondent", "item"])]


def _pseudonymous(ids: "pd.Series[str]") -> "pd.Series[str]":
    """Replace addresses by a digest, which is the same in the next file too."""
    digests = {
        name: "person-" + hashlib.sha256(name.casefold().encode()).hexdigest()[:10]
        for name in ids.unique()
        if is_address(name)
    }
    return ids.map(lambda name: digests.get(name, name)) if digests else ids


def several(options: Collection[str]) -> str:
    """Options ticked together make one answer, which is right only if the key has it too."""
    return " + ".join(sorted(options))
