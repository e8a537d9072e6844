"""Kinds of item in which places in a text matter: they are marked for the annotator, or by them."""

import re
import secrets
from collections.abc import Mapping, Sequence
from itertools import pairwise

from scalewright.errors import InputError, some_of
from scalewright.tasks.cmrc import normalised
from scalewright.tasks.key import Key, label_name
from scalewright.tasks.kinds.base import COLOURS, READING, Content, Field, Kind, OpenKind, Pieces
from scalewright.tasks.open_answers import ENTITIES, EXCERPT, Span, as_json, is_span, json_list

MAX_SPANS = 500
_MARK = re.compile(r"\[\[((?:(?!\[\[).)+?)\]\]", re.DOTALL)
_TEXT = Field("text", ("sentence", "passage"), verbatim=True)
_SPANS = Field(
    "spans", (), optional=True, hint="As [[0, 3], [8, 9]]. Or mark them in the text, [[like this]]."
)


def _cut(text: str, start: object, end: object) -> str:
    if not (isinstance(start, int) and isinstance(end, int) and is_span(start, end)):
        raise InputError(f"{some_of([as_json([start, end])])} is not a start and a later end")
    if end > len(text):
        raise InputError(f"the span {start}–{end} ends after the text's {len(text):,} characters")
    if (cut := text[start:end]) != cut.strip():
        raise InputError(
            f"the span {start}–{end} is {some_of([cut])}, with a space at one end. Offsets count "
            "characters from 0, and an end is the first one after the span"
        )
    return cut


class Marked(Kind):
    """A label for a text in which some spans stand out, such as a pronoun and a noun."""

    def content(self, cells: Mapping[str, Sequence[str]]) -> Content:
        content = super().content(cells)
        text, spans = content["text"], json_list(content.get("spans", ""))
        if "spans" not in content:
            marks = enumerate(_MARK.finditer(text))
            spans = [[mark.start() - 4 * n, mark.end() - 4 * n - 4] for n, mark in marks]
            text = _MARK.sub(r"\1", text)
        if not spans or not all(isinstance(span, list) and len(span) == 2 for span in spans):
            raise InputError(
                "mark spans in the text [[like this]], or list them as [[0, 3], [8, 9]]"
            )
        if len(spans) > MAX_SPANS:
            raise InputError(f"a text has at most {MAX_SPANS} spans")
        for start, end in spans:
            _cut(text, start, end)
        return {"text": text, "spans": spans}

    def pieces(self, content: Content) -> dict[str, Pieces]:
        text, spans = content["text"], content["spans"]
        edges = sorted({0, len(text), *(edge for span in spans for edge in span)})
        pieces = [(text[a:b], any(s <= a < e for s, e in spans)) for a, b in pairwise(edges)]
        # Again by themselves, since a screen reader passes over marks.
        again = [piece for s, e in spans for piece in ((" · ", False), (text[s:e], True))]
        return {"text": pieces, "marked": again[1:]}

    def texts(self, content: Content) -> dict[str, str]:
        pieces = self.pieces(content)["text"] if content else []
        text = "".join(f"[[{text}]]" if is_marked else text for text, is_marked in pieces)
        return {"text": text} if text else {}

    def attention_check(self, labels: Sequence[str]) -> tuple[Content, str]:
        label = secrets.choice(labels)
        return self.content({"text": [f"{READING} Choose [[“{label_name(label)}”]] here."]}), label


class Passage(OpenKind):
    """A question, whose answer is selected in a passage."""

    form = EXCERPT
    layout = "spans"

    def checked(self, content: Content, labels: Sequence[str], text: str) -> str:
        references = EXCERPT.references(EXCERPT.read(text, str))
        passage = normalised(content["passage"])
        if not any(normalised(each) in passage for each in filter(normalised, references)):
            raise InputError(f"{some_of(references, 3)} is not in the passage")
        return as_json(references) if len(references) > 1 else references[0]

    def accept(self, content: Content, labels: Sequence[str], sent: Sequence[str]) -> str:
        match json_list(sent[-1]):
            case [[start, end, *_]]:
                return as_json([start, end, _cut(content["passage"], start, end)])
        raise InputError("select the answer in the passage")

    def attention_check(self, labels: Sequence[str]) -> tuple[Content, str]:
        colour = secrets.choice(COLOURS)
        question = f"{READING} Select the word “{colour}”, and nothing else."
        return {"passage": " ".join(COLOURS), "question": question}, colour


class Entities(OpenKind):
    """Every entity in a text is marked, each with one of the study's labels as its type."""

    form = ENTITIES
    layout = "spans"
    has_own_labels = False
    fewest_labels = 1

    def labels(self, contents: Sequence[Content], golds: Sequence[str]) -> list[str]:
        types: list[str] = []
        for gold in filter(None, golds):
            try:
                types += [span.type for span in ENTITIES.spans(ENTITIES.read(gold, str))]
            except InputError:
                continue  # it is reported with its row
        return Key.of({}, filter(str.strip, types)).labels

    def checked(self, content: Content, labels: Sequence[str], text: str) -> str:
        spans = ENTITIES.spans(ENTITIES.read(text, Key({}, list(labels)).spelling))
        if len(spans) > MAX_SPANS:
            raise InputError(f"a text has at most {MAX_SPANS} entities")
        found = [span._replace(text=_cut(content["text"], *span[:2])) for span in spans]
        for stated, span in zip(spans, found, strict=True):
            if stated.text not in ("", span.text):
                raise InputError(
                    f"the span {span.start}–{span.end} is {some_of([span.text])}, not "
                    f"{some_of([stated.text])}"
                )
        return ENTITIES.of(found)

    def attention_check(self, labels: Sequence[str]) -> tuple[Content, str]:
        label, colour = secrets.choice(labels), secrets.choice(COLOURS)
        text = f"{READING} Mark only the last word, as “{label_name(label)}”: {colour}"
        return {"text": text}, ENTITIES.of(
            [Span(len(text) - len(colour), len(text), label, colour)]
        )


MARKED = Marked("marked", "Text with marked spans", (_TEXT, _SPANS))
PASSAGE = Passage(
    "passage",
    "Answer selected in a passage",
    (
        Field("question", ("query", "query_text")),
        Field("passage", ("context", "text"), verbatim=True),
    ),
)
NAMED = Entities("entities", "Entities marked in a text", (_TEXT,))
