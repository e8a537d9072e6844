"""Bring items, and responses collected elsewhere, into a study. Each upload is all or nothing."""

import json
from collections.abc import Iterable, Sequence

import numpy as np
from django.db import connection, transaction
from django.utils import timezone

from annotations.actions import Refused, audit, lock_study
from annotations.models import Answer, Item, Participant, Study, User
from scalewright import read_responses
from scalewright.errors import count, some_of
from scalewright.formats.files import Source, name_of
from scalewright.formats.items import ItemRow, read_items
from scalewright.tasks.answers import Answers
from scalewright.tasks.key import Key
from scalewright.tasks.kinds import KINDS

MAX_ITEMS = 50_000
MAX_LABELS = 200
MAX_ANSWERS = 2_000_000
MAX_ID_LENGTH = 200


@transaction.atomic
def upload_items(study: Study, file: Source, *, labels: Sequence[str] = (), actor: User) -> int:
    """Replace a draft's items and key. Items that have answers must be in the new file too.

    `labels` is what annotators choose from, in order. By default it is the gold labels.
    """
    study = lock_study(study, actor)
    if study.state != Study.State.DRAFT:
        raise Refused("Items can be changed only while the study is a draft.")
    rows = read_items(file, KINDS[study.kind])
    if len(rows) > MAX_ITEMS:
        raise Refused(
            f"A study holds at most {MAX_ITEMS:,} items, and this file has {len(rows):,}."
        )
    by_name = {row.id or str(number): row for number, row in enumerate(rows, start=1)}
    _require_short(by_name)
    if study.participants.exists() and study.labels:
        if labels and list(labels) != study.labels:
            raise Refused(f"Answers are stored, so the labels stay {some_of(study.labels, 12)}.")
        labels = study.labels
    key = _key_of(by_name, labels)

    dropped = [item for item in study.items.only("name") if item.name not in by_name]
    if study.participants.exists():
        answered = set(
            Answer.objects.filter(item__study=study).values_list("item", flat=True).distinct()
        )
        if lost := [item for item in dropped if item.pk in answered]:
            raise Refused(f"{name_of(file)} leaves out items that have answers: {some_of(lost)}.")
        study.items.filter(pk__in=[item.pk for item in dropped]).delete()
    else:
        study.items.all().delete()
    Item.objects.bulk_create(
        [
            Item(study=study, name=n, content=r.content, is_check=r.is_check)
            for n, r in by_name.items()
        ],
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["study", "name"],
        # A bare key corrects gold labels, and must not wipe the text that is already there.
        update_fields=["content", "is_check"] if rows[0].content else ["name"],
    )
    study.keys.create(gold=key.gold, labels=key.labels)
    audit(
        study, actor, "items.uploaded", f"uploaded {count(len(rows), 'item')} from {name_of(file)}"
    )
    return len(rows)


def _key_of(rows: dict[str, ItemRow], labels: Sequence[str]) -> Key:
    labels = list(labels) or Key.of({name: row.gold for name, row in rows.items()}).labels
    if len(labels) > MAX_LABELS:
        raise Refused(f"A study has at most {MAX_LABELS} labels, and this has {len(labels):,}.")
    key = Key({}, labels)
    for name, row in rows.items():
        if (position := key.match(row.gold)) is None:
            raise Refused(f"{row.place}: '{row.gold}' is not one of {some_of(labels, 12)}.")
        key.gold[name] = labels[position]
    return key


@transaction.atomic
def upload_responses(study: Study, file: Source, *, coded: bool | None = None, actor: User) -> int:
    """Add the respondents in a file, and return how many there were."""
    study = lock_study(study, actor)
    key = study.keys.last()
    answers = read_responses(file, key.as_key() if key else None, coded=coded)
    return add_responses(study, answers, Participant.Source.UPLOAD, name_of(file), actor=actor)


@transaction.atomic
def add_responses(study: Study, answers: Answers, source: str, origin: str, *, actor: User) -> int:
    """Store answers in bulk. Graded answers bring their own items, if the study has none."""
    study = lock_study(study, actor)
    if len(answers.values) > MAX_ANSWERS:
        raise Refused(f"One upload holds at most {MAX_ANSWERS:,} answers. Split {origin}.")
    _require_short([*answers.respondents, *answers.items])
    # Counting someone twice would make the scale look more certain than it is.
    known = set(study.participants.values_list("external_id", flat=True))
    again = answers.respondents[answers.respondents.duplicated() | answers.respondents.isin(known)]
    if len(again):
        raise Refused(
            f"{origin} would count {count(len(again), 'respondent')} twice: {some_of(again, 3)}. "
            "Each needs an id that no earlier row or upload has."
        )
    if not study.items.exists():
        Item.objects.bulk_create(Item(study=study, name=name) for name in answers.items)
    item_ids = dict(study.items.values_list("name", "pk"))
    if unknown := [name for name in answers.items if name not in item_ids]:
        raise Refused(f"{origin} has items that the study does not: {some_of(unknown)}.")

    now = timezone.now()
    people = Participant.objects.bulk_create(
        Participant(study=study, source=source, external_id=name, finished_at=now)
        for name in answers.respondents
    )
    values = np.array(
        [json.dumps(value) for value in answers.labels or (False, True)], dtype=object
    )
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
    text = f"added {count(len(people), 'respondent')} from {origin}"
    audit(study, actor, "responses.added", text)
    return len(people)


def _require_short(ids: Iterable[str]) -> None:
    if long := [text for text in ids if len(text) > MAX_ID_LENGTH]:
        raise Refused(f"An id has at most {MAX_ID_LENGTH} characters: {some_of(long, 1)} has more.")
