"""A study's items, people and answers as tables, graded against one version of its key."""

import hashlib
import json
import pickle
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import QuerySet
from numpy.typing import NDArray

from annotations.analysis import sheets
from annotations.analysis.standing import FACTS, standing
from annotations.models import Answer, Participant, Study
from annotations.models.items import current_key
from annotations.models.participants import pseudonym
from scalewright.evaluation import Votes, count_votes
from scalewright.evaluation.open_votes import OpenVotes
from scalewright.irt.responses import Responses
from scalewright.tasks.answers import Answers
from scalewright.tasks.items import Role
from scalewright.tasks.key import Key

FEW_ITEMS = 0.05  # under this share, their own rows are quicker to read than everyone's sheets

_PERSON = (
    *("source", "state", "withdrew_from", "detail", "decision", "reason"),
    *("needs_place", "holds_place", "position", "screening_end", "seconds", "writing_check"),
)
_IDENTITY = ("external_id", "user__username", "country", "approval_rate", "code")


def _table(rows: QuerySet[Any], *columns: str) -> pd.DataFrame:
    return _by_id(sheets.fetch(rows, "pk", *columns), columns)


def _by_id(rows: list[Any], columns: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["pk", *columns], dtype=object)
    return table.set_index(table.pop("pk").astype(int))


class Tally:
    def __init__(
        self, study: Study, key: Key | None = None, only_items: Sequence[int] | None = None
    ) -> None:
        """`only_items` spares a page that shows a few items from reading every answer."""
        self.study, self.only_items = study, only_items
        self.key = key or current_key(study)
        # Before any answers, so that those are never older than the fingerprint.
        self._roll = sheets.fetch(study.annotators.order_by("pk"), "pk", *_PERSON)
        self._everything: sheets.Raw | None = None
        # Answers that are not from a list join the labels as they are met.
        self._labels = (
            {} if self.key.form else {name: at for at, name in enumerate(self.key.labels)}
        )

    @cached_property
    def fingerprint(self) -> str:
        """Of all that is read here. An answer never changes, and moves its person's `position`."""
        settings = [field.value_from_object(self.study) for field in Study._meta.concrete_fields]
        items = self.items.reset_index().to_numpy().tolist()
        read = settings, self.key, self.only_items, items, self._roll
        return hashlib.sha256(pickle.dumps(read)).hexdigest()

    def read_all(self) -> sheets.Raw:
        """Call this first if every answer will be wanted. It spares `people` a query for checks."""
        self._everything = self._everything or sheets.from_sheets(self.study, self.study.annotators)
        return self._everything

    @property
    def has_votes(self) -> bool:
        return bool(self.key.labels or self.key.form)

    def given(self, answers: pd.DataFrame) -> NDArray[Any]:
        """What each of these answers was, or None if only right or wrong is known."""
        labels = np.array([*self._labels, None], dtype=object)
        return np.asarray(labels[answers["label"].to_numpy()])

    @cached_property
    def items(self) -> pd.DataFrame:
        """By item id. `gold` is blank if there is none. `counts` marks test items in use."""
        items = _table(self.study.items.all(), "name", "role", "excluded")
        items["gold"] = [self.key.gold.get(name, "") for name in items["name"]]
        items["counts"] = (items["role"] == Role.TEST) & (items["excluded"] == "")
        return items

    @cached_property
    def test_items(self) -> pd.DataFrame:
        return self.items[self.items["counts"]]

    @cached_property
    def people(self) -> pd.DataFrame:
        """By participant id. `left_out` is the reason, and is blank for those who count."""
        people = _by_id(self._roll, _PERSON)
        checks = self._checks()
        wrong = (checks["right"] == 0).groupby(checks["person"])
        people["checks"] = wrong.size().reindex(people.index, fill_value=0)
        people["failed_checks"] = wrong.sum().reindex(people.index, fill_value=0)
        judge = cache(partial(standing, self.study))  # most people are alike in these
        verdicts = list(map(judge, people[FACTS].itertuples(index=False)))
        people[["left_out", "why"]] = np.array(verdicts, dtype=object).reshape(-1, 2)
        people["name"] = pd.Series(map(pseudonym, people.index), people.index, dtype=object)
        return people

    @cached_property
    def identities(self) -> pd.DataFrame:
        """By participant: what could tell who they are, which is never exported unasked."""
        names = {"user__username": "account", "code": "completion_code"}
        return _table(self.study.annotators, *_IDENTITY).rename(columns=names)

    def _checks(self) -> pd.DataFrame:
        in_use = (self.items["role"] == Role.CHECK) & (self.items["excluded"] == "")
        if self._everything:
            return self._graded(self._everything, self.items.index[in_use])
        return self._rows(item__in=self.study.items.in_use(Role.CHECK))

    @cached_property
    def counted_people(self) -> pd.DataFrame:
        return self.people[self.people["left_out"] == ""]

    @property
    def unread_writers(self) -> pd.Index:
        """Those whose sentences wait for a researcher."""
        people = self.counted_people
        return people.index[(people["writing_check"] == "unsure") & (people["decision"] == "")]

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
        for batch in sheets.in_batches(list(people), stored / max(len(self.people), 1)):
            theirs = Participant.objects.filter(pk__in=batch)
            yield self._graded(sheets.from_sheets(self.study, theirs), self.items.index)

    @cached_property
    def answers(self) -> pd.DataFrame:
        """Everyone's answers to the test items in use."""
        return self._tests(self._raw, self.people.index)

    @cached_property
    def counted(self) -> pd.DataFrame:
        return self._tests(self._raw, self.counted_people.index)

    @cached_property
    def by_person(self) -> pd.DataFrame:
        """What each participant's answers to the test items come to."""
        groups = self.answers.groupby("person")
        table = groups[["copied", "left_tab"]].sum()
        table = table.assign(answers=groups.size(), timed=groups["seconds"].count())
        return table.reindex(self.people.index, fill_value=0).assign(
            accuracy=groups["right"].mean(), median_seconds=groups["seconds"].median()
        )

    def _tests(self, raw: sheets.Raw, people: pd.Index) -> pd.DataFrame:
        items = self.test_items.index
        if self.only_items is not None:
            items = items.intersection(list(self.only_items))
        return self._graded(raw, items, people)

    @cached_property
    def _raw(self) -> sheets.Raw:
        if self.only_items is not None and len(self.only_items) < FEW_ITEMS * len(self.items):
            return sheets.from_rows(Answer.objects.filter(item__in=self.only_items or [0]))
        return self.read_all()

    def answers_of(self, person: int) -> pd.DataFrame:
        """Of every role, in the order given."""
        return self._rows("pk", participant=person)

    def answers_to(self, item: int) -> pd.DataFrame:
        """Everyone's, whatever the item's role."""
        return self._rows(item=item)

    def _rows(self, *order: str, **which: Any) -> pd.DataFrame:
        raw = sheets.from_rows(Answer.objects.filter(**which).order_by(*order))
        return self._graded(raw, self.items.index)  # one may have been added meanwhile

    def _graded(
        self, raw: sheets.Raw, items: pd.Index, people: pd.Index | None = None
    ) -> pd.DataFrame:
        """`label` numbers what was given, or is −1. `right` is 1, 0 or, with no gold, NaN."""
        wanted = np.isin(raw.columns["item"], items)
        if people is not None:
            wanted &= np.isin(raw.columns["person"], people)
        table = {name: column[wanted] for name, column in raw.columns.items()}
        which, used = pd.factorize(table.pop("value"))
        values = [json.loads(raw.values[at]) for at in used.tolist()]
        which_gold, golds = self._golds
        rows = which_gold[self.items.index.get_indexer(table["item"])]
        which_pair, pairs = pd.factorize(which * len(golds) + rows)
        marks = [self._mark(values[p // len(golds)], golds[p % len(golds)]) for p in pairs.tolist()]
        table["label"] = np.array(list(map(self._number, values)), dtype=int)[which]
        table["right"] = np.array(marks, dtype=float)[which_pair]
        return pd.DataFrame(table, copy=False)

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
        labelled = where(self.counted, self.counted["label"] >= 0)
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
        graded, items = where(answers, answers["right"].notna()), self.test_items
        # With no key at all, only answers that were graded elsewhere can be used.
        items = items[items["gold"] != "" if self.key.gold else items.index.isin(graded["item"])]
        return where(graded, np.isin(graded["item"], items.index)), items


def where(answers: pd.DataFrame, wanted: Any) -> pd.DataFrame:
    """It spares the copy when all are wanted, as they mostly are."""
    return answers if wanted.all() else answers[wanted]


def cells(answers: pd.DataFrame, items: pd.DataFrame) -> tuple[pd.Index, pd.Index, Any, Any]:
    """The people, the items' names, and each answer's position among them."""
    rows, people = pd.factorize(answers["person"], sort=True)
    columns = items.index.get_indexer(pd.Index(answers["item"]))
    return pd.Index(people), pd.Index(items["name"]), rows, columns
