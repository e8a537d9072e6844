"""Queue jobs, run each once, and send again those that a crash or a broker has lost."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from celery import current_app
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F
from django.utils import timezone

from annotations.models import Job
from scalewright import InputError

HEARTBEAT = timedelta(seconds=3)
LOST_AFTER = timedelta(seconds=20)
MAX_ATTEMPTS = 3

logger = logging.getLogger(__name__)


class Superseded(Exception):
    """This run was taken for dead, and the job now belongs to another."""


class TryAgain(Exception):
    """A service that the job needs is down. The job is left to be taken for lost, and resent."""


class Run:
    """One attempt at a job. Its writes count only while no later attempt has begun."""

    def __init__(self, job_id: int, attempt: int) -> None:
        self.row = Job.objects.filter(pk=job_id, attempt=attempt, state=Job.State.RUNNING)
        self.log: list[str] = []

    def write(self, **fields: object) -> bool:
        return bool(self.row.update(heartbeat=timezone.now(), **fields))

    def report(self, step: str, *, keep: bool = False) -> None:
        self.log += [step] * keep
        if not self.write(step="" if keep else step, log=self.log):
            raise Superseded


def enqueue(task: str) -> Job:
    job = Job.objects.create(task=task)
    # If the broker is down, the queued row remains and is sent again later.
    transaction.on_commit(lambda: _send(job), robust=True)
    return job


def _send(job: Job) -> None:
    current_app.send_task(job.task, [job.pk], ignore_result=True)


def run(job_id: int, work: Callable[[Run], None]) -> None:
    """Do `work` if the job is still waiting, so that a message delivered twice does no harm."""
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    attempt, task = queued.values_list("attempt", "task").first() or (0, "")
    if not task or not queued.filter(attempt=attempt).update(
        state=Job.State.RUNNING, attempt=F("attempt") + 1, heartbeat=timezone.now(), log=[]
    ):
        return
    this = Run(job_id, attempt + 1)
    stop, about = (
        repeat(this.write, HEARTBEAT),
        {"job": job_id, "task": task, "attempt": attempt + 1},
    )
    logger.info("job started", extra=about)
    try:
        work(this)
        this.write(state=Job.State.DONE, step="")
        logger.info("job done", extra=about)
    except Superseded:
        pass
    except InputError as error:
        this.write(state=Job.State.FAILED, error=str(error))
        logger.info("job refused", extra=about)
    except OperationalError, InterfaceError, TryAgain:
        logger.exception("Job %s lost a connection, and will be tried again.", job_id, extra=about)
    except Exception:
        logger.exception("Job %s failed.", job_id, extra=about)
        this.write(state=Job.State.FAILED, error="An unexpected error; the worker's log has it.")
    finally:
        stop.set()


def resend_lost_jobs() -> None:
    """Requeue jobs whose worker has gone quiet, and repeat messages that nobody has acted on."""
    quiet = Job.objects.filter(heartbeat__lt=timezone.now() - LOST_AFTER)
    for job in quiet.filter(state__in=Job.PENDING):
        unchanged = quiet.filter(pk=job.pk, state=job.state)
        if job.attempt >= MAX_ATTEMPTS:
            error = f"The worker stopped {job.attempt} times while running this."
            unchanged.update(state=Job.State.FAILED, error=error)
        elif unchanged.update(state=Job.State.QUEUED, heartbeat=timezone.now()):
            _send(job)


def repeat(action: Callable[[], object], every: timedelta) -> threading.Event:
    """Call `action` in a thread of its own until the returned event is set."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.wait(every.total_seconds()):
            try:
                action()
            except Exception:
                logger.exception("Could not reach the database or the broker; will try again.")
                connection.close()
        connection.close()

    threading.Thread(target=loop, daemon=True).start()
    return stop
