"""What every kind of item has: its fields, its form and its grading."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from scalewright.errors import InputError, some_of
from scalewright.tasks.key import Key, label_name
from scalewright.tasks.open_answers import Form

type Content = dict[str, Any]
type Pieces = list[tuple[str, bool]]  # a text's parts, and whether each stands out

READING = "This item only checks that you are reading."
COLOURS = ["Red", "Green", "Blue", "Yellow"]


@dataclass(frozen=True)
class Field:
    name: str
    aliases: tuple[str, ...]  # other headers under which files hold it
    optional: bool = False
    pattern: str = ""  # for a field spread over several columns, what their headers look like
    hint: str = ""  # how to write it in a file
    verbatim: bool = False  # offsets point into it, so spaces at its start count


@dataclass(frozen=True)
class Kind:
    """Texts to read, and one list of labels for the whole study. Other kinds override this."""

    name: str
    title: str
    fields: tuple[Field, ...]

    has_own_labels: ClassVar[bool] = False  # rather than the researcher's list
    fewest_labels: ClassVar[int] = 2
    form: ClassVar[Form | None] = None  # of an answer that is not a label
    layout: ClassVar[str] = "item"  # the annotator's template

    def content(self, cells: Mapping[str, Sequence[str]]) -> Content:
        """Make an item's content from the cells of each field, or say what is wrong with them."""
        content = {}
        for field in self.fields:
            if (text := "".join(cells.get(field.name, ()))).strip():
                content[field.name] = text
            elif not field.optional:
                raise InputError(f"the {field.name} is blank")
        return content

    def texts(self, content: Content) -> dict[str, str]:
        """What to read, in an order that PostgreSQL's JSON does not keep."""
        return {f.name: content[f.name] for f in self.fields if f.name in content and not f.pattern}

    def pieces(self, content: Content) -> dict[str, Pieces]:
        """The texts as an annotator sees them."""
        return {name: [(text, False)] for name, text in self.texts(content).items()}

    def options(self, content: Content) -> dict[str, str]:
        """Any options of the item's own, by letter."""
        return {}

    def in_full(self, content: Content) -> dict[str, str]:
        """The texts and any options of the item's own: all that a system or a reviewer needs."""
        options = "\n".join(self.options(content).values())
        return self.texts(content) | ({"options": options} if options else {})

    def choices(self, content: Content, labels: Sequence[str]) -> dict[str, str]:
        """The annotator's form: each valid answer, and the text on its button."""
        return self.options(content) or {label: label_name(label) for label in labels}

    def accept(self, content: Content, labels: Sequence[str], sent: Sequence[str]) -> str:
        """Make the answer to store from what the annotator's form sent."""
        if sent[-1] not in self.choices(content, labels):
            raise InputError("choose one of the answers")
        return sent[-1]

    def describe(self, content: Content, answer: str) -> str:
        """An answer or a gold label, for people to read."""
        return self.options(content).get(answer) or label_name(answer)

    def labels(self, contents: Sequence[Content], golds: Sequence[str]) -> list[str]:
        """Every valid answer, if the researcher lists none."""
        return Key.of({}, filter(None, golds)).labels

    def read_golds(
        self, contents: Sequence[Content], golds: Sequence[str], labels: Sequence[str]
    ) -> list[str | InputError]:
        """Spell gold labels as the answers are stored, or say what is wrong with each."""
        key = Key({}, list(labels))
        found = {gold: key.spelling(gold) or not_among(labels, gold) for gold in set(golds)}
        return [found[gold] for gold in golds]

    def is_right(self, answer: str, gold: str) -> bool:
        return self.form.is_right(answer, gold) if self.form else answer == gold

    def attention_check(self, labels: Sequence[str]) -> tuple[Content, str]:
        """An item that says what to choose, and that choice."""
        label, (*others, last) = secrets.choice(labels), self.fields
        content = {field.name: READING for field in others}
        wish = f"To show that you are reading, choose “{label_name(label)}” here."
        return content | {last.name: wish}, label


def not_among(valid: Iterable[str], gold: str) -> InputError:
    return InputError(f"{some_of([gold])} is not one of {some_of(valid, 12)}")


class OpenKind(Kind, ABC):
    """An annotator puts the answer together, and is right only if all of it is."""

    form: ClassVar[Form]
    has_own_labels = True
    fewest_labels = 0

    @abstractmethod
    def checked(self, content: Content, labels: Sequence[str], text: str) -> str:
        """Spell an answer to this item as it is stored, or say why it cannot be one."""

    def accept(self, content: Content, labels: Sequence[str], sent: Sequence[str]) -> str:
        return self.checked(content, labels, sent[-1])

    def describe(self, content: Content, answer: str) -> str:
        return self.form.shown(answer)

    def labels(self, contents: Sequence[Content], golds: Sequence[str]) -> list[str]:
        return []

    def read_golds(
        self, contents: Sequence[Content], golds: Sequence[str], labels: Sequence[str]
    ) -> list[str | InputError]:
        def read(content: Content, gold: str) -> str | InputError:
            try:
                if not content:  # an item that is only an id, answered elsewhere
                    return self.form.read(gold, Key({}, list(labels)).spelling)
                return self.checked(content, labels, gold)
            except InputError as error:
                return error

        return list(map(read, contents, golds, strict=True))
