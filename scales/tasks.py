from functools import partial

from celery import shared_task

from annotations.actions import jobs
from scales.actions.builds import carry_out


@shared_task
def run_build(job_id: int) -> None:
    jobs.run(job_id, partial(carry_out, job_id))
