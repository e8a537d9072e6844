"""A study's data as tables, a batch of rows at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from annotations.analysis.dashboard import annotator_table
from annotations.analysis.tally import Tally
from annotations.models import Participant
from scalewright import InputError
from scalewright.formats.writing import Rows
from scalewright.tasks.items import Role
from scalewright.tasks.open_answers import Span

type Export = tuple[list[str], Iterator[Rows]]


@dataclass(frozen=True)
class Scope:
    tally: Tally
    everything: bool = False  # checks, practice, screening, exclusions, and those left out
    identify: bool = False

    @property
    def people(self) -> pd.DataFrame:
        """The columns that say whose row it is. Someone who withdrew has no rows in any case."""
        people = self.tally.people if self.everything else self.tally.counted_people
        people = people[people["state"] != Participant.State.WITHDRAWN]
        table = people[["name", *["left_out"] * self.everything]]
        table = table.rename(columns={"name": "respondent"})
        return table.join(self.tally.identities["external_id"]) if self.identify else table

    @property
    def items(self) -> pd.DataFrame:
        items = self.tally.items
        return items[items["role"] != Role.SPARE] if self.everything else self.tally.test_items


def _labels(tally: Tally, answers: pd.DataFrame) -> Any:
    given, form = tally.given(answers), tally.key.form
    return np.array([text and form.written(text) for text in given], object) if form else given


def _marks(tally: Tally, answers: pd.DataFrame) -> Any:
    return np.array([0, 1, None], dtype=object)[answers["right"].fillna(2).to_numpy(dtype=int)]


def _plain(table: pd.DataFrame) -> Any:
    return np.where(table.notna(), table.to_numpy(dtype=object), None)  # type: ignore[call-overload]


def long(scope: Scope) -> Export:
    """A row per answer."""
    tally, people = scope.tally, scope.people
    items = scope.items[["name", *["role", "excluded"] * scope.everything, "gold"]]
    if tally.key.by_crowd:
        items = items.assign(gold_by_crowd=items["name"].isin(tally.key.by_crowd).astype(int))
    who, what = _plain(people), _plain(items.mask(items == ""))

    def rows(answers: pd.DataFrame) -> Rows:
        answers = answers[answers["item"].isin(items.index)].sort_values(["person", "item"])
        cells = [
            who[people.index.get_indexer(pd.Index(answers["person"]))],
            what[items.index.get_indexer(pd.Index(answers["item"]))],
            _labels(tally, answers),
            _marks(tally, answers),
            _plain(answers[["seconds"]]),
        ]
        # By column: a list for each row would keep the garbage collector busy.
        return zip(*np.column_stack(cells).T.tolist(), strict=True)

    header = [*people.columns, "item", *items.columns[1:], "label", "correct", "seconds"]
    return header, (rows(answers) for answers in tally.batches(people.index))


def wide(scope: Scope, cells: Callable[[Tally, pd.DataFrame], Any] = _labels) -> Export:
    """A row per annotator and a column per item."""
    tally, people, items = scope.tally, scope.people, scope.items

    def rows() -> Iterator[Rows]:
        for answers in tally.batches(people.index):
            answers = answers[answers["item"].isin(items.index)]
            columns = items.index.get_indexer(pd.Index(answers["item"]))
            values = cells(tally, answers)
            groups = answers.groupby("person").indices
            who = _plain(people.loc[list(groups)])
            yield (
                _spread(first, len(items), columns[at], values[at])
                for first, at in zip(who, groups.values(), strict=True)
            )

    return [*people.columns, *items["name"]], rows()


def _spread(first: Any, width: int, columns: Any, values: Any) -> list[object]:
    row = np.full(width, None, dtype=object)
    row[columns] = values
    return [*first, *row]


def graded(scope: Scope) -> Export:
    """Like `wide`, with 1 for right and 0 for wrong."""
    return wide(scope, _marks)


def spans(scope: Scope) -> Export:
    """A row per span that was selected. An answer with none has one row, left blank."""
    tally, people, names = scope.tally, scope.people, scope.items["name"].to_dict()
    if not (form := tally.key.form) or tally.study.item_kind.layout != "spans":
        raise InputError("This study's answers have no spans. Choose another layout.")
    who = dict(zip(people.index, _plain(people).tolist(), strict=True))

    nothing: list[Any] = [[None] * len(Span._fields)]

    def rows(answers: pd.DataFrame) -> Rows:
        answers = answers[answers["item"].isin(names)].sort_values(["person", "item"])
        each = answers["person"], answers["item"], tally.given(answers), _marks(tally, answers)
        return [
            [*who[person], names[item], *span, right]
            for person, item, given, right in zip(*each, strict=True)
            for span in form.spans(given or "") or nothing
        ]

    header = [*people.columns, "item", *Span._fields, "correct"]
    return header, (rows(answers) for answers in tally.batches(people.index))


def annotators(scope: Scope) -> Export:
    """A row for everyone, which says whether they are left out, and why."""
    table = annotator_table(scope.tally, identify=scope.identify).round(3)
    table["flags"] = ["; ".join(f"{k}: {v}" for k, v in each.items()) for each in table["flags"]]
    return list(table.columns), iter([_plain(table).tolist()])


LAYOUTS: dict[str, tuple[str, Callable[[Scope], Export]]] = {
    "long": ("Long: a row per answer", long),
    "wide": ("Wide: a row per annotator, with their labels", wide),
    "graded": ("Wide, graded: 1 for right and 0 for wrong", graded),
    "spans": ("Spans: a row per selection, with its offsets and text", spans),
    "annotators": ("Annotators: who is left out and why, and their flags", annotators),
}
