"""`scalewright baseline`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from scalewright import InputError
from scalewright_site.cli.reading import AsJson
lazy from scalewright.baselines import answers, runs
lazy from scalewright.baselines.data import read_task, task_named
lazy from scalewright.baselines.settings import settings_for
lazy from scalewright.formats.clue import Example
lazy from scalewright.formats.tags import training_size
lazy from scalewright_site.cli.output import print_json, print_table, progress, say

app = Typer(
    help="Train reference systems for CLUE's tasks and SNLI, and evaluate their answers.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

TaskName = Annotated[
    str,
    Argument(
        help="iflytek, tnews, afqmc, cmnli, ocnli, wsc, csl, cmrc2018, c3, chid, cluener or snli."
    ),
]


@app.command()
def train(
    task: TaskName,
    files: Annotated[list[Path], Argument(help="Training files.")],
    out: Annotated[Path, Option(help="The run's folder. The same command resumes it.")],
    dev: Annotated[
        list[Path] | None, Option(help="Chooses the epoch. [default: a tenth of the examples]")
    ] = None,
    model: Annotated[
        str | None,
        Option(
            help="A Hugging Face encoder's name or folder, lstm or bow. "
            "[default: google-bert/bert-base-chinese, or lstm for snli]"
        ),
    ] = None,
    size: Annotated[
        list[str] | None, Option(help="Train on so many examples: 500, 2k or all. Repeatable.")
    ] = None,
    epochs: Annotated[int | None, Option(help="[default: the task's]")] = None,
    batch_size: Annotated[int | None, Option(help="[default: the task's]")] = None,
    accumulate: Annotated[int | None, Option(help="Batches a step. [default: the task's]")] = None,
    max_length: Annotated[int | None, Option(help="In tokens. [default: the task's]")] = None,
    learning_rate: Annotated[float | None, Option(help="[default: the task's]")] = None,
    seed: int = 0,
    full_precision: Annotated[bool, Option("--full-precision", help="Use only float32.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train a baseline, and keep its best epoch.

    CHID's answers are read from beside each file: train_answer.json for train.json.
    """
    _require_extra()
    settings = settings_for(
        task_named(task).name,
        model,
        epochs=epochs,
        batch_size=batch_size,
        accumulate=accumulate,
        max_length=max_length,
        learning_rate=learning_rate,
        seed=seed,
        mixed_precision=False if full_precision else None,
    )

    def read(paths: list[Path]) -> list[Example]:
        return [example for path in paths for example in read_task(settings.task, path)]

    sizes, examples, held = list(map(_size, size or ())), read(files), read(dev) if dev else None
    with progress() as report:
        done = runs.train(settings, examples, held, out, sizes, report)
    if as_json:
        print_json(
            [{"system": r.system, "best": r.best.model_dump()} | r.model_dump() for r in done]
        )
        return
    rows = [
        (run.system, epoch.number, f"{epoch.loss:.3f}", *(f"{x:.2f}" for x in epoch.dev.values()))
        for run in done
        for epoch in [run.best]
    ]
    print_table(["System"], ["Best epoch", "Loss", *(f"Dev {m}" for m in done[0].best.dev)], rows)


@app.command()
def predict(
    run: Annotated[Path, Argument(help="The folder that train wrote.")],
    file: Annotated[Path, Argument(help="The task's file, or a scale's items.")],
    out: Annotated[Path, Option(help="A folder for the answers.")],
) -> None:
    """Write CLUE's submission file, and predictions to score."""
    _require_extra()
    with progress() as report:
        written = runs.predict(run, file, out, report)
    for path in written:
        say(f"Wrote {path}")


@app.command()
def evaluate(
    task: TaskName,
    gold: Annotated[Path, Argument(help="The task's labelled file, or CHID's answers.")],
    predictions: Annotated[Path, Argument(help="A submission file, or predictions.jsonl.")],
    as_json: AsJson = False,
) -> None:
    """Give CLUE's official metrics, as percentages. This needs no PyTorch."""
    found = answers.evaluate(task, gold, predictions)
    if as_json:
        print_json(found)
    else:
        row = [f"{x:,}" if isinstance(x, int) else f"{x:.2f}" for x in found.values()]
        print_table([], list(found), [row])


def _size(text: str) -> int | None:
    try:
        size = None if text.lower() == "all" else training_size(text)
    except InputError as error:
        raise InputError(f"In --size, {error}.") from error
    if size and not size.is_integer():
        raise InputError(f"In --size, {size:g} is not a whole number of examples.")
    return int(size) if size else None


def _require_extra() -> None:
    try:
        import_module("scalewright.baselines.runs")
    except ImportError as error:
        raise InputError(
            f"Training and predicting need PyTorch and transformers ({error}). Run: "
            "pip install 'scalewright[baselines]'"
        ) from error
