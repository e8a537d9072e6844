"""Answers that are not one label from a list. Each is a text that can be graded without its item.

Offsets count code points from 0, and an end is the first offset after its span.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, Literal, NamedTuple, TypeAlias

from scalewright.errors import InputError, some_of
from scalewright.tasks.cmrc import normalised

FormName: TypeAlias = Literal["excerpt", "letters", "entities"]
Speller: TypeAlias = Callable[[str], str | None]  # gives a label as the study spells it


class Span(NamedTuple):
    start: int
    end: int
    type: str = ""
    text: str = ""


def json_list(text: str) -> list[Any] | None:
    try:
        found = json.loads(text) if text.lstrip().startswith("[") else None
    except (ValueError, RecursionError):
        return None
    return found


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def is_span(start: object, end: object) -> bool:
    return type(start) is int and type(end) is int and 0 <= start < end


class Form(ABC):
    name: FormName
    hint: str  # how to write one in a file

    @abstractmethod
    def read(self, text: str, label: Speller) -> str:
        """Spell an answer from a file as it is stored, or say what is wrong with it."""

    @abstractmethod
    def essence(self, answer: str) -> Hashable:
        """What two answers share if they are the same."""

    @abstractmethod
    def parts(self, answer: str) -> set[Any]:
        """What two answers can agree on in part."""

    def is_right(self, answer: str, gold: str) -> bool:
        return self.essence(answer) == self.essence(gold)

    def spans(self, answer: str) -> list[Span]:
        return []

    def written(self, answer: str) -> str:
        """For an export, or to serve as a gold label."""
        return answer

    def shown(self, answer: str) -> str:
        return answer


class Excerpt(Form):
    """A part of a passage: its text, or `[start, end, text]`. A gold one may list several texts."""

    name = "excerpt"
    hint = "the answer's text"

    def read(self, text: str, label: Speller) -> str:
        return text

    def spans(self, answer: str) -> list[Span]:
        match json_list(answer):
            case [int(start), int(end), str(text)]:
                return [Span(start, end, text=text)]
        return []

    def written(self, answer: str) -> str:
        return next((span.text for span in self.spans(answer)), answer)

    def references(self, gold: str) -> list[str]:
        listed = json_list(gold)
        return (
            listed if listed and all(isinstance(t, str) for t in listed) else [self.written(gold)]
        )

    def essence(self, answer: str) -> str:
        return normalised(self.written(answer))

    def is_right(self, answer: str, gold: str) -> bool:
        """CMRC2018's exact match, which passes over letter case and most punctuation."""
        return self.essence(answer) in map(normalised, self.references(gold))

    def parts(self, answer: str) -> set[Any]:
        """Each Chinese character, and each other word."""
        return set(re.findall(r"[\u4e00-\u9fa5]|[^\W\u4e00-\u9fa5]+", self.essence(answer)))

    def shown(self, answer: str) -> str:
        return " / ".join(self.references(answer))


class Letters(Form):
    """An option for each blank in turn: `C A J`."""

    name = "letters"
    hint = "an option's letter for each blank, as in C A J"

    def read(self, text: str, label: Speller) -> str:
        letters = re.sub(r"""[\s,;|"'\[\]]""", "", text).upper()
        if not re.fullmatch("[A-Z]{1,26}", letters):
            raise InputError(f"{some_of([text])} is not {self.hint}")
        return " ".join(letters)

    def essence(self, answer: str) -> str:
        return answer

    def parts(self, answer: str) -> set[Any]:
        return set(enumerate(answer.split()))


class Entities(Form):
    """A JSON list of `[start, end, type]`, each perhaps with its text. It may be empty."""

    name = "entities"
    hint = 'a JSON list such as [[0, 3, "name"]], with a start, an end and a type for each entity'

    def read(self, text: str, label: Speller) -> str:
        if (listed := json_list(text)) is None:
            raise InputError(f"{some_of([text])} is not {self.hint}")
        spans = {}
        for entry in listed:
            span = self._span(entry)
            if (spelt := label(span.type)) is None:
                raise InputError(f"{some_of([span.type])} is not one of the types of entity")
            spans[span.start, span.end, spelt] = span._replace(type=spelt)
        return self.of(list(spans.values()))

    def _span(self, entry: object) -> Span:
        """Objects are as Label Studio, Prodigy and doccano write them."""
        if isinstance(entry, dict):
            names = (
                "start",
                "start_offset",
                "end",
                "end_offset",
                "type",
                "label",
                "labels",
                "text",
            )
            entry = [entry[name] for name in names if name in entry]
        match entry:
            case [int(start), int(end), str(kind) | [str(kind)], *rest] if is_span(start, end):
                return Span(start, end, kind, *map(str, rest[:1]))
        raise InputError(f"{some_of([as_json(entry)])} is not a start, a later end and a type")

    def of(self, spans: list[Span]) -> str:
        return as_json([span if span.text else span[:3] for span in sorted(spans)])

    def spans(self, answer: str) -> list[Span]:
        return [Span(*entry) for entry in json_list(answer) or ()]

    def essence(self, answer: str) -> Hashable:
        return frozenset(self.parts(answer))

    def parts(self, answer: str) -> set[Any]:
        return {span[:3] for span in self.spans(answer)}

    def shown(self, answer: str) -> str:
        each = [f"{s.text or f'{s.start}–{s.end}'} ({s.type})" for s in self.spans(answer)]
        return ", ".join(each) or "no entities"


EXCERPT, LETTERS, ENTITIES = Excerpt(), Letters(), Entities()
FORMS = {form.name: form for form in (EXCERPT, LETTERS, ENTITIES)}
