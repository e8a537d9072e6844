"""`scalewright score`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scalewright
from scalewright_site.cli.reading import AsJson, Filter, ItemColumn, Metric, Question
lazy from scalewright.errors import count, some_of
lazy from scalewright.evaluation.growth import families_of
lazy from scalewright.evaluation.results import Families, Result
lazy from scalewright.formats.exports.choosing import Choices
lazy from scalewright.formats.files import write_whole
lazy from scalewright.formats.tags import as_tags, require_systems
lazy from scalewright.irt.scale import Scale
lazy from scalewright.report import results as reports
lazy from scalewright.report.words import COLUMNS, figure, figures, notes, percent, points, size
lazy from scalewright_site.cli.output import print_json, print_table, say

MOST_IN_FULL = 10


def score(
    scale: Annotated[Path, Argument(help="A .scale.json file.")],
    predictions: Annotated[list[Path], Argument(help="Files of predictions, or folders of logs.")],
    tags: Annotated[Path | None, Option(help="A table of system, family, training_size.")] = None,
    report: Annotated[Path | None, Option(help="Also write an HTML report with charts.")] = None,
    items: Annotated[bool, Option("--items", help="Add every answer to the JSON.")] = False,
    families: Annotated[bool, Option("--families", help="Compare families instead.")] = False,
    question: Question = "",
    item_column: ItemColumn = "",
    metric: Metric = "",
    filter: Filter = "",
    as_json: AsJson = False,
) -> None:
    """Give systems an ability and a percentile among the scale's people, or models.

    A predictions file has an item column, and either label, a probability column for
    each label, or correct (0/1).
    """
    loaded = scalewright.load(scale)
    choices = Choices(question=question, item_column=item_column, metric=metric, filter=filter)
    results = _results(loaded, predictions, tags, choices, items=items or families or bool(report))
    trends = families_of(loaded, results) if families or report else None
    if families and not (trends and trends["changes"]):
        raise scalewright.InputError(
            "No system has both a family and a training_size, and answers every item. Add those "
            "columns, or use --tags."
        )
    if report:
        report.parent.mkdir(parents=True, exist_ok=True)
        write_whole(report, reports.page(results, trends, loaded))
    for result in () if items else results:
        result.pop("items", None)
    if as_json:
        print_json(trends if families else results)
    elif families and trends:
        _print_families(trends)
    else:
        _print_results(results)
        for note in loaded.all_notes:
            say(note)


def _results(
    scale: Scale, paths: list[Path], tags: Path | None, choices: Choices, *, items: bool
) -> list[Result]:
    read = [scalewright.read_predictions(path, scale, **choices) for path in paths]
    files_with = Counter(
        name
        for each in dict(zip(paths, read, strict=True)).values()
        for name in set(each.respondents)
    )
    read = [
        each.renamed(
            {name: f"{name} ({path})" for name in each.respondents if files_with[name] > 1}
        )
        for path, each in zip(paths, read, strict=True)
    ]
    if tags:
        table = as_tags(tags)
        require_systems(table, [name for each in read for name in each.respondents])
        read = [each.tagged(table) for each in read]
    return [r for each in read for r in scalewright.assess(scale, each).results(items=items)]


def _print_results(results: list[Result]) -> None:
    rows = []
    for result in results:
        parts = result["subscales"] if len(result["subscales"]) > 1 else {}
        rows.append((result["system"], "weakest" if parts else "all", *figures(result)))
        rows += [("", f"  {name}", *figures(part)) for name, part in parts.items()]
    print_table(["System", "Subscale"], COLUMNS, rows)
    for result in results:
        remarks = notes(result)
        if distance := result["hellinger"]:
            remarks.append(
                f"Hellinger distance to the crowd: mean {figure(distance['mean'], 3)}, "
                f"root of summed squares {figure(distance['root_sum_squares'], 3)}."
            )
        for remark in remarks + (_details(result) if len(results) <= MOST_IN_FULL else []):
            say(f"{result['system']}: {remark}")


def _details(result: Result) -> list[str]:
    lines = []
    for name, found in ("misses", result["surprising_misses"]), ("hits", result["surprising_hits"]):
        if listed := ", ".join(f"{a['item']} ({percent(a['expected'])})" for a in found[:3]):
            lines.append(f"Most surprising {name}, with the chance of being right: {listed}.")
    if bands := result["by_difficulty"]["bands"]:
        shares = ", ".join(percent(band["accuracy"]) for band in bands)
        lines.append(f"Accuracy from the easiest items to the hardest: {shares}.")
    if missing := result["missing_items"]:
        lines.append(f"Unanswered: {some_of(missing)}.")
    if removed := result["passed_over"]:
        lines.append(f"Not scored: {count(len(removed), 'item')} that the build removed.")
    return lines


def _print_families(found: Families) -> None:
    terms = [
        (t["family"], t["term"], figure(t["estimate"], 3), figure(t["se"], 3))
        for t in found["fits"]
    ]
    print_table(["Family", "Term"], ["Estimate", "SE"], terms)
    rows = [
        (
            c["family"],
            c["items"],
            size(c["training_size"]),
            percent(c["accuracy"], 1),
            points(c["step"]),
            points(c["cumulative"]),
        )
        for c in found["changes"]
    ]
    print_table(["Family", "Items"], ["Training size", "Accuracy", "Step", "Cumulative"], rows)
    if found["left_out"]:
        say(f"Left out, for lacking a tag or some answers: {', '.join(found['left_out'])}.")
