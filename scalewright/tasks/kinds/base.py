"""What every kind of item has: its fields, its form and its grading."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from scalewright.errors import InputError
from scalewright.tasks.key import Key

Content: TypeAlias = dict[str, Any]

READING = "This item only checks that you are reading."


@dataclass(frozen=True)
class Field:
    name: str
    aliases: tuple[str, ...]  # other headers under which files hold it
    optional: bool = False
    pattern: str = ""  # for a field spread over several columns, what their headers look like


@dataclass(frozen=True)
class Kind:
    """Texts to read, and one list of labels for the whole study. Other kinds override this."""

    name: str
    title: str
    fields: tuple[Field, ...]

    has_own_labels: ClassVar[bool] = False  # rather than the researcher's list

    def content(self, cells: Mapping[str, Sequence[str]]) -> Content:
        """Make an item's content from the cells of each field, or say what is wrong with them."""
        content = {}
        for field in self.fields:
            if text := "".join(cells.get(field.name, ())):
                content[field.name] = text
            elif not field.optional:
                raise InputError(f"the {field.name} is blank")
        return content

    def texts(self, content: Content) -> dict[str, str]:
        """What to read, in an order that PostgreSQL's JSON does not keep."""
        return {f.name: content[f.name] for f in self.fields if f.name in content and not f.pattern}

    def in_full(self, content: Content) -> dict[str, str]:
        """The texts and any options of the item's own: all that a system or a reviewer needs."""
        options = "\n".join(self.choices(content, ()).values())
        return self.texts(content) | ({"options": options} if options else {})

    def choices(self, content: Content, labels: Sequence[str]) -> dict[str, str]:
        """The annotator's form: each valid answer, and the text on its button."""
        return {label: label for label in labels}

    def labels(self, contents: Sequence[Content], golds: Sequence[str]) -> list[str]:
        """Every valid answer, if the researcher lists none."""
        return Key.of({}, filter(None, golds)).labels

    def read_golds(
        self, contents: Sequence[Content], golds: Sequence[str], labels: Sequence[str]
    ) -> list[str | None]:
        """Spell gold labels as the answers are stored, with None for one that is no answer."""
        key = Key({}, list(labels))
        found = {gold: key.match(gold) for gold in set(golds)}
        return [None if (at := found[gold]) is None else labels[at] for gold in golds]

    def is_right(self, answer: str, gold: str) -> bool:
        return answer == gold

    def attention_check(self, labels: Sequence[str]) -> tuple[Content, str]:
        """An item that says what to choose, and that choice."""
        label, (*others, last) = secrets.choice(labels), self.fields
        content = {field.name: READING for field in others}
        return content | {last.name: f"To show that you are reading, choose “{label}” here."}, label
