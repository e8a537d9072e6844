"""Multiple choice: each item has its own options, and an answer is an option's letter."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from string import ascii_uppercase as LETTERS

from scalewright.errors import InputError
from scalewright.tasks.key import plain
from scalewright.tasks.kinds.base import COLOURS, READING, Content, Field, Kind, not_among
from scalewright.tasks.open_answers import json_list

BY_TEXT = "an option's text"


class Choice(Kind):
    has_own_labels = True

    def content(self, cells: Mapping[str, Sequence[str]]) -> Content:
        options = options_in(cells)
        return super().content(cells) | {"options": options}

    def options(self, content: Content) -> dict[str, str]:
        return lettered(content.get("options", ()))  # an item that is only an id has none

    def labels(self, contents: Sequence[Content], golds: Sequence[str]) -> list[str]:
        most = max((len(content.get("options", ())) for content in contents), default=0)
        return list(LETTERS[:most]) or super().labels(contents, golds)

    def read_golds(
        self, contents: Sequence[Content], golds: Sequence[str], labels: Sequence[str]
    ) -> list[str | InputError]:
        if not any(contents):
            return super().read_golds(contents, golds, labels)
        found = zip(self._letters(contents, golds), contents, golds, strict=True)
        return [letter or not_among(self.options(c).values(), gold) for letter, c, gold in found]

    def _letters(self, contents: Sequence[Content], golds: Sequence[str]) -> list[str | None]:
        """Files name the right option by letter, text or number. One way holds for a whole file."""

        def read(position: Callable[[str, list[str]], int]) -> list[str | None]:
            found = []
            for content, gold in zip(contents, golds, strict=True):
                options = content.get("options", [])
                at = position(gold, options)
                found.append(LETTERS[at] if 0 <= at < len(options) else None)
            return found

        by_letter = read(lambda gold, _: _letter(gold))
        if by_letter.count(None) == golds.count(""):
            return by_letter
        readings = {
            BY_TEXT: read(_text),
            "a number from 1": read(lambda gold, _: _number(gold, first=1)),
            "a number from 0": read(lambda gold, _: _number(gold, first=0)),
        }
        fewest = min(found.count(None) for found in readings.values())
        best = {way: found for way, found in readings.items() if found.count(None) == fewest}
        # Options can be numbers themselves, and then one typo must not decide what all rows mean.
        if 2 * sum(map(bool, readings[BY_TEXT])) > sum(map(bool, golds)):
            best = {BY_TEXT: readings[BY_TEXT]} | best
        if any(len(set(answers) - {None}) > 1 for answers in zip(*best.values(), strict=True)):
            raise InputError(
                f"The gold answers could each be {' or '.join(best)}. Write them as letters."
            )
        return next(iter(best.values()))

    def attention_check(self, labels: Sequence[str]) -> tuple[Content, str]:
        colours = COLOURS[: len(labels)]
        at = secrets.randbelow(len(colours))
        question = f"{READING} Choose “{colours[at]}” here."
        return {"question": question, "options": colours}, LETTERS[at]


def options_in(cells: Mapping[str, Sequence[str]]) -> list[str]:
    options = list(cells.get("options", ()))
    if len(options) == 1:
        options = split_options(options[0])
    while options and not options[-1]:
        options.pop()
    if "" in options:
        raise InputError(f"option {options.index('') + 1} is blank")
    if not 2 <= len(options) <= len(LETTERS):
        raise InputError(
            f"there must be 2 to {len(LETTERS)} options: in a column each, or in one column "
            "as a JSON list or with | between them"
        )
    return options


def lettered(options: Sequence[str]) -> dict[str, str]:
    return {letter: f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=False)}


def split_options(cell: str) -> list[str]:
    listed = json_list(cell) or cell.split("|")
    texts = [option.get("text") if isinstance(option, dict) else option for option in listed]
    return ["" if text is None else str(text).strip() for text in texts]


def _letter(gold: str) -> int:
    letter = plain(gold).strip("()").upper()
    return LETTERS.find(letter) if len(letter) == 1 else -1


def _number(gold: str, first: int) -> int:
    text = plain(gold)
    return int(text) - first if text.isdecimal() and len(text) < 3 else _letter(gold)


def option_named(text: str, options: list[str]) -> int | None:
    for spell in (str, plain):  # options may differ only in letter case
        if (spelled := list(map(spell, options))).count(spell(text)) == 1:
            return spelled.index(spell(text))
    return None


def _text(gold: str, options: list[str]) -> int:
    return _letter(gold) if (at := option_named(gold, options)) is None else at


OPTIONS = Field(
    "options",
    ("choices", "choices.text", "endings", "candidates"),
    pattern=r"(?:(?:option|choice|answer|ending)(?:\d+|[a-z])|[a-z])",
)
CHOICE = Choice(
    "choice",
    "Multiple choice",
    (
        Field("passage", ("context", "article"), optional=True),
        Field("question", ("stem", "prompt", "text")),
        OPTIONS,
    ),
)
