"""Add responses that were collected elsewhere, and take them out again."""

import hashlib
import json
from typing import Unpack

import numpy as np
import pandas as pd
from django.db import connection, transaction
from django.utils import timezone

from annotations.actions import Refused, audit, lock_study, planner, require_manager
from annotations.models import Answer, Item, Participant, Study, Upload, User
from scalewright import read_responses
from scalewright.errors import count, some_of
from scalewright.formats.exports.choosing import Choices
from scalewright.formats.files import Source, name_of
from scalewright.tasks.answers import Answers, UnknownAnswer
from scalewright.tasks.items import MAX_ID_LENGTH

MAX_ANSWERS = 2_000_000
_ITEMS_FIRST = (
    "First upload the study's items, or a key, with these ids and their gold labels. Then upload "
    "this file again."
)


def upload_responses(
    study: Study,
    file: Source,
    *,
    coded: bool | None = None,
    actor: User,
    **choices: Unpack[Choices],
) -> str:
    """Add the respondents in a file, and return what was done."""
    require_manager(study, actor)  # the reader's complaints can quote the key
    # Outside the transaction, since on SQLite every annotator waits for it.
    key = study.keys.last()
    try:
        answers = read_responses(file, key.as_key() if key else None, coded=coded, **choices)
    except UnknownAnswer as error:
        if key:
            raise
        raise Refused(f"{error} {_ITEMS_FIRST}") from error
    distinct = answers.without_repeats()  # as leaderboards have them
    done = add_responses(study, distinct, Participant.Source.UPLOAD, name_of(file), actor=actor)
    repeats = len(answers.respondents) - len(distinct.respondents)
    return done + f", and skipped {count(repeats, 'exact repeat')}" * bool(repeats) + _how(answers)


def _how(answers: Answers) -> str:
    """To follow a clause, which gets its full stop where it is shown."""
    return f". {answers.summary}".removesuffix(".") if answers.summary else ""


@transaction.atomic
def add_responses(study: Study, answers: Answers, source: str, origin: str, *, actor: User) -> str:
    """Store all of the answers or none. Graded ones bring their items, if the study has none."""
    study = lock_study(study, actor)
    if len(answers.values) > MAX_ANSWERS:
        raise Refused(f"One upload holds at most {MAX_ANSWERS:,} answers. Split {origin}.")
    names = _respondent_ids(answers)
    if long := [text for text in (*names, *answers.items) if len(text) > MAX_ID_LENGTH]:
        raise Refused(f"An id has at most {MAX_ID_LENGTH} characters: {some_of(long, 1)} has more.")
    # Counting someone twice would make the scale look more certain than it is.
    known = set(study.participants.values_list("external_id", flat=True))
    if len(again := answers.respondents[names.duplicated() | names.isin(known)]):
        raise Refused(
            f"{origin} would count {count(len(again), 'respondent')} twice: {some_of(again, 3)}. "
            "Each needs an id that no earlier row or upload has."
        )
    if not study.items.exists():
        Item.objects.bulk_create(Item(study=study, name=name) for name in answers.items)
    item_ids = dict(study.items.values_list("name", "pk"))
    if unknown := [name for name in answers.items if name not in item_ids]:
        cure = f" {_ITEMS_FIRST}" * (answers.labels is not None)
        cure += " If the ids are in another column, name it as the item column." * bool(
            answers.summary
        )
        raise Refused(f"{origin} has items that the study does not: {some_of(unknown)}.{cure}")

    upload = study.uploads.create(name=origin, is_graded=answers.labels is None)
    finished = {"state": Participant.State.FINISHED, "finished_at": timezone.now()}
    people = Participant.objects.bulk_create(
        Participant(study=study, upload=upload, source=source, external_id=name, **finished)
        for name in names
    )
    values = np.array([json.dumps(v) for v in answers.labels or (False, True)], dtype=object)
    rows = zip(
        np.array([person.pk for person in people])[answers.rows].tolist(),
        np.array([item_ids[name] for name in answers.items])[answers.columns].tolist(),
        values[answers.values],
        strict=True,
    )
    # Making a model instance for each answer would take ten times as long as storing it.
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {Answer._meta.db_table} (participant_id, item_id, value) "
            "VALUES (%s, %s, %s)",
            list(rows),
        )
    done = f"added {count(len(people), 'respondent')}"
    audit(study, actor, "responses.added", f"{done} from {origin}{_how(answers)}")
    planner.count_afresh(model._meta.db_table for model in (Item, Participant, Answer))
    return done


def _respondent_ids(answers: Answers) -> pd.Index:
    """Rows without an id are told from another file's, but not from a repeat, by the content."""
    content = hashlib.sha256(
        np.stack([answers.rows, answers.columns, answers.values]).data
    ).hexdigest()
    return answers.respondents.map(
        lambda name: f"{name} of {content[:16]}" if name in answers.made_up_ids else name
    )


@transaction.atomic
def remove_upload(upload: Upload, *, actor: User) -> None:
    """Delete its respondents and their answers. Earlier builds keep their snapshots."""
    study = lock_study(upload.study, actor)
    if Upload.objects.filter(pk=upload.pk).delete()[0]:
        audit(study, actor, "responses.removed", f"removed the responses from {upload.name}")
        if not study.keys.exists():
            study.items.filter(answers=None).delete()  # they came with the responses
