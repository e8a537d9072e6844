"""The `.scale.json` format, described in docs/files.md."""

import json
import os

from pydantic import TypeAdapter, ValidationError

from scalewright.errors import InputError
from scalewright.formats.files import Source, decode, first_fault, name_of, read_bytes, write_whole
from scalewright.irt.scale import Scale

FORMAT = "scalewright.scale"
VERSION = 1
ABOUT = {
    "model": "P(correct) = c + (1 - c) / (1 + exp(-a * (theta - b))), with no 1.7 factor",
    "population": "theta is standard normal among the respondents who built the scale",
    "theta": "the posterior mean (EAP), with the posterior standard deviation as its se",
    "percentile": "100 * Phi(theta); if there are thetas, the rank among them",
    "interval": "theta +/- 1.96 * sqrt(se^2 + (1 + theta^2 / 2) / respondents)",
    "subscales": "score every one; the headline result is that of the lowest theta",
    "score_shares": "the share of people with 0, 1, 2, ... of a subscale's items right",
    "controls": "unscored items that expose a system which always gives one label",
    "pool": "every item of the build, kept or not, in the original order",
    "votes": "how many people gave each label to each item",
    "abilities": "the share of people with theta in each third from -4 to 4",
    "bank": "base64 of zlib of a byte per model and item: 0 is no answer, 1 wrong, 2 right",
}

_SCALE = TypeAdapter(Scale)


def dumps(scale: Scale) -> str:
    content = {"format": FORMAT, "version": VERSION, "about": ABOUT}
    return json.dumps(
        content | _SCALE.dump_python(scale, mode="json"), indent=1, ensure_ascii=False
    )


def save(scale: Scale, path: str | os.PathLike[str]) -> None:
    write_whole(path, dumps(scale) + "\n")


def load(source: Source) -> Scale:
    """Open a `.scale.json` file."""
    name = name_of(source)
    try:
        content = json.loads(decode(name, read_bytes(source)))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not a scale file: it is not JSON ({error}).") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{name} is not a scale file: its 'format' is not '{FORMAT}'.")
    if (version := content.get("version")) != VERSION:
        raise InputError(
            f"{name} is in format version {version}, and this Scalewright reads version "
            f"{VERSION}. Upgrade Scalewright."
        )
    try:
        return _SCALE.validate_python(content)
    except ValidationError as error:
        raise InputError(f"{name} is damaged {first_fault(error)}.") from error
