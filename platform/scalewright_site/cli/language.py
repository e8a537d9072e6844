"""`scalewright language`."""

import csv
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup
lazy import pandas as pd

from scalewright.errors import InputError, count, is_storable
from scalewright_site.cli.reading import AsJson
lazy from scalewright import language
lazy from scalewright.formats.writing import inert
lazy from scalewright.language import LANGUAGES, Identifier, Tuning, check_language, load_models
lazy from scalewright.language.reading import names_file, read_labelled, read_texts, read_training
lazy from scalewright.report.words import figure, percent
lazy from scalewright_site.cli.output import print_json, print_table, printable, say

MOST_IN_TABLE = 200


class _IdentifyByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, "--help"):
            args = ["identify", *args]
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_IdentifyByDefault,
    help='Identify the language of texts: scalewright language "some text".',
    epilog="For candidates, boosts and the other controls: scalewright language identify --help",
    no_args_is_help=True,
)

Candidates = Annotated[
    list[str] | None,
    Option("--candidates", "-c", metavar="en,de", help="The languages to choose from."),
]
ModelSources = Annotated[
    list[str] | None,
    Option(metavar="PATH", help="A folder of .lm files, a .npz or 'shipped'. The first one wins."),
]
ProfileFile = Annotated[Path | None, Option(help="Controls saved by tune.")]
Classic = Annotated[bool, Option("--classic", help="Follow TextCat's own rules exactly.")]
Column = Annotated[str, Option(metavar="NAME", help="The table's column of texts.")]
LabelColumn = Annotated[str, Option(metavar="NAME", help="The table's column of languages.")]


@app.command()
def identify(
    text: Annotated[
        list[str] | None,
        Argument(help="A text, a file of lines, a table, or - for standard input."),
    ] = None,
    file: Annotated[Path | None, Option(help="A file, never taken for a text.")] = None,
    column: Column = "",
    candidates: Candidates = None,
    expect: Annotated[
        str, Option(metavar="LANGUAGE", help="Say match, mismatch or unsure instead.")
    ] = "",
    boost: Annotated[
        list[str] | None, Option(metavar="en=0.14", help="Cut a language's cost by this share.")
    ] = None,
    prior: Annotated[
        list[str] | None, Option(metavar="en=0.8", help="A language's share of the texts.")
    ] = None,
    results_ratio: Annotated[float | None, Option(help="Return costs within this of best.")] = None,
    max_returned: Annotated[int | None, Option(help="Abstain if more are returned.")] = None,
    min_length: Annotated[int | None, Option(help="Abstain on fewer characters.")] = None,
    max_proportion: Annotated[
        float | None, Option(help="Abstain past this share of worst.")
    ] = None,
    min_confidence: Annotated[float | None, Option(help="Abstain on less confidence.")] = None,
    max_ngrams: Annotated[int | None, Option(help="Use this many of each model.")] = None,
    profile: ProfileFile = None,
    models: ModelSources = None,
    classic: Classic = False,
    as_json: AsJson = False,
) -> None:
    """Give each text's language and confidence. The word `identify` may be left out."""
    controls = {
        "boosts": _numbers("--boost", boost),
        "priors": _numbers("--prior", prior),
        "results_ratio": results_ratio,
        "max_returned": max_returned,
        "min_length": min_length,
        "max_proportion": max_proportion,
        "min_confidence": min_confidence,
        "max_ngrams": max_ngrams,
    }
    controls = {name: value for name, value in controls.items() if value is not None}
    if expect and (controls or candidates or profile or models or classic):
        raise InputError("--expect has fixed rules, and takes no candidates or other controls.")
    texts = _texts(text or [], file, column)
    if expect:
        found = check_language(texts, expect)
    else:
        found = _identifier(candidates, models, profile, classic, **controls).identify_many(texts)
    _print_found(found.assign(text=texts), as_json)


@app.command()
def train(
    files: Annotated[
        list[Path], Argument(help="Text files named by language (en.txt), or labelled tables.")
    ],
    out: Annotated[Path, Option(help="A folder for .lm files, or one .npz file.")],
    size: Annotated[int | None, Option(help="The n-grams to keep for each language.")] = None,
    min_freq: Annotated[int, Option(help="Keep only n-grams seen more often.")] = 0,
    php: Annotated[bool, Option("--php", help="Write the PHP version's .lm files.")] = False,
    classic: Classic = False,
    column: Column = "",
    label_column: LabelColumn = "",
) -> None:
    """Make language models from your own text."""
    texts = read_training(files, column, label_column)
    models = language.train(texts, size=size, min_freq=min_freq, classic=classic)
    language.save_models(models, out, php=php)
    say(f"Wrote {count(len(models), 'model')} to {out}: {', '.join(models)}.")


@app.command()
def tune(
    table: Annotated[Path, Argument(help="A table of texts and their languages.")],
    out: Annotated[Path, Option(help="Where to save the profile.")] = Path("language.profile.json"),
    precision: Annotated[float | None, Option(help="Aim for this, and not for F0.5.")] = None,
    per_language: Annotated[
        bool, Option("--per-language", help="Give each language its own threshold.")
    ] = False,
    column: Column = "",
    label_column: LabelColumn = "",
    candidates: Candidates = None,
    models: ModelSources = None,
    classic: Classic = False,
    as_json: AsJson = False,
) -> None:
    """Choose the controls from labelled texts, and save a profile."""
    tuning = language.tune(
        *read_labelled(table, column, label_column),
        target_precision=precision,
        per_language=per_language,
        start=_identifier(candidates, models, None, classic),
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    tuning.profile.save(out)
    if as_json:
        print_json(tuning.model_dump())
    else:
        _print_tuning(tuning, out)


def _identifier(
    candidates: list[str] | None,
    models: list[str] | None,
    profile: Path | None,
    classic: bool,
    **controls: Any,
) -> Identifier:
    controls |= {"classic": True} if classic else {}
    loaded = load_models(*models or [])
    return Identifier(_listed(candidates) or None, models=loaded, profile=profile, **controls)


def _listed(given: list[str] | None) -> list[str]:
    return [part.strip() for part in ",".join(given or []).split(",") if part.strip()]


def _numbers(option: str, given: list[str] | None) -> dict[str, float] | None:
    try:
        return {k.strip(): float(v) for k, v in (p.split("=") for p in _listed(given))} or None
    except ValueError as error:
        raise InputError(f"{option} takes a language and a number, as in en=0.14.") from error


def _texts(words: list[str], file: Path | None, column: str) -> "pd.Series[str]":
    if bool(words) == bool(file):
        raise InputError("Give either a text or a file.")
    if words == ["-"]:
        return read_texts(sys.stdin.buffer, column)
    if len(words) > 1 and all(map(names_file, words)):
        raise InputError("Give one file at a time.")
    if file or column or (len(words) == 1 and names_file(words[0])):
        return read_texts(file or words[0], column)
    if not is_storable(words):
        raise InputError("The text is not UTF-8.")
    return pd.Series([" ".join(words)], [1], object)


def _print_found(found: pd.DataFrame, as_json: bool) -> None:
    """Up to a few screens of rows make a table. More are tab-separated, which is far quicker."""
    found = found.rename_axis("row").reset_index()
    if as_json:
        print(found.to_json(orient="records", double_precision=6))
        return
    if "verdict" in found:
        answers = found["verdict"]
    else:
        answers = found["language"].where(found["reason"] == "", "none: " + found["reason"])
    names = found["best"].map(lambda code: LANGUAGES.get(code, code))
    columns = [found["row"], found["text"], answers, names.where(found["confidence"] > 0, "")]
    rows = [
        (str(row), printable(text[:39] + "…" * (len(text) > 39)), answer, name, f"{chance:.3f}")
        for row, text, answer, name, chance in zip(
            *(each.tolist() for each in [*columns, found["confidence"]]), strict=True
        )
    ]
    header = ["Row", "Text", "Verdict" if "verdict" in found else "Language", "Best guess"]
    if len(rows) <= MOST_IN_TABLE:
        print_table(header, ["Confidence"], rows)
    else:
        safe = ((row, inert(text), *rest) for row, text, *rest in rows)
        writer = csv.writer(sys.stdout, "excel-tab", lineterminator="\n")
        writer.writerows([(*header, "Confidence"), *safe])


def _print_tuning(tuning: Tuning, out: Path) -> None:
    results = {"all, before": tuning.before, "all, tuned": tuning.after, **tuning.after.languages}
    rows = [
        (name, r.texts, r.answered, percent(r.precision, 1), percent(r.recall, 1), figure(r.f05, 3))
        for name, r in results.items()
    ]
    print_table(["Held out"], ["Texts", "Answered", "Precision", "Recall", "F0.5"], rows)
    profile = tuning.profile
    say(f"Candidates: {', '.join(profile.candidates)}.")
    say(f"It answers from a confidence of {profile.min_confidence}.")
    for note in tuning.notes:
        say(note)
    say(f"Tuned on {tuning.tuned_texts:,} texts. Use it with --profile {out}")
