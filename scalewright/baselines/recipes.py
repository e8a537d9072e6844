"""For each task, how an example becomes cases, and how their scores become its answer.

References
----------
Su (2021). bert4keras在手，baseline我有：CLUE基准代码. github.com/bojone/CLUE-bert4keras
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from scalewright.baselines.answers import Prediction
from scalewright.baselines.data import TASKS
from scalewright.baselines.heads import Chooser, Classifier, Head, Pointer, Span
from scalewright.baselines.tokens import Case, Pieces, Tokens, padded
from scalewright.formats.clue import BLANK, Example

STRIDE = 128


@dataclass(frozen=True)
class Recipe:
    head: Callable[[int], Head]  # given the encoder's width
    cases: Callable[[Any, Example], list[Case]]  # a case with no target is not trained on
    answer: Callable[[Example, list[Any]], Prediction]  # given what the head read from each case


def _labelling(task: str, texts: Callable[..., list[str]]) -> Recipe:
    """Classify [CLS] text [SEP], or [CLS] text [SEP] text [SEP]."""
    labels = TASKS[task].labels

    def cases(tokens: Tokens, example: Example) -> list[Case]:
        row = tokens.row(*map(tokens.ids, texts(**example.content)))
        return [Case(padded([row]), None if example.gold is None else labels.index(example.gold))]

    def answer(example: Example, read: list[Any]) -> Prediction:
        chances = dict(zip(labels, np.exp(read[0]).tolist(), strict=True))
        return Prediction(labels[read[0].argmax()], chances)

    return Recipe(lambda width: Classifier(width, len(labels)), cases, answer)


def marked(text: str, spans: list[list[int]]) -> list[str]:
    """WSC: underscores go around the noun, and square brackets around the pronoun."""
    (noun, noun_end), (pronoun, pronoun_end) = spans
    marks = [(noun, "_"), (pronoun, "["), (pronoun_end, "]"), (noun_end, "_")]
    for at, mark in sorted(marks, key=lambda mark: -mark[0]):
        text = text[:at] + mark + text[at:]
    return [text]


def _options(tokens: Tokens, example: Example) -> list[Case]:
    """C3: match the passage and question with each option in turn."""
    passage = tokens.ids(example.content["passage"].replace("\n", "||"))
    question = tokens.ids(example.content["question"])
    rows = [tokens.row(passage, question, tokens.ids(o)) for o in example.content["options"]]
    return [Case(padded(rows), None if example.gold is None else int(example.gold))]


def _best_option(example: Example, read: list[Any]) -> Prediction:
    chances = dict.fromkeys("ABCD", 0.0) | dict(
        zip(LETTERS, np.exp(read[0]).tolist(), strict=False)
    )
    return Prediction(str(read[0].argmax()), chances)


def _blanks(tokens: Pieces, example: Example) -> list[Case]:
    """CHID: match each idiom with a window centred on the blank. Other blanks are masked."""
    idioms = [tokens.ids(idiom)[: tokens.length // 4] for idiom in example.content["candidates"]]
    room = tokens.length - 4 - max(map(len, idioms))
    targets = iter(example.gold or ())
    cases = []
    for passage in example.content["passages"]:
        first, *rest = map(tokens.ids, BLANK.split(passage))
        ids, starts = first, []
        for piece in rest:
            starts.append(len(ids))
            ids = ids + [tokens.mask] * 4 + piece
        for start in starts:
            left, right = ids[:start], ids[start + 4 :]
            kept = min(len(left), max(room // 2, room - len(right)))
            window = [*left[len(left) - kept :], tokens.blank, *right[: room - kept]]
            cases.append(Case(padded(tokens.row(i, window) for i in idioms), next(targets, None)))
    return cases


def assigned(example: Example, read: list[Any]) -> Prediction:
    """No idiom fills two blanks of a line, so take the likeliest one-to-one assignment."""
    scores = np.array(read)
    blanks, idioms = linear_sum_assignment(scores, maximize=True)
    return Prediction(idioms.tolist(), confidence=float(np.exp(scores[blanks, idioms].sum())))


def _windows(tokens: Pieces, text: str, *before: list[int]) -> Iterator[tuple[Any, int, Any]]:
    """Rows that cover the text, each with where the text starts in it and its tokens' offsets."""
    ids, offsets = tokens.with_offsets(text)
    start = 1 + sum(len(part) + 1 for part in before)
    room = tokens.length - start - 1
    stride = min(STRIDE, room // 2)
    for at in range(0, max(len(ids) - room, 0) + stride, stride):
        row = tokens.row(*before, ids[at : at + room])
        yield padded([row]), start, np.array(offsets[at : at + room], np.int32).reshape(-1, 2)


def _extracts(tokens: Pieces, example: Example) -> list[Case]:
    """CMRC2018: point to the answer in each window, or to [CLS] if it is not all there."""
    question = tokens.ids(example.content["question"])[: tokens.length // 2]
    passage = example.content["passage"]
    start, end = example.span or (0, 0)
    # An answer that starts or ends inside a token takes in the whole of it.
    inside = [(a, b) for a, b in tokens.with_offsets(passage)[1] if a < end and b > start]
    gold = [(inside[0][0], inside[-1][1], 0)] if inside else []
    return [
        Case(row, (_token_spans(gold, at, offsets) or [(0, 0, 0)]) if gold else None, at, offsets)
        for row, at, offsets in _windows(tokens, passage, question)
    ]


def _best_extract(example: Example, read: list[list[Span]]) -> Prediction:
    best = max((span for window in read for span in window), default=Span(0, 0, 0, 0, 0))
    return Prediction(example.content["passage"][best.start : best.end], confidence=best.chance)


def _entities(tokens: Pieces, example: Example) -> list[Case]:
    """CLUENER: point to every entity, with a pointer for each type."""
    gold = [(start, end, _TYPES.index(kind)) for start, end, kind in example.gold or ()]
    return [
        Case(row, None if example.gold is None else _token_spans(gold, at, offsets), at, offsets)
        for row, at, offsets in _windows(tokens, example.content["text"])
    ]


def _all_entities(example: Example, read: list[list[Span]]) -> Prediction:
    found = {(span.start, span.end, _TYPES[span.kind]) for window in read for span in window}
    return Prediction([list(entity) for entity in sorted(found)])


def _token_spans(spans: list[tuple[int, int, int]], at: int, offsets: Any) -> list[tuple[int, ...]]:
    """A span that does not start and end with tokens of this window is dropped."""
    first, last = ({edge: n for n, edge in enumerate(edges, at)} for edges in offsets.T.tolist())
    return [(kind, first[a], last[b]) for a, b, kind in spans if a in first and b in last]


_TYPES = TASKS["cluener"].labels
RECIPES = {
    **{task: _labelling(task, lambda text: [text]) for task in ("iflytek", "tnews")},
    **{
        task: _labelling(task, lambda premise, hypothesis: [premise, hypothesis])
        for task in ("afqmc", "cmnli", "ocnli", "snli")
    },
    "wsc": _labelling("wsc", marked),
    "csl": _labelling("csl", lambda abstract, keywords: ["；".join(keywords), abstract]),
    "c3": Recipe(Chooser, _options, _best_option),
    "chid": Recipe(Chooser, _blanks, assigned),
    "cmrc2018": Recipe(lambda width: Pointer(width, 1, one_span=True), _extracts, _best_extract),
    "cluener": Recipe(lambda width: Pointer(width, len(_TYPES)), _entities, _all_entities),
}
