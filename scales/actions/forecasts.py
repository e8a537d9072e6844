"""Ask how many more annotators a study needs, and work it out in a worker."""

from django.db import transaction

import scalewright
from annotations.actions import Refused, jobs, lock_study
from annotations.analysis.tally import Tally
from annotations.models import Job, Study, User
from scales.actions.builds import NO_GOLD, require_answers, require_labels
from scales.models.forecasts import OUTCOME, Forecast
from scalewright.irt.forecasting import check_precision


@transaction.atomic
def start_forecast(study: Study, *, precision: float, by_label: bool, actor: User) -> Forecast:
    """Asking again for a forecast that is under way returns it."""
    study = lock_study(study, actor)
    check_precision(precision)
    require_answers(study)
    if by_label:
        require_labels(study.keys.last())
    same = study.forecasts.filter(precision=precision, by_label=by_label)
    return same.filter(job__state__in=Job.PENDING).last() or study.forecasts.create(
        job=jobs.enqueue("scales.tasks.run_forecast"), precision=precision, by_label=by_label
    )


def carry_out(job_id: int, run: jobs.Run) -> None:
    row = Forecast.objects.filter(job=job_id)
    asked = row.get()
    run.report("Fitting the answers so far")
    tally = Tally(asked.study)
    responses = tally.responses(tally.counted)
    if not responses.n_items:
        raise Refused(NO_GOLD)
    key, by = (tally.key, "label") if asked.by_label else (None, None)
    outcome = scalewright.forecast(responses, asked.precision, key=key, by=by)
    row.update(result=OUTCOME.dump_json(outcome).decode())
