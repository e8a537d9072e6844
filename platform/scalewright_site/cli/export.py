"""`scalewright export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scalewright
lazy from scalewright.formats.files import write_whole
lazy from scalewright.formats.parameters import parameter_file
lazy from scalewright_site.cli.output import say


class Layout(StrEnum):
    MIRT = "mirt"
    PY_IRT = "py-irt"


def export(
    scale: Annotated[Path, Argument(help="A .scale.json file.")],
    to: Annotated[Layout, Option(help="The tool whose layout to write.")],
    out: Annotated[Path, Option(help="The folder to write to.")] = Path(),
) -> None:
    """Write a scale's item parameters for another IRT tool, one file per subscale."""
    loaded = scalewright.load(scale)
    out.mkdir(parents=True, exist_ok=True)
    for subscale in loaded.subscales:
        suffix, text = parameter_file(loaded, to, subscale.name)
        write_whole(path := out / (scale.stem.removesuffix(".scale") + suffix), text)
        say(f"{subscale.name}: {path}")
