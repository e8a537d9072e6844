"""A text with blanks, which share one list of options. Each option fills at most one blank."""

import re
import secrets
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from scalewright.errors import InputError, count, some_of
from scalewright.tasks.kinds.base import COLOURS, READING, Content, Field, OpenKind
from scalewright.tasks.kinds.choice import (
    OPTIONS,
    lettered,
    option_named,
    options_in,
    split_options,
)
from scalewright.tasks.open_answers import LETTERS

BLANK = re.compile(r"_{3,}|#idiom\d*#")


class Blanks(OpenKind):
    form = LETTERS
    layout = "blanks"

    def content(self, cells: Mapping[str, Sequence[str]]) -> Content:
        content: Content = super().content(cells) | {"options": options_in(cells)}
        if not (blanks := len(BLANK.findall(content["text"]))):
            raise InputError("the text has no blank, which is written ___")
        if blanks > len(content["options"]):
            raise InputError(f"{blanks} blanks cannot share {len(content['options'])} options")
        return content

    def between(self, content: Content) -> list[str]:
        """The text before each blank, and after the last."""
        return BLANK.split(content["text"])

    def texts(self, content: Content) -> dict[str, str]:
        return {name: BLANK.sub("____", text) for name, text in super().texts(content).items()}

    def options(self, content: Content) -> dict[str, str]:
        return lettered(content.get("options", ()))

    def read_golds(
        self, contents: Sequence[Content], golds: Sequence[str], labels: Sequence[str]
    ) -> list[str | InputError]:
        """`A` can be an option's text too. It is, if other rows give texts."""
        rows = [
            (c.get("options", []), split_options(g)) for c, g in zip(contents, golds, strict=True)
        ]
        as_texts = [set(named) <= set(options) for options, named in rows]
        if any(
            is_text and max(map(len, named)) > 1
            for is_text, (_, named) in zip(as_texts, rows, strict=True)
        ):
            golds = [
                " ".join(ascii_uppercase[options.index(name)] for name in named)
                if is_text
                else gold
                for gold, is_text, (options, named) in zip(golds, as_texts, rows, strict=True)
            ]
        return super().read_golds(contents, golds, labels)

    def checked(self, content: Content, labels: Sequence[str], text: str) -> str:
        options, named = content["options"], split_options(text)
        # A lone letter is a letter, unless it is in lower case and so is an option.
        are_letters = all(
            re.fullmatch("[A-Za-z]", name) and (name.isupper() or name not in options)
            for name in named
        )
        found = [options.index(n) if n in options else option_named(n, options) for n in named]
        if not are_letters and None not in found:
            text = " ".join(ascii_uppercase[at] for at in found if at is not None)
        letters = self.form.read(text, str).split()
        blanks, valid = len(self.between(content)) - 1, self.options(content)
        if len(letters) != blanks or not set(letters) <= valid.keys():
            raise InputError(
                f"{some_of([text])} is not {count(blanks, 'letter')} from A to {max(valid)}, "
                "one for each blank"
            )
        if len(set(letters)) < blanks:
            raise InputError("an option can fill only one blank")
        return " ".join(letters)

    def accept(self, content: Content, labels: Sequence[str], sent: Sequence[str]) -> str:
        if not all(sent):
            raise InputError("choose an option for every blank")
        return self.checked(content, labels, ",".join(sent))

    def describe(self, content: Content, answer: str) -> str:
        options = self.options(content)
        return ", ".join(options.get(letter, letter) for letter in answer.split())

    def attention_check(self, labels: Sequence[str]) -> tuple[Content, str]:
        at = secrets.randbelow(len(COLOURS))
        text = f"{READING} Put “{COLOURS[at]}” here: ___"
        return {"text": text, "options": COLOURS}, ascii_uppercase[at]


BLANKS = Blanks(
    "blanks",
    "Blanks that share options",
    (Field("text", ("passage", "content"), hint="Write each blank as ___."), OPTIONS),
)
