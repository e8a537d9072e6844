"""Options and reading that the commands on responses share."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import scalewright

if TYPE_CHECKING:
    from scalewright.tasks.answers import Answers


class Split(StrEnum):
    LABEL = "label"
    FACTOR = "factor"


class Cells(StrEnum):
    LABELS = "labels"
    CORRECT = "correct"


ResponsesFile = Annotated[Path, Argument(help="A wide or long CSV, TSV or XLSX file.")]
KeyFile = Annotated[Path | None, Option(help="Each item's gold label.")]
By = Annotated[Split | None, Option(help="Make one subscale per gold label, or per factor.")]
Exclude = Annotated[list[str] | None, Option(metavar="ID", help="Leave an item out.")]
Labels = Annotated[list[str] | None, Option(help="A valid answer that is no gold label.")]
CellsHold = Annotated[Cells | None, Option(help="What cells hold, where that is unclear.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]


def read(
    responses: Path,
    key: Path | None,
    labels: Sequence[str] | None,
    cells: Cells | None,
    exclude: Sequence[str] | None,
) -> tuple["Answers", "scalewright.Key | None"]:
    from scalewright.tasks.answers import UnknownAnswer

    gold = scalewright.read_key(key, labels or ()) if key else None
    coded = None if cells is None else cells == Cells.CORRECT
    try:
        return scalewright.read_responses(responses, gold, coded=coded, skip=exclude or ()), gold
    except UnknownAnswer as error:
        cure = "Add a valid answer with --label, or skip" if gold else "Give one with --key. Skip"
        raise UnknownAnswer(f"{error} {cure} a column that is no item with --exclude.") from error
