"""CLUE's eleven tasks, and the one shape in which their examples are held."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from scalewright.errors import InputError, some_of

BLANK = re.compile(r"#idiom\d*#")


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    head: Literal["label", "choice", "span"]
    submission: str  # CLUE calls the file NAME_predict.json
    labels: tuple[str, ...] = ()  # for CLUENER, the types of entity


_APPS = tuple(str(code) for code in range(119))
_TOPICS = tuple(str(code) for code in range(100, 117) if code not in (105, 111))
_INFERENCE = ("entailment", "neutral", "contradiction")
_ENTITIES = (
    *("address", "book", "company", "game", "government"),
    *("movie", "name", "organization", "position", "scene"),
)
TASKS = {
    task.name: task
    for task in (
        Task("iflytek", "IFLYTEK: an app's category", "label", "iflytek", _APPS),
        Task("tnews", "TNEWS: a headline's topic", "label", "tnews11", _TOPICS),
        Task("afqmc", "AFQMC: whether two questions mean the same", "label", "afqmc", ("0", "1")),
        Task("cmnli", "CMNLI: inference, translated from English", "label", "cmnli", _INFERENCE),
        Task("ocnli", "OCNLI: inference, written in Chinese", "label", "ocnli_50k", _INFERENCE),
        Task("wsc", "WSC: what a pronoun refers to", "label", "cluewsc11", ("false", "true")),
        Task("csl", "CSL: whether keywords are a paper's own", "label", "csl", ("0", "1")),
        Task("cmrc2018", "CMRC2018: an answer in a passage", "span", "cmrc2018"),
        Task("c3", "C3: multiple choice about a passage", "choice", "c311"),
        Task("chid", "CHID: idioms for blanks", "choice", "chid11"),
        Task("cluener", "CLUENER: named entities", "span", "cluener", _ENTITIES),
    )
}


def task_named(name: str) -> Task:
    if name.lower() not in TASKS:
        raise InputError(f"There is no task {some_of([name])}. There are {some_of(TASKS, 11)}.")
    return TASKS[name.lower()]


@dataclass(frozen=True)
class Example:
    """Nothing in `content` gives the answer away. Offsets are code points, and half-open.

    Task                  content                        gold
    iflytek, tnews        text                           CLUE's label
    afqmc, cmnli, ocnli   premise, hypothesis            CLUE's label
    csl                   abstract, keywords             CLUE's label
    wsc                   text, spans (noun, pronoun)    CLUE's label
    c3                    passage, question, options     the option's index, as text
    cmrc2018              passage, question              the reference answers
    chid                  passages, candidates, blanks   a candidate's index for each blank
    cluener               text                           [start, end, type], sorted
    """

    place: str
    id: str  # the file's, or else the position from 0. One that recurs becomes 7-2, 7-3, …
    content: dict[str, Any]
    gold: Any = None
    description: str = ""  # of the gold label, in IFLYTEK and TNEWS
    votes: tuple[str, ...] = ()  # OCNLI's annotators' labels
    span: tuple[int, int] | None = None  # of CMRC2018's first reference that is in the passage
