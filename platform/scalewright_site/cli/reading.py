"""Options and reading that the commands on responses share."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option, echo

import scalewright
lazy from scalewright.formats.exports.choosing import Choices
lazy from scalewright.tasks.answers import Answers, UnknownAnswer
lazy from scalewright_site.cli.output import printable


class Split(StrEnum):
    LABEL = "label"
    FACTOR = "factor"


class Cells(StrEnum):
    LABELS = "labels"
    CORRECT = "correct"


ResponsesFile = Annotated[
    Path, Argument(help="A table, or another tool's export or folder of logs.")
]
KeyFile = Annotated[Path | None, Option(help="Each item's gold label.")]
By = Annotated[Split | None, Option(help="Make one subscale per gold label, or per factor.")]
Exclude = Annotated[list[str] | None, Option(metavar="ID", help="Leave an item out.")]
Labels = Annotated[list[str] | None, Option(help="A valid answer that is no gold label.")]
CellsHold = Annotated[Cells | None, Option(help="What cells hold, where that is unclear.")]
Question = Annotated[
    str, Option(metavar="NAME", help="In an export: the question or task to read.")
]
ItemColumn = Annotated[str, Option(metavar="NAME", help="In an export: what identifies an item.")]
RespondentColumn = Annotated[str, Option(metavar="NAME", help="In an export: who answered.")]
Metric = Annotated[str, Option(metavar="NAME", help="In lm-eval logs: the metric to read.")]
Filter = Annotated[str, Option(metavar="NAME", help="In lm-eval logs: the filter to read.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]


def read(
    responses: Path,
    key: Path | None,
    labels: Sequence[str] | None,
    cells: Cells | None,
    exclude: Sequence[str] | None,
    **choices: Unpack[Choices],
) -> tuple[Answers, scalewright.Key | None]:
    """Read, and say on standard error what was made of an export."""
    gold = scalewright.read_key(key, labels or ()) if key else None
    try:
        answers = scalewright.read_responses(
            responses, gold, coded=is_coded(cells), skip=exclude or (), **choices
        )
    except UnknownAnswer as error:
        cure = "Add a valid answer with --label, or skip" if gold else "Give one with --key. Skip"
        raise UnknownAnswer(f"{error} {cure} a column that is no item with --exclude.") from error
    if answers.summary:
        echo(printable(answers.summary), err=True)
    return answers, gold


def is_coded(cells: Cells | None) -> bool | None:
    return None if cells is None else cells == Cells.CORRECT


def choices(
    question: str, item_column: str, respondent_column: str, metric: str, filter: str
) -> Choices:
    return {
        "question": question,
        "item_column": item_column,
        "respondent_column": respondent_column,
        "metric": metric,
        "filter": filter,
    }
