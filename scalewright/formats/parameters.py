"""A subscale's item parameters, in the layouts of other IRT tools."""

import json
import re

from scalewright.errors import InputError, some_of
from scalewright.formats.writing import csv_text
from scalewright.irt.scale import Scale
from scalewright.irt.subscale import Subscale


def _mirt(subscale: Subscale) -> str:
    """The columns of `coef(model, simplify = TRUE)$items`, where `d` is the intercept −a·b."""
    rows = [(item.id, item.a, -item.a * item.b, item.c, 1) for item in subscale.items]
    return "".join(csv_text(["X", "a1", "d", "g", "u"], [rows]))


def _py_irt(subscale: Subscale) -> str:
    """`best_parameters.json`. It has no abilities, since no respondent is ever published."""
    items = subscale.items
    floors = [item.c for item in items]
    content = {
        "ability": [],
        "diff": [item.b for item in items],
        "disc": [item.a for item in items],
        **({"lambdas": floors} if any(floors) else {}),
        "irt_model": "3pl" if any(floors) else "2pl",
        "item_ids": {str(at): str(item.id) for at, item in enumerate(items)},
        "subject_ids": {},
    }
    return json.dumps(content) + "\n"


LAYOUTS = {"mirt": (_mirt, "csv"), "py-irt": (_py_irt, "json")}


def parameter_file(scale: Scale, layout: str, subscale: str | None = None) -> tuple[str, str]:
    """The end of the file's name, and its text. A file holds one ability, so one subscale."""
    names = [part.name for part in scale.subscales]
    if layout not in LAYOUTS:
        raise InputError(f"Choose a layout from {some_of(LAYOUTS)}.")
    if subscale not in names and (subscale or len(names) > 1):
        raise InputError(f"Choose a subscale from {some_of(names, 12)}.")
    (write, extension), at = LAYOUTS[layout], names.index(subscale) if subscale else 0
    part = f"-{at + 1}-{re.sub(r'[^0-9A-Za-z]+', '-', names[at])[:40]}".rstrip("-")
    return f"{part * (len(names) > 1)}.{layout}.{extension}", write(scale.subscales[at])
