"""Label Studio's JSON: a list of tasks, each with its annotations."""

from collections import Counter
from typing import Any

import pandas as pd
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from scalewright.errors import InputError
from scalewright.formats.exports.choosing import Chooser
from scalewright.formats.exports.export import Export, several
from scalewright.formats.files import first_fault
from scalewright.formats.tables import as_text

_ANSWERS = ("choices", "rating", "number", "selected")


class _Result(BaseModel):
    from_name: str = ""
    value: dict[str, Any] = {}

    @property
    def answer(self) -> str | None:
        """A choice about the whole task. One about a span or a region has more in its value."""
        if len(self.value) != 1 or next(iter(self.value)) not in _ANSWERS:
            return None
        (given,) = self.value.values()
        return several(list(map(as_text, given))) if isinstance(given, list) else as_text(given)


class _Annotation(BaseModel):
    completed_by: Any = None
    result: list[_Result] | None = None
    was_cancelled: bool | None = None
    ground_truth: bool | None = None
    last_action: str | None = None
    created_at: str | None = None

    @property
    def author(self) -> str:
        who = self.completed_by
        return as_text(who.get("id", who.get("email")) if isinstance(who, dict) else who)

    @property
    def why_left_out(self) -> str:
        if self.was_cancelled:
            return "cancelled annotation"
        if self.last_action == "rejected":
            return "rejected annotation"
        return "ground-truth annotation" if self.ground_truth else ""


class _Task(BaseModel):
    id: int | str
    data: dict[str, Any]
    annotations: list[_Annotation] = Field(
        [], validation_alias=AliasChoices("annotations", "completions")
    )


def read_tasks(name: str, content: list[Any], chooser: Chooser) -> Export:
    left_out: Counter[str] = Counter()
    shown, found = [], []
    for at, record in enumerate(content):
        task = _task(name, at, record)
        shown.append({"id": str(task.id)} | {f"data.{f}": as_text(v) for f, v in task.data.items()})
        left_out.update(each.why_left_out for each in task.annotations if each.why_left_out)
        found += [
            (at, each.author, result.from_name, answer, f"{name}, task {task.id}", each.created_at)
            for each in task.annotations
            for result in (() if each.why_left_out else each.result or ())
            if (answer := result.answer) is not None
        ]
    if not found:
        raise InputError(
            f"{name} has no submitted choices or ratings. Spans, regions and free text cannot "
            "be marked right or wrong."
        )
    columns = ["task", "respondent", "question", "answer", "place", "time"]
    rows = pd.DataFrame(found, columns=columns, dtype=object)
    question = chooser.question({str(q): own["answer"] for q, own in rows.groupby("question")})
    rows = rows[rows["question"] == question]
    items = chooser.items(pd.DataFrame(shown, dtype=object).fillna(""), "id").to_numpy()
    rows = rows.assign(item=items[rows["task"].to_numpy(int)])
    return Export("Label Studio tasks", rows, False, left_out)


def _task(name: str, at: int, record: object) -> _Task:
    try:
        return _Task.model_validate(record)
    except ValidationError as error:
        raise InputError(
            f"{name} is a JSON list, but entry {at + 1} is not a Label Studio task: "
            f"{first_fault(error)}. Export as JSON, not JSON-MIN. Other JSON needs an object on "
            "each line."
        ) from error
