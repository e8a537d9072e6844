"""The commands of a deployed site: its three processes, and backups."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scalewright_site.cli.site import LOOPBACK, Host, Port
lazy from scalewright_site import backups
lazy from scalewright_site.celery import TETHERED, Role, work
lazy from scalewright_site.home import require_secret_key
lazy from scalewright_site.serving import listen, prepare_database, set_up, web_server

Threads = Annotated[int, Option(min=1, max=64, help="How many jobs to run at once.")]


def _start() -> None:
    require_secret_key(is_shared=True)
    os.environ.setdefault("SCALEWRIGHT_LOG", "json")
    prepare_database()


def web(host: Host = LOOPBACK, port: Port = 8000) -> None:
    """Run the site alone, beside a worker and a scheduler."""
    listener, _ = listen(host, port)
    _start()
    web_server(listener).run()


def _work(role: Role, threads: int) -> None:
    if not os.environ.get(TETHERED):  # `serve` has seen to all that
        _start()
    work(role, threads)


def worker(threads: Threads = 2) -> None:
    """Run builds and other long jobs. Start as many as you like."""
    _work("worker", threads)


def scheduler(threads: Threads = 4) -> None:
    """Approve overdue work, keep up with Prolific, send mail, and resend lost jobs."""
    _work("scheduler", threads)


def backup(file: Annotated[Path, Argument(help="The zip file to write.", dir_okay=False)]) -> None:
    """Save the whole site in one file, while it runs."""
    require_secret_key(is_shared=False)
    set_up()
    manifest = backups.back_up(file)
    print(f"Saved {manifest} in {file}. It holds everyone's data, so keep it private.")


def restore(file: Annotated[Path, Argument(help="What `backup` wrote.")]) -> None:
    """Fill an empty site from a backup, on either database."""
    set_up()
    manifest = backups.restore(file)
    print(f"Restored {manifest}, as of {manifest.created_at}.")
