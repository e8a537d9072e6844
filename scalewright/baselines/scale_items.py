"""Read a published scale's items, which are all that a system gets if the key is hidden."""

import re
from itertools import accumulate
from pathlib import Path
from typing import Any

from scalewright.errors import InputError
from scalewright.formats.clue import Example
from scalewright.formats.files import decode, read_bytes
from scalewright.formats.tables import json_records

_MARKED = re.compile(r"(.*?)\[\[(.+?)\]\](.*?)\[\[(.+?)\]\](.*)", re.DOTALL)
_PRONOUNS = {"他", "她", "它", "他们", "她们", "它们"}


def scale_items(task: str, path: Path) -> list[Example] | None:
    """None for any other file, and for `snli`, which reads this one as it does any table."""
    if task == "snli" or not re.match(r'\s*\{"item":', text := decode(path.name, read_bytes(path))):
        return None
    examples = []
    for number, item in json_records(path.name, text):
        place = f"{path.name}, line {number}"
        try:
            content = _content(task, {name: str(value) for name, value in item.items()})
            examples.append(Example(place, str(item["item"]), content))
        except (KeyError, ValueError) as error:
            raise InputError(f"{place} is not an item of the task '{task}'.") from error
    return examples


def _content(task: str, item: dict[str, str]) -> dict[str, Any]:
    """Undo the way in which a study shows the task."""
    match task:
        case "afqmc":
            return {"premise": item["first"], "hypothesis": item["second"]}
        case "cmnli" | "ocnli":
            return {"premise": item["premise"], "hypothesis": item["hypothesis"]}
        case "csl":
            return {"abstract": item["abstract"], "keywords": item["keywords"].split("；")}
        case "wsc":
            return _unmarked(item["text"])
        case "cmrc2018":
            return {"passage": item["passage"], "question": item["question"]}
        case "c3":
            texts = {"passage": item.get("passage", ""), "question": item["question"]}
            return texts | {"options": _options(item["options"], least=2)}
        case "chid":
            text, blanks = re.subn("_{4}", "#idiom#", item["text"])
            if not blanks:
                raise ValueError
            return {"passages": text.split("\n\n"), "candidates": _options(item["options"], blanks)}
    return {"text": item["text"]}


def _options(text: str, least: int) -> list[str]:
    if not least <= len(options := re.split(r"(?:^|\n)[A-Z]\. ", text)[1:]) <= 26:
        raise ValueError
    return options


def _unmarked(text: str) -> dict[str, Any]:
    if not (found := _MARKED.fullmatch(text)):
        raise ValueError
    plain, ends = "".join(found.groups()), list(accumulate(map(len, found.groups())))
    # The marks do not say which is the pronoun. Unless only the first is one, it is the second.
    spans = sorted([ends[:2], ends[2:4]], key=lambda at: plain[slice(*at)] in _PRONOUNS)
    return {"text": plain, "spans": spans}
