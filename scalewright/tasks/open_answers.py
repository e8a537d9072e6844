"""Answers that are not one label from a list. Each is a text that can be graded without its item.

Offsets count code points from 0, and an end is the first offset after its span.
"""

import ast
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, Literal, NamedTuple

from scalewright.errors import InputError, some_of
from scalewright.tasks.cmrc import normalised

type FormName = Literal["excerpt", "letters", "entities"]
type Speller = Callable[[str], str | None]  # gives a label as the study spells it

MAX_DEPTH = 100


class Span(NamedTuple):
    start: int
    end: int
    type: str = ""
    text: str = ""


def is_too_deep(value: object, text: str) -> bool:
    """Whether a value, read from this JSON, nests past the limit."""
    level = [value] if text.count("[") + text.count("{") > MAX_DEPTH else []
    for _ in range(MAX_DEPTH + 1):
        if not (nests := [v for v in level if isinstance(v, list | dict)]):
            return False
        level = [v for nest in nests for v in (nest.values() if isinstance(nest, dict) else nest)]
    return True


def json_list(text: str) -> list[Any] | None:
    """A list in JSON, or just as Python prints it, which is how pandas saves one."""
    if not (text := text.strip()).startswith("["):
        return None
    try:
        try:
            found = json.loads(text)
        except ValueError:
            # NumPy prints ['a' 'b'], which Python would take for ['ab'].
            printed = len(text) < 100_000 and repr(found := ast.literal_eval(text)) == text
            found = json.loads(as_json(found)) if printed else None
    except ValueError, TypeError, SyntaxError, RecursionError, MemoryError:
        return None
    return None if is_too_deep(found, text) else found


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

    def given(self, text: str, label: Speller) -> str:
        """Read what a person or a system answered, as against a gold answer."""
        return self.read(text, label)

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
        """SQuAD's files list each reference as an object, with its offset."""
        listed = json_list(text) or []
        if all(isinstance(each, dict) and "text" in each for each in listed):
            listed = [str(each["text"]) for each in listed]
        if not listed or not all(isinstance(each, str) for each in listed):
            return text
        texts = list(dict.fromkeys(listed))
        return as_json(texts) if len(texts) > 1 else str(texts[0])

    def given(self, text: str, label: Speller) -> str:
        if len(self.references(answer := self.read(text, label))) > 1:
            raise InputError(f"{some_of([text])} lists several answers, where one is needed")
        return answer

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
        words = re.findall(r"""[^\s,;|"'\[\]]+""", text)
        letters = "".join(words).upper()
        # An option's text, such as `cat`, must not pass for three letters.
        is_text = len(words) < len(letters) and words != [letters]
        if is_text or not re.fullmatch("[A-Z]{1,26}", letters):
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
