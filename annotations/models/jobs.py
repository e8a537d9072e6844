from django.db import models
from django.utils import timezone


class Job(models.Model):
    """Work for a Celery worker. The row is the truth: a queue message is only a reminder of it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    PENDING = (State.QUEUED, State.RUNNING)

    task = models.CharField(max_length=100)  # a Celery task that takes this job's id
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    heartbeat = models.DateTimeField(default=timezone.now)
    step = models.TextField(blank=True)  # what is happening now
    log = models.JSONField(default=list)  # the steps worth keeping
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.task} ({self.state})"

    @property
    def is_pending(self) -> bool:
        return self.state in self.PENDING


class Pulse(models.Model):
    """When a worker, or a scheduler, was last known to be running."""

    role = models.CharField(max_length=20, primary_key=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.role
