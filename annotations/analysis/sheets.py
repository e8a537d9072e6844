"""Read answers quickly: from each person's `Sheet` if it is up to date, and otherwise row by row.

A row costs over a microsecond to fetch, which is seconds for a large study.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from django.db import connection, transaction
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotations.models import Answer, Participant, Sheet, Study

ANSWERS_AT_ONCE = 50_000
WORTH_KEEPING = 5000  # fewer answers are read in less time than a write could take

# To change this, add a migration that deletes the sheets.
LAYOUT = np.dtype(
    [("item", "<i8"), ("seconds", "<f8"), ("copied", "?"), ("left_tab", "?"), ("value", "<i4")]
)
type Packed = tuple[bytes, str]  # a sheet's `answers` and `values`


class Raw(NamedTuple):
    """Ungraded answers."""

    columns: dict[str, Any]  # `person`, and those of LAYOUT
    values: Sequence[str]  # as JSON. Each answer's `value` is a position among these.


def fetch(rows: QuerySet[Any], *columns: str) -> list[Any]:
    """Fetch plain values. The ORM's conversion of each cell would triple the time."""
    with connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*columns).query.sql_with_params())
        return list(cursor.fetchall())


def from_rows(answers: QuerySet[Any]) -> Raw:
    # As text, so that only the few distinct values are parsed and graded.
    answers = answers.annotate(text=Cast("value", TextField()))
    rows = fetch(answers, "participant", "item", "seconds", "copied", "left_tab", "text")
    *cells, texts = np.array(rows, dtype=object).reshape(-1, 6).T
    types = {"person": int, "item": int, "seconds": float, "copied": bool, "left_tab": bool}
    columns = {name: each.astype(types[name]) for name, each in zip(types, cells, strict=True)}
    columns["value"], values = pd.factorize(texts)
    return Raw(columns, list(values))


def from_sheets(study: Study, people: QuerySet[Participant]) -> Raw:
    """All that these people have answered, by person and item. It renews their sheets."""
    wanted = ("pk", "position", "sheet__position", "sheet__answers", "sheet__values")
    found = sorted(fetch(people, *wanted))
    packed = {pk: (answers, values) for pk, _, _, answers, values in found}
    # Positions are read before answers, so a sheet never has fewer than its position says.
    if due := {pk: now for pk, now, then, _, _ in found if now != then}:
        # By id, since a join through the sheets is at the mercy of PostgreSQL's row estimates.
        size = sum(
            Answer.objects.filter(participant__in=b).count() for b in in_batches(list(due), 1)
        )
        for batch in in_batches(list(due), size / len(due)):
            packed |= (new := pack(Answer.objects.all(), batch))
            if size >= WORTH_KEEPING:
                _keep(study, new, due)
    return _unpack(packed)


def in_batches(people: Sequence[int], answers_each: float) -> Iterator[Sequence[int]]:
    size = int(np.clip(ANSWERS_AT_ONCE / max(answers_each, 1), 1, 900))
    return (people[start : start + size] for start in range(0, len(people), size))


def pack(answers: QuerySet[Any], people: Sequence[int]) -> dict[int, Packed]:
    """For people in order of their ids."""
    columns, values = from_rows(
        answers.filter(participant__in=people).order_by("participant_id", "item_id")
    )
    table = np.empty(len(columns["person"]), LAYOUT)
    for name in LAYOUT.names or ():
        table[name] = columns[name]
    starts, packed = np.searchsorted(columns["person"], people), {}
    for person, (start, end) in zip(people, pairwise([*starts, len(table)]), strict=True):
        own = table[start:end]
        used, own["value"] = np.unique(own["value"], return_inverse=True)
        packed[person] = own.tobytes(), "".join(f"{values[at]}\n" for at in used)
    return packed


def _unpack(packed: dict[int, Packed]) -> Raw:
    table = np.frombuffer(b"".join(answers for answers, _ in packed.values()), LAYOUT)
    columns = {name: table[name] for name in LAYOUT.names or ()}
    sizes = [len(answers) // LAYOUT.itemsize for answers, _ in packed.values()]
    # Most people give the same few values, so each such list is split once.
    which_list, lists = pd.factorize(np.array([values for _, values in packed.values()], object))
    which, values = pd.factorize(np.array("".join(lists).split("\n")[:-1], object))
    firsts = np.cumsum([0, *(text.count("\n") for text in lists)])[which_list]
    columns["value"] = which[columns["value"] + firsts.repeat(sizes)]
    return Raw({"person": np.array(list(packed), dtype=int).repeat(sizes)} | columns, list(values))


@transaction.atomic
def _keep(study: Study, packed: dict[int, Packed], positions: dict[int, int]) -> None:
    # People are deleted under this lock, so nobody's answers can come back after they have gone.
    Study.objects.select_for_update(no_key=True).filter(pk=study.pk).values("pk").first()
    present = Participant.objects.filter(pk__in=list(packed)).values_list("pk", flat=True)
    Sheet.objects.bulk_create(
        [
            Sheet(
                participant_id=pk,
                position=positions[pk],
                answers=packed[pk][0],
                values=packed[pk][1],
            )
            for pk in present
        ],
        update_conflicts=True,
        unique_fields=["participant"],
        update_fields=["position", "answers", "values"],
    )
