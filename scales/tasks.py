from functools import partial

from celery import shared_task

from annotations.actions import jobs
from scales.actions import diversity, fitting, forecasts, textcat


@shared_task
def run_build(job_id: int) -> None:
    jobs.run(job_id, partial(fitting.carry_out, job_id))


@shared_task
def run_part(job_id: int) -> None:
    jobs.run(job_id, partial(fitting.prune, job_id))


@shared_task
def run_tuning(job_id: int) -> None:
    jobs.run(job_id, partial(textcat.carry_out, job_id))


@shared_task
def run_forecast(job_id: int) -> None:
    jobs.run(job_id, partial(forecasts.carry_out, job_id))


@shared_task
def run_comparison(job_id: int) -> None:
    jobs.run(job_id, partial(diversity.carry_out, job_id))
