"""`scalewright forecast`."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

import scalewright
from scalewright_site.cli import reading
lazy from scalewright.report.words import figure
lazy from scalewright_site.cli.output import print_json, print_table, say


def forecast(
    responses: reading.ResponsesFile,
    precision: Annotated[
        float, Option(help="The standard error wanted for the median item's difficulty.")
    ] = 0.15,
    key: reading.KeyFile = None,
    by: reading.By = None,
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
    """Forecast how many more annotators a precision needs, from the responses so far."""
    choices = reading.choices(question, item_column, respondent_column, metric, filter)
    answers, gold = reading.read(responses, key, label, cells, exclude, **choices)
    found = scalewright.forecast(answers, precision, key=gold, by=by, exclude=exclude or ())
    if as_json:
        print_json({"more": found.more, "explanation": found.explanation} | asdict(found))
        return
    rows = [
        (
            name,
            figure(outlook.answers_per_item, 0),
            figure(outlook.precision),
            figure(outlook.needs[0].more if outlook.needs else None, 0),
        )
        for name, outlook in found.sets.items()
    ]
    print_table(["Items"], ["Answers each", "Precision now", "More annotators"], rows)
    say(found.explanation)
