"""The `scalewright` command. Its modules import lazily, so help is instant."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from scalewright import InputError, __version__
from scalewright_site.cli import (
    baseline,
    build,
    deploy,
    diversity,
    export,
    forecast,
    importing,
    language,
    score,
    short_form,
    site,
)
lazy from scalewright_site.cli.output import printable

# Left as None, a group's unused --help has Typer load pydantic, and its commands' help takes
# twice as long.
_UNASKED = {"help": False}

LONG_RUNNING = ("demo", "serve", "web", "worker", "scheduler", "baseline")

app = typer.Typer(
    context_settings={"default_map": {**_UNASKED, "language": _UNASKED, "baseline": _UNASKED}},
    help="Measure language systems against people.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(site.demo, site.serve, site.invite),
    *(forecast.forecast, build.build, score.score, short_form.short_form, export.export),
    diversity.diversity,
    *(deploy.web, deploy.worker, deploy.scheduler, deploy.backup, deploy.restore),
):
    app.command()(command)
app.command("import")(importing.import_file)
app.add_typer(language.app, name="language")
app.add_typer(baseline.app, name="baseline")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"scalewright {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    # The engine's matrices are small, and BLAS threads cost more to wake than they save.
    if context.invoked_subcommand != "baseline":
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    # A brief command would spend a fifth of its time searching imported code for garbage.
    if context.invoked_subcommand not in LONG_RUNNING:
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    # Django's checks would have the worker and the scheduler load every page and the API.
    os.environ.setdefault("CELERY_SKIP_CHECKS", "1")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal can show θ
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {printable(error)}", file=sys.stderr)
        sys.exit(2)
