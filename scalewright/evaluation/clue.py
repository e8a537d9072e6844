"""CLUE's official metrics, as percentages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from statistics import fmean
from typing import Any

lazy from nltk.tokenize import word_tokenize

from scalewright.errors import InputError
from scalewright.formats.clue import Example
from scalewright.tasks.cmrc import normalised

type Answered = list[tuple[Example, Any]]


def metrics(task: str, examples: Sequence[Example], answers: Sequence[Any]) -> dict[str, float]:
    """The task's main metric comes first. No answer (None) is wrong, and no gold is left out."""
    pairs = [pair for pair in zip(examples, answers, strict=True) if pair[0].gold is not None]
    if not pairs:
        hint = " Give CHID's file of answers." if task == "chid" else ""
        raise InputError(f"The examples have no gold answers to compare with.{hint}")
    if task == "cluener":
        return _entities(pairs)
    if task == "cmrc2018":
        return _extracts(pairs)
    if task == "chid":
        right = [gold == one for e, line in pairs for gold, one in zip(e.gold, line, strict=True)]
    else:
        right = [example.gold == answer for example, answer in pairs]
    return {"accuracy": 100 * fmean(right)}


def _extracts(pairs: Answered) -> dict[str, float]:
    exact, overlap = 0, 0.0
    for example, answer in pairs:
        if answer is not None:
            exact += normalised(answer) in map(normalised, example.gold)
            overlap += max(_overlap(answer, reference) for reference in set(example.gold))
    return {"em": 100 * exact / len(pairs), "f1": 100 * overlap / len(pairs)}


def _overlap(answer: str, reference: str) -> float:
    """F1 of the longest run of tokens that the two share."""
    ours, theirs = list(_tokens(answer)), list(_tokens(reference))
    shared = SequenceMatcher(None, ours, theirs, autojunk=False).find_longest_match().size
    return shared and 2 * shared / (len(ours) + len(theirs))


def _tokens(text: str) -> Iterator[str]:
    for run in re.findall("[\u4e00-\u9fa5]|[^\u4e00-\u9fa5]+", normalised(text)):
        if len(run) == 1 and run.isalnum():
            yield run
        else:
            # Splitting sentences first would take a model that NLTK has to download.
            yield from word_tokenize(run, preserve_line=True)


def _entities(pairs: Answered) -> dict[str, float]:
    """`f1` is the published scorer's: each type's distinct mentions, averaged over the types.

    `micro_f1` pools exact spans, as the original baseline does.
    """
    shared: Counter[str] = Counter()
    listed: Counter[str] = Counter()
    shared_spans = listed_spans = 0
    for example, answer in pairs:
        spans = [set(map(tuple, entities)) for entities in (example.gold, answer or ())]
        shared_spans += len(spans[0] & spans[1])
        listed_spans += len(spans[0]) + len(spans[1])
        text = example.content["text"]
        gold, found = ({(kind, text[start:end]) for start, end, kind in each} for each in spans)
        shared.update(kind for kind, _ in gold & found)
        listed.update(kind for kind, _ in (*gold, *found))
    if not listed:
        return {"f1": 100.0, "micro_f1": 100.0}
    return {
        "f1": 100 * fmean(2 * shared[kind] / total for kind, total in listed.items()),
        "micro_f1": 100 * 2 * shared_spans / listed_spans,
    }
