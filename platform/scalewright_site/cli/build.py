"""`scalewright build`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import scalewright
from scalewright_site.cli import reading
lazy from scalewright.errors import some_of
lazy from scalewright.formats.files import stem_of, write_whole
lazy from scalewright.irt.building import Build
lazy from scalewright.report.builds import BuildReport, summaries
lazy from scalewright.report.words import figure
lazy from scalewright_site.cli import output
lazy from scalewright_site.cli.output import print_table, say


class Kind(StrEnum):
    DEFAULT = "default"
    BENCHMARK = "benchmark"


def build(
    responses: reading.ResponsesFile,
    out: Annotated[Path, Option(help="The folder for the scale and report.html.")],
    key: reading.KeyFile = None,
    by: reading.By = None,
    policy: Annotated[Kind, Option(help="Use benchmark for models' answers.")] = Kind.DEFAULT,
    exclude: reading.Exclude = None,
    keep: Annotated[list[str] | None, Option(metavar="ID", help="Never remove an item.")] = None,
    label: reading.Labels = None,
    cells: reading.CellsHold = None,
    guessing: Annotated[float | None, Option(help="Fix every item's guessing floor.")] = None,
    name: Annotated[str | None, Option(help="The scale's name. Default: the file's.")] = None,
    question: reading.Question = "",
    item_column: reading.ItemColumn = "",
    respondent_column: reading.RespondentColumn = "",
    metric: reading.Metric = "",
    filter: reading.Filter = "",
    as_json: reading.AsJson = False,
) -> None:
    """Build a scale from people's responses, or from models'.

    Exits with 0 if there is a usable scale, 1 if there is only a report, and 2 for bad input.
    """
    name = name or (responses.resolve().name if responses.is_dir() else stem_of(responses))
    if Path(name).name != name:
        raise scalewright.InputError(f"--name '{name}' must be a name, not a path.")
    thresholds = scalewright.Policy(guessing=guessing, benchmark=policy == Kind.BENCHMARK)
    choices = reading.choices(question, item_column, respondent_column, metric, filter)
    with output.progress() as report:
        report(f"Reading {responses.name}")
        answers, gold = reading.read(responses, key, label, cells, exclude, **choices)
        if policy == Kind.DEFAULT and len(answers.items) > max(len(answers.respondents), 200):
            typer.echo("If these respondents are models, use --policy benchmark.", err=True)
        result = scalewright.build(
            answers,
            key=gold,
            by=by,
            exclude=exclude or (),
            keep=keep or (),
            policy=thresholds,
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


def _summary(result: Build, scale: Path, report: Path) -> dict[str, object]:
    return {
        "verdict": result.verdict,
        "scale": str(scale) if result.scale else None,
        "report": str(report),
        "notes": result.scale.notes if result.scale else [],
        "subsets": [asdict(summary) for summary in summaries(result)],
        "proposal": result.proposal,
        "structure": result.structure and asdict(result.structure),
        "short_tests": result.short_tests and asdict(result.short_tests),
    }


def _print_tables(result: Build, most_removals: int = 40) -> None:
    subsets = result.subsets.values()
    removals = [
        (subset.name, r.item, r.reason, r.round, figure(r.statistic, 3), figure(r.threshold, 3))
        for subset in subsets
        for r in subset.removals
    ]
    if few := 0 < len(removals) <= most_removals:
        print_table(["Items", "Removed", "Reason"], ["Round", "Statistic", "Threshold"], removals)
    elif removals:
        counts = [
            (subset.name, reason, some_of((r.item for r in group), 3), f"{len(group):,}")
            for subset in subsets
            for reason, group in subset.removals_by_reason.items()
        ]
        print_table(["Items", "Reason", "Removed"], ["Count"], counts)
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
        for note in doubts * few + [subset.explanation] * (not subset.usable) + subset.notes:
            say(f"{subset.name}: {note}")
    for note in result.scale.notes if result.scale else []:
        say(note)
    if result.structure and result.proposal:
        say(f"{result.structure.explanation} Build again with --by {result.proposal}.")
    if tests := result.short_tests:
        say(f"A short form of {len(tests.items)} items: {tests.form}")
        say(f"An adaptive test of as many: {tests.adaptive}")
