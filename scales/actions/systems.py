"""Grade systems on a published scale, keep their results, and list them."""

import json
import math
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import pandas as pd
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

import scalewright
from annotations.actions import Refused, audit, storable
from annotations.models import User
from scales.models import Attempt, Publication, Submission
from scales.standings import MEDIAN_PERSON
from scalewright.errors import count, some_of
from scalewright.evaluation.results import Estimate, Result
from scalewright.formats.files import Source
from scalewright.formats.tags import training_size
from scalewright.tasks.key import plain

MAX_SYSTEMS = 200
MAX_NAME = 200
DAY = timedelta(days=1)


class OverLimit(Refused):
    def __init__(self, message: str, wait: timedelta) -> None:
        super().__init__(message)
        self.seconds = math.ceil(wait.total_seconds())


@dataclass(frozen=True)
class Tags:
    """As typed. Blank leaves what the file says."""

    name: str = ""
    family: str = ""
    training_size: str = ""


def try_out(publication: Publication, file: Source, tags: Tags) -> list[Result]:
    """Score for anyone, and keep nothing."""
    if publication.hidden:
        raise PermissionDenied(
            "This scale's key is hidden, so scoring on it needs an invited account."
        )
    return _grade(publication, file, tags)


def submit(publication: Publication, file: Source, tags: Tags, *, actor: User) -> list[Submission]:
    """Score every system in the file and keep the results, private, or refuse them all."""
    if not actor.is_invited:
        raise PermissionDenied
    submissions, had_key = [], publication.hidden and publication.is_managed_by(actor)
    for result in _grade(publication, file, tags):
        submission = Submission(
            publication=publication, owner=actor, had_key=had_key, graded=json.dumps(result)
        )
        _describe(submission, result["system"], result["family"] or "", result["training_size"])
        shown = submission.result()
        figures = (*Estimate.__annotations__, "subscale", "hellinger")
        submission.headline = {name: value for name, value in shown.items() if name in figures}
        submissions.append(submission)
    with transaction.atomic():
        if publication.hidden and not had_key:
            _spend_attempts(publication, len(submissions), actor)
        return Submission.objects.bulk_create(submissions)


def _grade(publication: Publication, file: Source, tags: Tags) -> list[Result]:
    publication.require_served()
    scale = readable = publication.load()
    if publication.hidden and scale.key:
        # The reader's complaints go uncounted, so they must not depend on the gold labels.
        readable = replace(scale, key=scale.key.blinded())
    predictions = scalewright.read_predictions(file, readable)
    if scale.key and predictions.labels is None:
        raise Refused("The server does its own grading: send labels or probabilities, not 1 and 0.")
    if (n_systems := len(predictions.respondents)) > MAX_SYSTEMS:
        raise Refused(
            f"One upload holds at most {MAX_SYSTEMS} systems, and this has {n_systems:,}."
        )
    if tags.name.strip() and n_systems > 1:
        raise Refused(f"This file names its own {n_systems} systems, so leave the name blank.")
    if publication.hidden and predictions.probabilities is not None:
        # The distance over a few items would give the crowd's labels for them.
        blank = pd.Series(np.isnan(predictions.probabilities[:, 0]))
        if blank.groupby(predictions.rows).nunique().max() > 1:
            raise Refused("On a hidden key, give probabilities for every item or for none.")

    results = scalewright.assess(scale, predictions).results(items=True)
    for result in results:
        result["system"] = tags.name.strip() or result["system"]
        result["family"] = tags.family.strip() or result["family"]
        result["training_size"] = _size(tags.training_size) or result["training_size"]
        if publication.hidden:  # the score on a few items would be feedback on each
            _require_every_item(result, "A hidden key scores only complete answers")
    return results


def _size(text: str) -> float | None:
    try:
        return training_size(text) if text.strip() else None
    except scalewright.InputError as error:
        raise Refused(f"{str(error).capitalize()}.") from error


def _require_every_item(result: Result, rule: str) -> None:
    if missing := result["missing_items"]:
        raise Refused(
            f"{rule}, and '{result['system']}' leaves out "
            f"{count(len(missing), 'item')}: {some_of(missing)}."
        )


def _describe(submission: Submission, name: str, family: str, size: float | None) -> None:
    for what, text in ("name", name), ("family", family):
        if len(storable(text, what)) > MAX_NAME:
            raise Refused(
                f"A system's {what} has at most {MAX_NAME} characters: {some_of([text])} has more."
            )
    if not name.strip():
        raise Refused("Give the system a name.")
    if plain(name.partition(",")[0]) == plain(MEDIAN_PERSON):
        raise Refused(f"“{MEDIAN_PERSON}” is a row of every leaderboard. Choose another name.")
    submission.name, submission.family, submission.training_size = (
        name.strip(),
        family.strip(),
        size,
    )


def attempts_left(publication: Publication, user: User) -> int:
    return max(settings.DAILY_SUBMISSIONS - len(_recent_attempts(publication, user)), 0)


def _recent_attempts(publication: Publication, user: User) -> list[Attempt]:
    recent = user.attempts.filter(
        study__builds=publication.build_id, created_at__gt=timezone.now() - DAY
    )
    return list(recent.order_by("created_at"))


def _spend_attempts(publication: Publication, wanted: int, actor: User) -> None:
    User.objects.select_for_update(no_key=True).get(pk=actor.pk)  # their uploads take turns
    recent, limit = _recent_attempts(publication, actor), settings.DAILY_SUBMISSIONS
    rule = f"A hidden key scores {count(limit, 'system')} for each account in 24 hours"
    if wanted > limit:
        raise Refused(f"{rule}, and this file has {wanted}.")
    if (excess := len(recent) + wanted - limit) > 0:
        free_at = recent[excess - 1].created_at + DAY
        when = f"{free_at + timedelta(minutes=1):%H:%M} UTC"
        raise OverLimit(f"{rule}. Try again at {when}.", free_at - timezone.now())
    study_id = publication.build.study_id
    Attempt.objects.bulk_create(Attempt(study_id=study_id, user=actor) for _ in range(wanted))


def require_listable(submission: Submission) -> None:
    publication = Publication.objects.get(pk=submission.publication_id)
    if publication.status != "current":
        raise Refused(f"This version is {publication.status}, so its leaderboard is closed.")
    if publication.load().key is None:
        raise Refused("This scale has no gold labels, so the server cannot grade an entry.")
    _require_every_item(submission.result(), "A listed entry must answer every item")


@transaction.atomic
def edit(
    submission: Submission,
    *,
    name: str | None = None,
    family: str | None = None,
    training_size: str | None = None,
    listed: bool | None = None,
    actor: User,
) -> Submission:
    """Change what is given. An admin can take anyone's entry off a leaderboard, and no more."""
    row = Submission.objects.filter(pk=submission.pk)
    if submission.owner != actor:
        if not (actor.is_admin and listed is False and name is family is training_size is None):
            raise PermissionDenied
        where = f"from the leaderboard of version {submission.publication.version}"
        done = f"took {submission.owner}'s '{submission}' {where}"
        audit(submission.publication.build.study, actor, "entry.unlisted", done)
    if listed and not submission.listed:
        require_listable(submission)
    _describe(
        submission,
        submission.name if name is None else name,
        submission.family if family is None else family,
        submission.training_size if training_size is None else _size(training_size),
    )
    row.update(
        name=submission.name, family=submission.family, training_size=submission.training_size
    )
    if listed is not None:
        row.update(listed=listed)
        submission.listed = listed
    return submission


def delete(submission: Submission, *, actor: User) -> None:
    if submission.owner != actor:
        raise PermissionDenied
    submission.delete()
