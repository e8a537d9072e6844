"""`scalewright short-form`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import scalewright
from scalewright_site.cli.reading import AsJson, Filter, ItemColumn, Metric
lazy from scalewright.evaluation.results import rows_of
lazy from scalewright.report.words import figure, percent, percentile
lazy from scalewright_site.cli.output import print_json, print_table, printable, say


def short_form(
    scale: Annotated[Path, Argument(help="A .scale.json file, built with --policy benchmark.")],
    predictions: Annotated[Path | None, Argument(help="Models' answers to the form.")] = None,
    size: Annotated[int, Option(help="How many items.")] = 100,
    item_column: ItemColumn = "",
    metric: Metric = "",
    filter: Filter = "",
    as_json: AsJson = False,
) -> None:
    """List a benchmark's short form or, given answers to it, predict models' full accuracy."""
    loaded = scalewright.load(scale)
    form, scores = loaded.short_form(size), []
    if predictions:
        answers = scalewright.read_predictions(
            predictions, loaded, item_column=item_column, metric=metric, filter=filter
        )
        if answers.summary:
            echo(printable(answers.summary), err=True)
        table = form.score(answers)
        scores = rows_of(table.rename_axis("system").reset_index())
    if as_json:
        items = form.items.index.tolist()
        print_json({"items": items, "held_out": asdict(form.held_out), "scores": scores})
        return
    if not scores:
        for item in form.items.index:
            say(item)
        echo(form.held_out, err=True)  # so that the list alone can go to a file
        return
    rows = [
        (
            s["system"],
            percent(s["accuracy"], 1),
            f"{percent(s['accuracy_low'], 1)} to {percent(s['accuracy_high'], 1)}",
            figure(s["theta"]),
            "–" if s["percentile"] is None else percentile(s["percentile"]),
        )
        for s in scores
    ]
    among = f"Percentile among {loaded.population}"
    print_table(["System"], ["Full accuracy", "95% interval", "θ", among], rows)
    for s in scores:
        if s["note"]:
            say(f"{s['system']}: {s['note']}")
    say(form.held_out)
