"""`scalewright build`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import scalewright

if TYPE_CHECKING:
    from scalewright.irt.building import Build


class Split(StrEnum):
    LABEL = "label"


class Cells(StrEnum):
    LABELS = "labels"
    CORRECT = "correct"


def build(
    responses: Annotated[Path, Argument(help="A wide or long CSV, TSV or XLSX file.")],
    out: Annotated[Path, Option(help="The folder for the scale and report.html.")],
    key: Annotated[Path | None, Option(help="Each item's gold label.")] = None,
    by: Annotated[Split | None, Option(help="Make one subscale per gold label.")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="ID", help="Leave an item out.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="ID", help="Never remove an item.")] = None,
    label: Annotated[list[str] | None, Option(help="A valid answer that is no gold label.")] = None,
    cells: Annotated[Cells | None, Option(help="What cells hold, where that is unclear.")] = None,
    guessing: Annotated[float | None, Option(help="Fix every item's guessing floor.")] = None,
    name: Annotated[str | None, Option(help="The scale's name. Default: the file's.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Build a scale from people's responses.

    Exits with 0 if there is a usable scale, 1 if there is only a report, and 2 for bad input.
    """
    from scalewright.formats.files import stem_of, write_whole
    from scalewright.report.builds import BuildReport
    from scalewright.tasks.answers import UnknownAnswer
    from scalewright_site.cli import output

    name = name or stem_of(responses)
    if Path(name).name != name:
        raise scalewright.InputError(f"--name '{name}' must be a name, not a path.")
    policy = scalewright.Policy(guessing=guessing)
    with output.progress() as report:
        report(f"Reading {responses.name}")
        gold = scalewright.read_key(key, label or ()) if key else None
        coded = None if cells is None else cells == Cells.CORRECT
        try:
            answers = scalewright.read_responses(responses, gold, coded=coded, skip=exclude or ())
        except UnknownAnswer as error:
            cure = (
                "Add a valid answer with --label, or skip" if gold else "Give one with --key. Skip"
            )
            raise UnknownAnswer(
                f"{error} {cure} a column that is no item with --exclude."
            ) from error
        result = scalewright.build(
            answers,
            key=gold,
            by=by,
            exclude=exclude or (),
            keep=keep or (),
            policy=policy,
            name=name,
            on_progress=lambda step: report(f"{step.subset}: {step.message}"),
        )

    scale_path, report_path = out / f"{name}.scale.json", out / "report.html"
    out.mkdir(parents=True, exist_ok=True)
    write_whole(report_path, BuildReport(result).page())
    if result.scale:
        result.scale.save(scale_path)
    if as_json:
        output.print_json(_summary(result, scale_path, report_path))
    else:
        _print_tables(result)
        output.say(f"Scale:  {scale_path}" if result.scale else f"No scale: {result.verdict}.")
        output.say(f"Report: {report_path}")
    if not result.scale:
        if scale_path.exists():
            typer.echo(f"{scale_path} is from an earlier build, not this one.", err=True)
        raise typer.Exit(1)


def _summary(result: "Build", scale: Path, report: Path) -> dict[str, object]:
    from scalewright.report.builds import summaries

    return {
        "verdict": result.verdict,
        "scale": str(scale) if result.scale else None,
        "report": str(report),
        "notes": result.scale.notes if result.scale else [],
        "subsets": [asdict(summary) for summary in summaries(result)],
    }


def _print_tables(result: "Build", most_removals: int = 40) -> None:
    from scalewright.report.words import figure
    from scalewright_site.cli.output import print_table, say

    subsets = result.subsets.values()
    removals = [
        (subset.name, r.item, r.reason, r.round, figure(r.statistic, 3), figure(r.threshold, 3))
        for subset in subsets
        for r in subset.removals
    ]
    if removals:
        columns = ["Items", "Removed", "Reason"], ["Round", "Statistic", "Threshold"]
        print_table(*columns, removals[:most_removals])
    if len(removals) > most_removals:
        say(f"The report lists {len(removals) - most_removals:,} more removals.")
    rows = []
    for subset in subsets:
        quality = subset.quality
        fit = quality.overall_fit if quality else None
        kept = f"{len(subset.kept)} of {subset.n_items}"
        figures = (
            figure(quality.reliability if quality else None),
            figure(fit.rmsea if fit else None, 3),
        )
        rows.append((subset.name, subset.verdict, kept, f"{subset.n_respondents:,}", *figures))
    print_table(["Items", "Verdict"], ["Kept", "Respondents", "Reliability", "RMSEA"], rows)
    for subset in subsets:
        doubts = [f"'{r.item}': {r.explanation}" for r in subset.removals if (r.statistic or 0) < 0]
        for note in doubts + (subset.notes if subset.usable else [subset.explanation]):
            say(f"{subset.name}: {note}")
    for note in result.scale.notes if result.scale else []:
        say(note)
