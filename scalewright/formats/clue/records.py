"""CLUE's records as its files spell them, each checked and turned into content and gold."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from scalewright.errors import InputError, some_of
from scalewright.formats.clue.tasks import BLANK, Task
from scalewright.formats.files import first_fault
from scalewright.formats.tables import as_text


def _code(value: object) -> str:
    """Files write 7, 7.0 and "7" alike."""
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value)


Code = Annotated[str, BeforeValidator(_code)]
Index = Annotated[int, Field(ge=0)]
Mentions = dict[str, dict[str, list[tuple[Index, Index]]]]  # type → mention → inclusive ranges
Parts = dict[str, Any]  # of an `Example`


@contextmanager
def faults_at(place: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{place} is not in this task's layout, {first_fault(error)}.") from error
    except InputError as error:
        raise InputError(f"{place}: {error}.") from error


def distinct_ids(ids: Iterable[str]) -> Iterator[str]:
    """Files that were pooled from several splits repeat ids, and so do submissions for them."""
    seen: Counter[str] = Counter()
    for position, given in enumerate(ids):
        name = first = given or str(position)
        while seen[name]:
            seen[first] += 1
            name = f"{first}-{seen[first]}"
        seen[name] += 1
        yield name


def label_in(task: Task, label: str) -> str | None:
    if label in ("", "-"):
        return None
    if label.lower() not in task.labels:
        raise InputError(f"the label {some_of([label])} is not one of {some_of(task.labels, 15)}")
    return label.lower()


def entities_in(task: Task, mentions: Mentions, text: str | None) -> list[list[Any]]:
    found = set()
    for kind, by_mention in mentions.items():
        if kind not in task.labels:
            raise InputError(f"the type {some_of([kind])} is not one of {some_of(task.labels, 10)}")
        for mention, ranges in by_mention.items():
            for first, last in ranges:
                _require_at(text, mention, first, last + 1)
                found.add((first, last + 1, kind))
    return [list(entity) for entity in sorted(found)]


def _require_at(text: str | None, words: str, start: int, end: int) -> None:
    if not 0 < len(words) == end - start or (text is not None and text[start:end] != words):
        raise InputError(f"{some_of([words])} is not characters {start} to {end - 1} of the text")


class Record(BaseModel, coerce_numbers_to_str=True, defer_build=True):
    id: Code = ""

    def parts(self, task: Task) -> Parts:
        raise NotImplementedError


class Labelled(Record):
    label: Code = ""

    def parts(self, task: Task) -> Parts:
        return {"gold": label_in(task, self.label)}


class Sentence(Labelled):
    sentence: str
    description: Code = Field("", validation_alias=AliasChoices("label_des", "label_desc"))

    def parts(self, task: Task) -> Parts:
        content = {"text": self.sentence}
        return super().parts(task) | {"content": content, "description": self.description}


class Pair(Labelled, extra="allow"):
    sentence1: str
    sentence2: str

    def parts(self, task: Task) -> Parts:
        content, rest = {"premise": self.sentence1, "hypothesis": self.sentence2}, self.model_extra
        votes = [as_text(rest.get(f"label{n}")) for n in range(5)] if rest else []
        return super().parts(task) | {"content": content, "votes": tuple(filter(None, votes))}


class Abstract(Labelled):
    abst: str
    keyword: list[str]

    def parts(self, task: Task) -> Parts:
        return super().parts(task) | {"content": {"abstract": self.abst, "keywords": self.keyword}}


class Target(Record):
    span1_text: str
    span1_index: Index
    span2_text: str
    span2_index: Index


class Pronoun(Labelled):
    text: str
    target: Target

    def parts(self, task: Task) -> Parts:
        to, spans = self.target, []
        for words, start in ((to.span1_text, to.span1_index), (to.span2_text, to.span2_index)):
            _require_at(self.text, words, start, start + len(words))
            spans.append([start, start + len(words)])
        return super().parts(task) | {"content": {"text": self.text, "spans": spans}}


class Entities(Record):
    text: str
    label: Mentions | None = None

    def parts(self, task: Task) -> Parts:
        gold = None if self.label is None else entities_in(task, self.label, self.text)
        return {"content": {"text": self.text}, "gold": gold}


class Cloze(Record):
    """CLUE's line has several passages. FewCLUE's has one, with its answer."""

    content: list[str] | str
    candidates: list[str] = Field(min_length=2, max_length=26)
    answer: Index | None = None

    def parts(self, task: Task) -> Parts:
        passages = [self.content] if isinstance(self.content, str) else self.content
        blanks = [blank for passage in passages for blank in BLANK.findall(passage)]
        if not 0 < len(set(blanks)) == len(blanks) <= len(self.candidates):
            raise InputError(
                f"there must be 1 to {len(self.candidates)} different blanks such as #idiom000378#"
            )
        content = {"passages": passages, "candidates": self.candidates, "blanks": blanks}
        return {"content": content, "gold": None if self.answer is None else [self.answer]}


class Question(Record):
    passage: list[str]
    question: str
    choice: list[str] = Field(min_length=2, max_length=26)
    answer: str | None = None

    def parts(self, task: Task) -> Parts:
        if self.answer is not None and self.answer not in self.choice:
            raise InputError(f"the answer {some_of([self.answer])} is not one of the options")
        passage = "\n".join(self.passage)
        return {
            "content": {"passage": passage, "question": self.question, "options": self.choice},
            "gold": None if self.answer is None else str(self.choice.index(self.answer)),
        }


class Reference(Record):
    text: str
    answer_start: int = -1


class Query(Record):
    """The second name of each field is from the layout of CMRC2018's authors."""

    id: Code = Field("", validation_alias=AliasChoices("id", "query_id"))
    passage: str
    question: str = Field(validation_alias=AliasChoices("question", "query_text"))
    answers: list[Reference | str] = []

    def parts(self, task: Task) -> Parts:
        given = [a if isinstance(a, Reference) else Reference(text=a) for a in self.answers]
        given = [a for a in given if a.text and not a.text.startswith("FAKE_ANSWER")]
        return {
            "content": {"passage": self.passage, "question": self.question},
            "gold": [answer.text for answer in given] or None,
            "span": next(filter(None, map(self._span, given)), None),
        }

    def _span(self, answer: Reference) -> tuple[int, int] | None:
        """Some published offsets are -1, and some miss their text."""
        start = answer.answer_start
        if start < 0 or not self.passage.startswith(answer.text, start):
            start = self.passage.find(answer.text)
        return None if start < 0 else (start, start + len(answer.text))


RECORDS: dict[str, type[Record]] = {
    **dict.fromkeys(("iflytek", "tnews"), Sentence),
    **dict.fromkeys(("afqmc", "cmnli", "ocnli"), Pair),
    "wsc": Pronoun,
    "csl": Abstract,
    "cmrc2018": Query,
    "c3": Question,
    "chid": Cloze,
    "cluener": Entities,
}
