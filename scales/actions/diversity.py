"""Take a researcher's rankings, and measure their diversity in a worker."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import IO

import pandas as pd
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.db import transaction

from annotations.actions import Refused, jobs, require_manager, set_checked, storable
from annotations.analysis.tally import Tally
from annotations.models import Study, User
from scales.actions.builds import require_answers
from scales.models.diversity import OUTCOME, SETTINGS, Comparison, ComparisonFile
from scalewright import InputError
from scalewright.errors import some_of
from scalewright.evaluation.diversity import Profile, Recommendations, Settings
from scalewright.evaluation.diversity.labels import COLUMNS, interpret
from scalewright.evaluation.diversity.recommendations import by_name
from scalewright.evaluation.diversity.results import Result
from scalewright.evaluation.diversity.settings import require_among
from scalewright.formats.files import name_of


def has_one_list(study: Study) -> bool:
    """Only then does a label mean the same for every article."""
    return bool(study.labels) and not study.item_kind.has_own_labels


@transaction.atomic
def start_comparison(
    *,
    title: str,
    news: IO[bytes],
    behaviors: IO[bytes],
    predictions: Sequence[IO[bytes]],
    features: IO[bytes] | None = None,
    studies: Mapping[str, Study],
    meanings: Mapping[str, str],
    profile: str,
    settings: Settings,
    actor: User,
) -> Comparison:
    """All but the files is checked now. They may be large, so the worker reads them."""
    if not actor.is_researcher:
        raise PermissionDenied
    for feature in (*studies, *meanings):
        require_among("feature", feature, COLUMNS)
    for feature, study in studies.items():
        require_manager(study, actor)
        if not has_one_list(study):
            raise Refused(f"The answers in {some_of([study])} are not labels from one list.")
        require_answers(study)
        interpret(feature, study.labels, meanings.get(feature, ""))
    names = ", ".join(by_name(predictions))
    comparison = Comparison(
        owner=actor,
        job=jobs.enqueue("scales.tasks.run_comparison"),
        settings=SETTINGS.dump_python(settings, mode="json"),
        studies={feature: study.pk for feature, study in studies.items()},
        meanings=storable(dict(meanings), "meaning"),
        profile=Profile.named(profile).name,
    )
    set_checked(
        comparison, {"title": title.strip() or names[:200]}, ["studies", "meanings", "goals"]
    )
    comparison.save()
    files = [("news", news), ("behaviors", behaviors), ("features", features)]
    for role, file in files + [("predictions", each) for each in predictions]:
        if file is not None:
            name = storable(name_of(file), "file's name")
            comparison.files.create(role=role, name=name, data=file.read())
    return comparison


def set_profile(
    comparison: Comparison, profile: str, goals: Mapping[str, str], *, actor: User
) -> Comparison:
    _require_owner(comparison, actor)
    Profile.named(profile).edited(goals)
    comparison.profile, comparison.goals = profile, dict(goals)
    comparison.save(update_fields=["profile", "goals"])
    return comparison


@transaction.atomic
def delete(comparison: Comparison, *, actor: User) -> None:
    _require_owner(comparison, actor)
    comparison.delete()
    comparison.job.delete()  # which stops a worker at its next step


def _require_owner(comparison: Comparison, actor: User) -> None:
    if not Comparison.objects.visible_to(actor).contains(comparison):
        raise PermissionDenied


def carry_out(job_id: int, run: jobs.Run) -> None:
    row = Comparison.objects.filter(job=job_id, result="")
    if (asked := row.first()) is None:  # deleted, or finished by a run that was taken for dead
        return
    uploads = ComparisonFile.objects.filter(comparison=asked.pk)
    try:
        row.update(result=OUTCOME.dump_json(_compare(asked, run)).decode())
    except InputError:  # after any other error, another run may need them
        uploads.delete()
        raise
    uploads.delete()


def _compare(asked: Comparison, run: jobs.Run) -> Result:
    run.report("Reading the files")
    files: dict[str, list[ContentFile[bytes]]] = defaultdict(list)
    for stored in asked.files.order_by("pk"):
        files[stored.role].append(ContentFile(bytes(stored.data), stored.name))
    return Recommendations.read(
        *(files["news"][0], files["behaviors"][0], files["predictions"]),
        features=next(iter(files["features"]), None),
        votes={feature: _votes(study_id) for feature, study_id in asked.studies.items()},
        meanings=asked.meanings,
    ).compare(SETTINGS.validate_python(asked.settings), sensitivity=True, report=run.report)


def _votes(study_id: int) -> pd.DataFrame:
    study = Study.objects.get(pk=study_id)
    votes = Tally(study).votes.counts
    if not votes.any(axis=None):
        raise Refused(f"{some_of([study])} has no labels from annotators who count.")
    votes.attrs["source"] = f"the labels of the study “{study}”"
    return votes
