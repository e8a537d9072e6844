"""A study's items, people and answers as tables, graded against one version of its key."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from numpy.typing import NDArray

from annotations.analysis.standing import standing
from annotations.models import Answer, Study
from annotations.models.items import current_key
from annotations.models.participants import pseudonym
from scalewright.evaluation import Votes, count_votes
from scalewright.evaluation.open_votes import OpenVotes
from scalewright.irt.responses import Responses
from scalewright.tasks.answers import Answers
from scalewright.tasks.items import Role
from scalewright.tasks.key import Key

ANSWERS_AT_ONCE = 50_000

_PERSON = (
    *("source", "external_id", "user__username", "country", "approval_rate", "code"),
    *("state", "withdrew_from", "detail", "decision", "reason", "needs_place", "holds_place"),
    *("position", "screening_end", "seconds", "writing_check"),
)


def _table(rows: QuerySet[Any], *columns: str) -> pd.DataFrame:
    """Fetch plain values. The ORM's conversion of each cell would triple the time."""
    with connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*columns).query.sql_with_params())
        return pd.DataFrame(cursor.fetchall(), columns=list(columns), dtype=object)


class Tally:
    def __init__(
        self, study: Study, key: Key | None = None, only_items: Sequence[int] | None = None
    ) -> None:
        """`only_items` spares a page that shows a few items from reading every answer."""
        self.study, self.only_items = study, only_items
        self.key = key or current_key(study)
        # Answers that are not from a list join the labels as they are met.
        self._labels = (
            {} if self.key.form else {name: at for at, name in enumerate(self.key.labels)}
        )

    @property
    def has_votes(self) -> bool:
        return bool(self.key.labels or self.key.form)

    def given(self, answers: pd.DataFrame) -> NDArray[Any]:
        """What each of these answers was, or None if only right or wrong is known."""
        return np.array([*self._labels, None], dtype=object)[answers["label"].to_numpy()]

    @cached_property
    def items(self) -> pd.DataFrame:
        """By item id. `gold` is blank if there is none. `counts` marks test items in use."""
        items = _table(self.study.items.all(), "pk", "name", "role", "excluded")
        items["gold"] = [self.key.gold.get(name, "") for name in items["name"]]
        items["counts"] = (items["role"] == Role.TEST) & (items["excluded"] == "")
        return items.set_index(items.pop("pk").astype(int))

    @cached_property
    def test_items(self) -> pd.DataFrame:
        return self.items[self.items["counts"]]

    @cached_property
    def people(self) -> pd.DataFrame:
        """By participant id. `left_out` is the reason, and is blank for those who count."""
        people = _table(self.study.annotators.order_by("pk"), "pk", *_PERSON)
        people = people.set_index(people.pop("pk").astype(int))
        checks = self._graded(item__in=self.study.items.in_use(Role.CHECK))
        wrong = (checks["right"] == 0).groupby(checks["person"])
        people["checks"] = wrong.size().reindex(people.index, fill_value=0)
        people["failed_checks"] = wrong.sum().reindex(people.index, fill_value=0)
        verdicts = [standing(self.study, person) for person in people.itertuples()]
        people[["left_out", "why"]] = np.array(verdicts, dtype=object).reshape(-1, 2)
        people["name"] = pd.Series(map(pseudonym, people.index), people.index, dtype=object)
        return people

    @cached_property
    def counted_people(self) -> pd.DataFrame:
        return self.people[self.people["left_out"] == ""]

    @property
    def unread_writers(self) -> pd.Index:
        """Those whose sentences wait for a researcher."""
        return self.counted_people.query("writing_check == 'unsure' and decision == ''").index

    def left_out(self) -> dict[str, list[str]]:
        """Each reason, and the pseudonyms of those left out for it."""
        out = self.people[self.people["left_out"] != ""]
        return {str(reason): list(group["name"]) for reason, group in out.groupby("left_out")}

    def items_left_out(self, used: Iterable[str]) -> dict[str, list[str]]:
        """Each reason, and the names of the items that are not among those `used` for it."""
        out = self.items[(self.items["role"] != Role.SPARE) & ~self.items["name"].isin(used)]
        reasons = np.select(
            [out["role"] != Role.TEST, out["excluded"] != ""],
            [out["role"] + " item", "excluded: " + out["excluded"]],
            "no gold label",
        )
        return {str(reason): list(group["name"]) for reason, group in out.groupby(reasons)}

    def batches(self, people: pd.Index) -> Iterator[pd.DataFrame]:
        """These people's graded answers, a few people at a time."""
        stored = Answer.objects.filter(participant__in=self.study.annotators).count()
        size = int(np.clip(ANSWERS_AT_ONCE * len(self.people) // max(stored, 1), 1, 900))
        for start in range(0, len(people), size):
            yield self._graded(participant__in=list(people[start : start + size]))

    @cached_property
    def answers(self) -> pd.DataFrame:
        """Everyone's answers to the test items in use."""
        if self.only_items is not None or self.people.empty:
            answers = self._graded(item__in=self.only_items or [0])
        else:
            answers = pd.concat(self.batches(self.people.index), ignore_index=True)
        wanted = answers["item"].isin(self.test_items.index) & answers["person"].isin(
            self.people.index
        )
        return answers[wanted]

    def answers_of(self, person: int) -> pd.DataFrame:
        """Of every role, in the order given."""
        return self._graded("pk", participant=person)

    def answers_to(self, item: int) -> pd.DataFrame:
        """Those that count, whatever the item's role."""
        answers = self._graded(item=item)
        return answers[answers["person"].isin(self.counted_people.index)]

    @cached_property
    def counted(self) -> pd.DataFrame:
        return self.answers[self.answers["person"].isin(self.counted_people.index)]

    def _graded(self, *order: str, **where: Any) -> pd.DataFrame:
        """`label` numbers what was given, or is −1. `right` is 1, 0 or, with no gold, NaN."""
        # As text, so that only the few distinct values are parsed and graded.
        stored = Answer.objects.filter(**where).annotate(text=Cast("value", TextField()))
        stored = stored.order_by(*order)
        columns = {"participant": int, "item": int, "seconds": float}
        table = _table(stored, *columns, "copied", "left_tab", "text")
        table = table.astype(columns | {"copied": bool, "left_tab": bool})
        table = table[table["item"].isin(self.items.index)]  # one may have been added meanwhile
        which, texts = pd.factorize(table.pop("text"))
        values = [json.loads(text) for text in texts]
        which_gold, golds = self._golds
        rows = which_gold[self.items.index.get_indexer(pd.Index(table["item"]))]
        which_pair, pairs = pd.factorize(which * len(golds) + rows)
        marks = [self._mark(values[p // len(golds)], golds[p % len(golds)]) for p in pairs.tolist()]
        return table.rename(columns={"participant": "person"}).assign(
            label=np.array(list(map(self._number, values)), dtype=int)[which],
            right=np.array(marks, dtype=float)[which_pair],
        )

    def _number(self, value: str | bool) -> int:
        if isinstance(value, bool):
            return -1
        if self.key.form:
            self._labels.setdefault(value, len(self._labels))
        return self._labels.get(value, -1)

    @cached_property
    def _golds(self) -> tuple[Any, Sequence[str]]:
        which, golds = pd.factorize(self.items["gold"])
        return which, list(golds)

    def _mark(self, value: str | bool, gold: str) -> float:
        if isinstance(value, bool):  # graded elsewhere
            return value
        return self.study.item_kind.is_right(value, gold) if gold else np.nan

    @cached_property
    def votes(self) -> Votes:
        labelled = self.counted[self.counted["label"] >= 0]
        if self.key.form:
            names = self.items["name"].loc[labelled["item"]]
            return OpenVotes(names, self.given(labelled), self.key.form)
        return count_votes(
            Answers(
                *cells(labelled, self.test_items), labelled["label"].to_numpy(), self.key.labels
            )
        )

    def responses(self, answers: pd.DataFrame) -> Responses:
        """Right and wrong, for the items that can be graded."""
        graded, items = self.gradable(answers)
        people, names, rows, columns = cells(graded, items)
        return Responses.from_cells(rows, columns, graded["right"].to_numpy() == 1, people, names)

    def gradable(self, answers: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Those of `answers` that are right or wrong, and the test items on which one can be."""
        graded, items = answers[answers["right"].notna()], self.test_items
        # With no key at all, only answers that were graded elsewhere can be used.
        items = items[items["gold"] != "" if self.key.gold else items.index.isin(graded["item"])]
        return graded[graded["item"].isin(items.index)], items


def cells(answers: pd.DataFrame, items: pd.DataFrame) -> tuple[pd.Index, pd.Index, Any, Any]:
    """The people, the items' names, and each answer's position among them."""
    rows, people = pd.factorize(answers["person"], sort=True)
    columns = items.index.get_indexer(pd.Index(answers["item"]))
    return pd.Index(people), pd.Index(items["name"]), rows, columns
