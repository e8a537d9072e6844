"""What the library raises and warns, and wording that its messages share."""

import re
from collections.abc import Iterable

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # JSON can spell these, and databases refuse them


class InputError(ValueError):
    """The user's data cannot be used. The message names the cause and the place."""


class ConvergenceWarning(UserWarning):
    """A fit stopped short of a maximum, so its parameters should not be trusted."""


class DesignWarning(UserWarning):
    """Who answered what leaves some parameters resting on an assumption."""


def is_storable(value: object) -> bool:
    """Whether a text, or every text in nested lists and dicts, can go into a database."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return all(map(is_storable, value))
    return not (isinstance(value, str) and _UNSTORABLE.search(value))


def some_of(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names, and count the rest."""
    quoted = [f"'{str(name)[:60]}'" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
