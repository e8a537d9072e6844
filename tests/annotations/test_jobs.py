import time
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from annotations.actions import jobs
from annotations.models import Job
from scalewright import InputError
from tests.support import at_once


@pytest.fixture
def job(db):
    return Job.objects.create(task="example")


@pytest.fixture
def sent(monkeypatch):
    messages = []
    monkeypatch.setattr(jobs, "_send", messages.append)
    return messages


def go_quiet():
    Job.objects.update(heartbeat=timezone.now() - 2 * jobs.LOST_AFTER)


@pytest.mark.django_db(transaction=True)
def test_a_message_delivered_many_times_runs_once(job):
    runs = []
    at_once(lambda: jobs.run(job.pk, runs.append))
    assert len(runs) == 1
    assert Job.objects.get().state == "done"


@pytest.mark.django_db(transaction=True)
def test_a_long_silent_step_still_sends_heartbeats(job, monkeypatch):
    monkeypatch.setattr(jobs, "HEARTBEAT", timedelta(milliseconds=20))
    beats = set()

    def work(run):
        deadline = time.monotonic() + 20
        while len(beats) < 3 and time.monotonic() < deadline:
            beats.add(Job.objects.get().heartbeat)

    jobs.run(job.pk, work)
    assert len(beats) == 3


@pytest.mark.parametrize(
    ("error", "state", "shown"),
    [
        (InputError("Too many items."), "failed", "Too many items."),
        (KeyError("private"), "failed", "An unexpected error; the worker's log has it."),
        (OperationalError(), "running", ""),
    ],
)
def test_how_errors_end_a_job(job, error, state, shown):
    def work(run):
        raise error

    jobs.run(job.pk, work)
    assert Job.objects.values_list("state", "error").get() == (state, shown)


def test_lost_jobs_are_sent_again_and_others_are_not(job, sent):
    running = Job.objects.create(task="example", state="running", attempt=1)
    hopeless = Job.objects.create(task="example", state="running", attempt=jobs.MAX_ATTEMPTS)
    Job.objects.create(task="example", state="done")
    jobs.resend_lost_jobs()
    assert sent == []
    go_quiet()
    jobs.resend_lost_jobs()
    jobs.resend_lost_jobs()
    assert sorted(message.pk for message in sent) == [job.pk, running.pk]
    assert Job.objects.get(state="failed") == hopeless


def test_a_run_that_was_taken_for_dead_cannot_overwrite_its_successor(job, sent):
    def stall(run):
        go_quiet()
        jobs.resend_lost_jobs()
        jobs.run(job.pk, lambda second: second.report("second", keep=True))
        run.report("first", keep=True)

    jobs.run(job.pk, stall)
    assert Job.objects.values_list("state", "attempt", "log").get() == ("done", 2, ["second"])


@pytest.mark.django_db(transaction=True)
def test_a_job_stays_queued_when_the_broker_is_down(monkeypatch):
    def refuse(job):
        raise ConnectionError

    monkeypatch.setattr(jobs, "_send", refuse)
    assert jobs.enqueue("example") == Job.objects.get(state="queued")
