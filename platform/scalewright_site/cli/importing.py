"""`scalewright import`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

import scalewright
from scalewright_site.cli import reading
lazy from scalewright.errors import some_of
lazy from scalewright.formats.files import write_whole
lazy from scalewright.formats.writing import csv_text
lazy from scalewright.tasks.answers import Answers
lazy from scalewright_site.cli.output import print_json, print_table, say


def import_file(
    responses: reading.ResponsesFile,
    out: Annotated[Path | None, Option(help="The CSV file to write the long table to.")] = None,
    key: reading.KeyFile = None,
    exclude: reading.Exclude = None,
    label: reading.Labels = None,
    cells: reading.CellsHold = None,
    question: reading.Question = "",
    item_column: reading.ItemColumn = "",
    respondent_column: reading.RespondentColumn = "",
    metric: reading.Metric = "",
    filter: reading.Filter = "",
    as_json: reading.AsJson = False,
) -> None:
    """Turn another tool's export into a table of respondent, item and answer.

    Reads Mechanical Turk, Label Studio, Qualtrics, Crowd-Kit, Item Response Warehouse,
    py-irt and lm-evaluation-harness files. Without --out, it shows the first rows.
    """
    if out and (out.is_dir() or out.resolve() == responses.resolve()):
        raise scalewright.InputError(f"--out must name a new file, and {out} is not one.")
    choices = reading.choices(question, item_column, respondent_column, metric, filter)
    gold = scalewright.read_key(key, label or ()) if key else None
    answers = scalewright.import_responses(
        responses, gold, coded=reading.is_coded(cells), skip=exclude or (), **choices
    )
    table = answers.to_frame()
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_whole(out, "".join(csv_text(list(table.columns), [table.to_numpy().tolist()])))
    if as_json:
        summary = asdict(answers.summary) if answers.summary else {}
        print_json(_sizes(answers) | {"labels": answers.labels} | summary)
        return
    if not out:
        print_table(list(table.columns), [], table.head().to_numpy().tolist())
    _describe(answers)
    say(f"Table: {out}" if out else "Add --out TABLE.csv to write the whole table.")


def _sizes(answers: Answers) -> dict[str, object]:
    return {
        "answers": len(answers.values),
        "respondents": len(answers.respondents),
        "items": len(answers.items),
    }


def _describe(answers: Answers) -> None:
    say(answers.summary or "Read as a plain table.")
    held = f"Labels: {some_of(answers.labels, 12)}" if answers.labels else "1 is right, 0 wrong"
    say(f"{answers.size}. {held}.")
