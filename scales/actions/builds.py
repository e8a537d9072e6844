"""Start a build, and carry it out in a worker."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from django.db import transaction

import scalewright
from annotations.actions import Refused, audit, jobs, lock_study
from annotations.analysis.tally import Tally
from annotations.models import Answer, Job, Study, User
from scales import snapshots
from scales.models.builds import OUTCOME, Build
from scalewright.errors import some_of
from scalewright.irt.records import Progress
from scalewright.tasks.items import Role


@transaction.atomic
def start_build(study: Study, *, by_label: bool, exclude: Sequence[str] = (), actor: User) -> Build:
    """Queue a build. Asking again for one that is under way returns it."""
    study = lock_study(study, actor)
    key = study.keys.last()
    if not Answer.objects.filter(participant__in=study.annotators).exists():
        raise Refused("There are no answers to build from yet.")
    if by_label and not (key and key.gold):
        raise Refused("Splitting by label needs gold labels. Upload a key, or key by the crowd.")
    names = set(study.items.filter(role=Role.TEST).values_list("name", flat=True))
    if unknown := [name for name in exclude if name not in names]:
        raise Refused(f"Cannot exclude {some_of(unknown)}: the study has no such item.")

    request = {"key": key, "by_label": by_label, "excluded": sorted(set(exclude))}
    under_way = study.builds.filter(job__state__in=Job.PENDING)
    if same := under_way.filter(**request).first():
        return same
    build = study.builds.create(
        job=jobs.enqueue("scales.tasks.run_build"), policy=asdict(scalewright.Policy()), **request
    )
    audit(study, actor, "build.started", f"started build {build.pk}")
    return build


def carry_out(job_id: int, run: jobs.Run) -> None:
    """Safe to repeat: the snapshot is taken once, and the same snapshot gives the same result."""
    row = Build.objects.filter(job=job_id)
    build = row.get()
    key = build.key.as_key() if build.key and build.key.gold else None
    if build.snapshot is None:
        run.report("Grading the answers")
        tally = Tally(build.study, key)
        responses = tally.responses(tally.counted)
        if not responses.n_items:
            raise Refused("No test item has a gold label. Set some, or key the items by the crowd.")
        sources = tally.people["source"].loc[responses.respondents]
        row.filter(snapshot=None).update(
            snapshot=snapshots.freeze(responses),
            sources=dict(Counter(sources)),
            people_left_out=tally.left_out(),
            items_left_out=tally.items_left_out(responses.items),
        )
        build = row.get()
    responses = snapshots.thaw(bytes(build.snapshot or b""))

    def report(step: Progress) -> None:
        run.report(f"{step.subset}: {step.message}", keep=step.round is not None)

    outcome = scalewright.build(
        responses,
        key=key,
        by="label" if build.by_label else None,
        exclude=[name for name in build.excluded if name in responses.items],
        policy=scalewright.Policy(**build.policy),
        name=build.study.title,
        population="simulated annotators" if build.is_simulated else "people",
        on_progress=report,
    )
    row.filter(result="").update(
        result=OUTCOME.dump_json(outcome).decode(), verdict=outcome.verdict
    )
