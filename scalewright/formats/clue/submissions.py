"""Read and write the files that CLUE's leaderboard takes."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AliasChoices, ConfigDict, Field, TypeAdapter

from scalewright.errors import InputError, some_of
from scalewright.formats.clue.records import (
    Code,
    Index,
    Mentions,
    Record,
    distinct_ids,
    entities_in,
    faults_at,
    label_in,
)
from scalewright.formats.clue.tasks import BLANK, Example, Task, task_named
from scalewright.formats.files import Source, decode, name_of, read_bytes
from scalewright.formats.tables import json_records, parse_json, table_in


class _Label(Record):
    label: Code

    def answer(self, task: Task) -> Any:
        return label_in(task, self.label)


class _Option(Record):
    index: Annotated[Index, Field(lt=26, validation_alias=AliasChoices("label", "answer"))]

    def answer(self, task: Task) -> Any:
        return self.index if task.name == "chid" else str(self.index)


class _Mentions(Record):
    text: str | None = None
    label: Mentions

    def answer(self, task: Task) -> Any:
        return entities_in(task, self.label, self.text)


_LINES: dict[str, Any] = {"c3": _Option, "chid": _Option, "cluener": _Mentions}


def read_submission(task: str, source: Source) -> dict[str, Any]:
    """Answers by id, spelled as an `Example`'s gold is. CMRC2018's is one text.

    CHID's keys are blanks, or in FewCLUE's layout lines' ids, and each has one index.
    """
    about, name = task_named(task), name_of(source)
    data = read_bytes(source)
    if not (text := decode(name, data).strip()):
        raise InputError(f"{name} is empty.")
    if about.name == "cmrc2018":
        return _by_key(name, parse_json(text, name), str)
    if about.name == "chid" and not text.startswith("{"):  # the first contest's CSV
        table = table_in(name, data)
        rows = (table.under(["", ""]) if BLANK.match(table.header[0]) else table).cells
        return _by_key(name, {row[0]: row[-1] for row in rows}, Index)
    if about.name == "chid" and re.match(r'\{\s*"#idiom', text):
        return _by_key(name, parse_json(text, name), Index)
    ids, answers = [], []
    for number, fields in json_records(name, decode(name, data)):
        with faults_at(f"{name}, line {number}"):
            record = _LINES.get(about.name, _Label).model_validate(fields)
            answers.append(record.answer(about))
            ids.append(record.id)
    return dict(zip(distinct_ids(ids), answers, strict=True))


def _by_key(name: str, document: object, value: Any) -> dict[str, Any]:
    layout = TypeAdapter(dict[str, value], config=ConfigDict(coerce_numbers_to_str=True))
    with faults_at(name):
        return layout.validate_python(document)


def submission_keys(example: Example) -> list[str]:
    """FewCLUE's blanks have no number, so their line's id stands for them."""
    blanks = example.content.get("blanks", ["#idiom#"])
    return [example.id if blank == "#idiom#" else blank for blank in blanks]


def answers_to(examples: Sequence[Example], submission: Mapping[str, Any]) -> list[Any]:
    """Each example's answer, or None. CHID's is a list, with None for a blank left out."""
    keys = [submission_keys(example) for example in examples]
    known = {key for mine in keys for key in mine}
    if unknown := [key for key in submission if key not in known]:
        raise InputError(
            f"There are answers to {some_of(unknown)}, but the questions are "
            f"{some_of((key for mine in keys for key in mine), 3)}. Each needs one answer at most."
        )
    return [
        list(map(submission.get, mine)) if "blanks" in example.content else submission.get(*mine)
        for example, mine in zip(examples, keys, strict=True)
    ]


def submission_text(task: str, examples: Sequence[Example], answers: Sequence[Any]) -> str:
    """`answers` are as `answers_to` gives them, with none left out."""
    pairs = list(zip(examples, answers, strict=True))
    records: list[dict[str, Any]]
    match task_named(task).name:
        case "cmrc2018":
            records = [{example.id: answer for example, answer in pairs}]
        case "chid" if examples[0].content["blanks"] == ["#idiom#"]:
            records = [
                {"id": _as_in_file(example.id), "answer": answer[0]} for example, answer in pairs
            ]
        case "chid":
            filled = [zip(submission_keys(e), answer, strict=True) for e, answer in pairs]
            records = [{blank: index for line in filled for blank, index in line}]
        case "cluener":
            records = [
                {"id": _as_in_file(e.id), **e.content, "label": _mentions(e.content["text"], found)}
                for e, found in pairs
            ]
        case _:
            records = [{"id": example.id, "label": answer} for example, answer in pairs]
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _as_in_file(id: str) -> int | str:
    return int(id) if re.fullmatch("0|[1-9][0-9]{0,14}", id) else id


def _mentions(text: str, entities: list[list[Any]]) -> Mentions:
    found: Mentions = {}
    for start, end, kind in entities:
        found.setdefault(kind, {}).setdefault(text[start:end], []).append((start, end - 1))
    return found
