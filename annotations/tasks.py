from functools import partial

from celery import shared_task

from annotations.actions import accounts, jobs
from annotations.actions.recruiting import prolific_sync


@shared_task
def sync(job_id: int) -> None:
    jobs.run(job_id, partial(prolific_sync.carry_out, job_id))


@shared_task
def mail_link(job_id: int) -> None:
    jobs.run(job_id, partial(accounts.mail_link, job_id))
