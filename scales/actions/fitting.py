"""Carry out a build in a worker, sharing its sets of items with any other worker that is free."""

import time
from collections import Counter
from functools import partial
from importlib.metadata import version

from django.db import transaction

import scalewright
from annotations.actions import Refused, jobs, lock
from annotations.analysis.tally import Tally
from annotations.models import Job, Participant
from scales.actions.builds import NO_GOLD
from scales.models.builds import OUTCOME, SUBSET, Build, Part
from scales.screening import screening
from scales.snapshots import Snapshot
from scalewright import Policy
from scalewright.irt.building import Plan
from scalewright.irt.records import Progress, Subset

PATIENCE = 0.1  # seconds between looks at what other workers have done


def carry_out(job_id: int, run: jobs.Run) -> None:
    """Safe to repeat: the snapshot is taken once, and the same snapshot gives the same result."""
    row = Build.objects.filter(job=job_id)
    if row.filter(snapshot=None).exists():
        run.report("Grading the answers")
        row.filter(snapshot=None).update(**_snapshot(row.get()))
    plan = _plan(build := row.get(), run)
    # Its scale would call them models, and hold each one's answers.
    if plan.policy.benchmark and Participant.Source.LINK in build.sources:
        raise Refused(
            "A benchmark is built from models' uploaded answers, and some of these are annotators'."
        )
    subsets = (
        _shared(build, plan, run)
        if len(plan.sets) > 1
        else {name: plan.prune(name) for name in plan.sets}
    )
    simulated = "simulated models" if plan.policy.benchmark else "simulated annotators"
    outcome = plan.assemble(subsets, build.study.title, simulated if build.is_simulated else None)
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy"))
    row.filter(result="").update(
        result=OUTCOME.dump_json(outcome).decode(),
        verdict=outcome.verdict,
        software=f"scalewright {scalewright.__version__}, {libraries}",
    )
    build.parts.all().delete()


def _snapshot(build: Build) -> dict[str, object]:
    tally = Tally(build.study, build.corrected_key())
    answers, items = tally.gradable(tally.counted)
    if items.empty:
        raise Refused(NO_GOLD)
    if tally.key.form:  # such answers are too many and too long to keep with every build
        answers = answers.assign(label=-1)
    sources = dict(Counter(tally.people["source"].loc[answers["person"].unique()]))
    return {
        "snapshot": Snapshot.of(answers, items, tally.key.labels).dumps(),
        "sources": sources,
        "screening": screening(build.study, sources, left_out := tally.left_out()),
        "people_left_out": left_out,
        "items_left_out": tally.items_left_out(items["name"]),
    }


def _plan(build: Build, run: jobs.Run) -> Plan:
    def report(step: Progress) -> None:
        run.report(f"{step.subset}: {step.message}", keep=step.round is not None)

    snapshot, key = build.answers, build.corrected_key()
    return Plan(
        snapshot.responses(key),
        key,
        by="label" if build.by_label else None,
        exclude={*build.excluded, *build.overruled("remove")}.intersection(snapshot.items),
        keep={*build.overruled("keep")}.intersection(snapshot.items),
        policy=Policy(**build.policy),
        on_progress=report,
    )


def _shared(build: Build, plan: Plan, run: jobs.Run) -> dict[str, Subset]:
    """Offer each set as a job, and do those that nobody else takes. So one worker is enough."""
    with transaction.atomic():
        lock(build.study_id)
        offered = set(build.parts.values_list("name", flat=True))
        # Last first, since this worker starts from the front.
        for name in [name for name in reversed(plan.sets) if name not in offered]:
            build.parts.create(name=name, job=jobs.enqueue("scales.tasks.run_part"))
    waiting = build.parts.filter(result="").select_related("job").order_by("-pk")
    while parts := list(waiting.all()):
        for part in parts:
            if part.job.state == Job.State.FAILED:
                raise Refused(part.job.error)
            jobs.run(part.job_id, partial(prune, part.job_id, plan=plan))
        if waiting.exists():
            run.report("Waiting for other workers")
            time.sleep(PATIENCE)
    done = {part.name: part for part in build.parts.select_related("job")}
    if done.keys() != plan.sets.keys():
        raise jobs.Superseded  # another run has finished, and cleared them away
    run.log += [line for part in done.values() for line in part.job.log]  # from other workers
    return {name: SUBSET.validate_json(done[name].result) for name in plan.sets}


def prune(job_id: int, run: jobs.Run, plan: Plan | None = None) -> None:
    row = Part.objects.filter(job=job_id)
    if part := row.first():
        subset = (plan or _plan(part.build, run)).prune(part.name)
        row.update(result=SUBSET.dump_json(subset).decode())
