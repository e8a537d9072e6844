"""Read a CLUE task's training, dev or test file."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, TypeAdapter

from scalewright.errors import InputError, count, some_of
from scalewright.formats.clue.records import RECORDS, distinct_ids, faults_at
from scalewright.formats.clue.submissions import read_submission, submission_keys
from scalewright.formats.clue.tasks import Example, task_named
from scalewright.formats.files import Source, decode, name_of, read_bytes
from scalewright.formats.tables import json_records, parse_json

Found = Iterator[tuple[str, dict[str, Any]]]  # each record with its place


def read_examples(task: str, source: Source, answers: Source | None = None) -> list[Example]:
    """`answers` is the file in which CHID keeps its gold answers."""
    about, name = task_named(task), name_of(source)
    if answers is not None and about.name != "chid":
        raise InputError("Only CHID has a separate file of answers.")
    text = decode(name, read_bytes(source))
    if not text.strip():
        raise InputError(f"{name} is empty.")
    ids, found = [], []
    for place, fields in _LAYOUTS.get(about.name, _lines)(name, text):
        with faults_at(place):
            record = RECORDS[about.name].model_validate(fields)
            found.append((place, record.parts(about)))
            ids.append(record.id)
    if not found:
        raise InputError(f"{name} has no questions.")
    named = zip(distinct_ids(ids), found, strict=True)
    examples = [Example(place, id, **parts) for id, (place, parts) in named]
    return list(_with_idioms(examples, answers)) if about.name == "chid" else examples


def _lines(name: str, text: str) -> Found:
    for number, record in json_records(name, text):
        yield f"{name}, line {number}", record


def _c3(name: str, text: str) -> Found:
    document = parse_json(text, name)
    with faults_at(name):
        entries = TypeAdapter(list[list[Any]]).validate_python(document)
        layout = TypeAdapter(list[tuple[list[str], list[dict[str, Any]]]])
        passages = layout.validate_python([entry[:2] for entry in entries])
    for number, (lines, questions) in enumerate(passages, start=1):
        for nth, question in enumerate(questions, start=1):
            yield f"{name}, passage {number}, question {nth}", question | {"passage": lines}


class _Paragraph(BaseModel):
    context: str = Field(validation_alias=AliasChoices("context", "context_text"))
    qas: list[dict[str, Any]]


class _Article(BaseModel):
    paragraphs: list[_Paragraph]


class _Squad(BaseModel):
    data: list[_Article]


def _cmrc(name: str, text: str) -> Found:
    document = parse_json(text, name)
    if isinstance(document, list):
        document = {"data": [{"paragraphs": document}]}
    with faults_at(name):
        articles = _Squad.model_validate(document).data
    for number, each in enumerate((p for a in articles for p in a.paragraphs), start=1):
        for nth, query in enumerate(each.qas, start=1):
            yield f"{name}, passage {number}, question {nth}", query | {"passage": each.context}


_LAYOUTS = {"c3": _c3, "cmrc2018": _cmrc}


def _with_idioms(examples: list[Example], answers: Source | None) -> Iterator[Example]:
    known = None if answers is None else read_submission("chid", answers)
    places: dict[str, str] = {}
    for example in examples:
        gold, keys = example.gold, submission_keys(example)
        with faults_at(example.place):
            for key in keys:
                if places.setdefault(key, example.place) != example.place:
                    raise InputError(f"the blank {key} is also in {places[key]}")
            if known is not None:
                if missing := [key for key in keys if key not in known]:
                    raise InputError(f"the file of answers has none for {some_of(missing)}")
                gold = [known[key] for key in keys]
            most = len(example.content["candidates"])
            if gold and (len(gold) != len(keys) or max(gold) >= most):
                raise InputError(f"it needs {count(len(keys), 'answer')} from 0 to {most - 1}")
        yield replace(example, gold=gold)
