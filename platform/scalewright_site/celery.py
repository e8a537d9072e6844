"""The Celery app: `celery -A scalewright_site.celery worker`."""

import os
import sys
import threading
from typing import Any

from celery import Celery
from celery.signals import worker_ready

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scalewright_site.settings")

TETHERED = "SCALEWRIGHT_WORKER_TETHERED"

app = Celery("scalewright")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()  # `current_app` is per thread, and requests run in threads


@worker_ready.connect
def keep_jobs_moving(**_: Any) -> None:
    from annotations.actions import channels, jobs

    for chore in (jobs.resend_lost_jobs, channels.tend):
        jobs.repeat(chore, jobs.HEARTBEAT)
    if os.environ.get(TETHERED):
        threading.Thread(target=_exit_with_server, daemon=True).start()


def _exit_with_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
