"""The Celery app, and the two kinds of process that run it.

A worker fits models. The scheduler does all that someone may be waiting on to be paid or let in,
from a queue of its own, so no build can hold that up.
"""

import os
import sys
import threading
import warnings
from typing import Any, Literal

from celery import Celery
from celery.exceptions import SecurityWarning
from celery.signals import setup_logging, worker_ready

lazy from annotations.actions import channels, jobs
lazy from scalewright_site.health import pulse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scalewright_site.settings")

type Role = Literal["worker", "scheduler"]

QUEUES: dict[Role, str] = {"worker": "builds", "scheduler": "errands"}
TETHERED = "SCALEWRIGHT_TETHERED"
NICENESS = 5

app = Celery("scalewright")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.task_default_queue = QUEUES["worker"]
app.conf.task_routes = {"annotations.*": {"queue": QUEUES["scheduler"]}}
app.autodiscover_tasks()
app.set_default()  # `current_app` is per thread, and requests run in threads
setup_logging.connect(lambda **_: None, weak=False)  # or Celery would replace Django's handlers


def work(role: Role, threads: int) -> None:
    """Take jobs until this process is stopped."""
    if os.environ.get(TETHERED):
        threading.Thread(target=_exit_with_server, daemon=True).start()
        # As root, Celery advises an option that whoever typed `serve` cannot give.
        warnings.simplefilter("ignore", SecurityWarning)
    worker_ready.connect(lambda **_: _once_ready(role), weak=False)
    alone: dict[str, Any] = {f"without_{name}": True for name in ("gossip", "mingle", "heartbeat")}
    worker = app.Worker(
        pool_cls="threads", concurrency=threads, queues=[QUEUES[role]], quiet=True, **alone
    )
    worker.start()
    sys.exit(worker.exitcode)


def _once_ready(role: Role) -> None:
    jobs.repeat(lambda: pulse(role), jobs.HEARTBEAT)
    if role == "worker" and sys.platform != "win32":
        os.nice(NICENESS)  # on a shared machine, annotators come first
    for chore in (jobs.resend_lost_jobs, channels.tend) if role == "scheduler" else ():
        jobs.repeat(chore, jobs.HEARTBEAT)


def _exit_with_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
