"""What an annotator does: answer each item in turn, or report one.

An answer is the one request that comes by the thousand. Its queries are plain SQL, because
having the ORM compose them would cost more than all the rest of the request.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.utils import timezone
lazy from psycopg import Cursor

from annotations.actions import Refused, lock, new_code, note
from annotations.actions.marking import has_failed_checks, mark_screening
from annotations.actions.places import RELEASED
from annotations.actions.recruiting import recruiter_of
from annotations.models import Answer, Item, Participant, Report, Study
from annotations.models.items import current_key
from scalewright import InputError
from scalewright.tasks.items import Role
from scalewright.tasks.kinds import KINDS, Content, Kind

State = Participant.State

LONGEST_ITEM = 120  # seconds; a longer pause is a break, and says nothing of someone's pace
USUAL_SECONDS = 10

_SEAT = """
    SELECT p.id, p.study_id, p.source, p.state, p.position, p.practice_end, p.screening_end,
        p.seconds, p.seen_at, p.writing_check, CAST(p."order" AS text), s.state, s.title, s.kind,
        s.instructions, s.watches, (
            SELECT CAST(k.labels AS text) FROM annotations_keyversion k
            WHERE k.study_id = s.id ORDER BY k.id DESC LIMIT 1
        )
    FROM annotations_participant p JOIN annotations_study s ON s.id = p.study_id
    WHERE p.token = %s AND p.source IN ('link', 'preview')
"""
_CONTENTS = "SELECT id, CAST(content AS text) FROM annotations_item WHERE id IN (%s, %s)"
_ADVANCE = """
    UPDATE annotations_participant SET position = position + 1, seen_at = %s, seconds = %s
    WHERE id = %s AND position = %s AND state = 'working'
"""
_STORE = """
    INSERT INTO annotations_answer
        (participant_id, item_id, value, created_at, seconds, copied, left_tab)
    VALUES (%s, %s, %s, %s, %s, %s, %s)
"""


@dataclass
class Seat:
    """Where one annotator is in their study. It holds no gold label, role or item name."""

    participant_id: int
    study_id: int
    source: str
    state: str
    position: int
    practice_end: int
    screening_end: int
    seconds: float
    seen_at: datetime
    writing_check: str
    order: list[int]
    study_state: str
    title: str
    kind: str
    instructions: str
    watches: bool
    labels: list[str]
    contents: dict[int, Content] = field(default_factory=dict)  # of this item and the next

    @property
    def is_preview(self) -> bool:
        return self.source == Participant.Source.PREVIEW

    @property
    def is_running(self) -> bool:
        return self.is_preview or self.study_state != Study.State.CLOSED

    @property
    def is_working(self) -> bool:
        return self.is_running and self.state == State.WORKING

    @property
    def can_answer(self) -> bool:
        return self.is_working and self.writing_check != Participant.WritingCheck.DUE

    @property
    def seconds_left(self) -> float:
        """By their own pace, which starts from the usual one."""
        pace = (self.seconds + 3 * USUAL_SECONDS) / (self.position + 3)
        return pace * (len(self.order) - self.position)

    @property
    def item_kind(self) -> Kind:
        return KINDS[self.kind]

    def content(self, position: int) -> Content:
        return self.contents[self.order[position]]

    def participant(self) -> Participant:
        return Participant.objects.select_related("study").get(pk=self.participant_id)


def _cursor() -> CursorWrapper:
    """On PostgreSQL, one that prepares its queries. Planning them costs more than running them."""
    cursor = connection.cursor()
    if connection.vendor == "postgresql":
        cursor.cursor = Cursor(connection.connection)
    return cursor


def find_seat(token: str) -> Seat | None:
    with _cursor() as cursor:
        cursor.execute(_SEAT, [token])
        if (row := cursor.fetchone()) is None:
            return None
        seat = Seat(*row)
        seat.order, seat.labels = (json.loads(str(text)) for text in (seat.order, seat.labels))
        seat.seen_at = seat.seen_at.replace(tzinfo=UTC)  # SQLite keeps no zone
        cursor.execute(_CONTENTS, [*seat.order[seat.position : seat.position + 2], 0, 0][:2])
        seat.contents = {pk: json.loads(content) for pk, content in cursor.fetchall()}
    return seat


def answer(
    seat: Seat, position: int, *sent: str, copied: bool = False, left_tab: bool = False
) -> bool:
    """Store the answer to the item at `position`, and move `seat` on.

    Returns False, and changes nothing, if that is not the item due: another tab, or an earlier
    try of the same request, has answered it.
    """
    if not seat.can_answer or position != seat.position:
        return False
    label = _accepted(seat, seat.content(position), sent)
    now = timezone.now()
    took = max((now - seat.seen_at).total_seconds(), 0)
    spent = seat.seconds + min(took, LONGEST_ITEM)
    stamp = connection.ops.adapt_datetimefield_value(now)
    watched = (copied, left_tab) if seat.watches else (None, None)
    ends_screening = seat.practice_end <= position == seat.screening_end - 1
    concludes = ends_screening or position == len(seat.order) - 1
    with transaction.atomic(), _cursor() as cursor:
        if concludes:
            lock(seat.study_id)  # so that the key cannot change while they are marked by it
        cursor.execute(_ADVANCE, [stamp, spent, seat.participant_id, position])
        if not cursor.rowcount:
            return False
        given = seat.participant_id, seat.order[position], json.dumps(label), stamp, round(took, 3)
        cursor.execute(_STORE, [*given, *watched])
        seat.position, seat.seconds, seat.seen_at = position + 1, spent, now
        if concludes:
            seat.state = _conclude(seat.participant(), ends_screening)
    return True


def _accepted(seat: Seat, content: Content, sent: Sequence[str]) -> str:
    try:
        return seat.item_kind.accept(content, seat.labels, sent)
    except InputError as error:
        raise Refused(f"{str(error)[0].upper()}{str(error)[1:]}.") from error


def _conclude(participant: Participant, ends_screening: bool) -> str:
    """Mark the screening test or finish the study, in the transaction of its last answer."""
    changes: dict[str, Any] = {}
    if ends_screening:
        passed, changes["detail"] = mark_screening(participant)
        if not passed:
            changes |= {"state": State.SCREENED_OUT, **RELEASED}
    else:
        changes |= {"state": State.FINISHED, "finished_at": timezone.now(), "code": new_code()}
        # Only now, since stopping someone sooner would show them which items are checks.
        if not participant.decision and has_failed_checks(participant):
            changes |= RELEASED
    Participant.objects.filter(pk=participant.pk).update(**changes)
    participant.state = changes.get("state", participant.state)
    if participant.channel and "state" in changes:
        recruiter_of(participant.channel).concluded(participant)
    return str(participant.state)


def look(seat: Seat) -> None:
    """Opening the page after a break keeps their place, and starts the item's clock again."""
    now = timezone.now()
    if seat.is_working and (now - seat.seen_at).total_seconds() > LONGEST_ITEM:
        Participant.objects.filter(pk=seat.participant_id).update(seen_at=now)


def was_given(seat: Seat, position: int, *sent: str) -> bool:
    given = Answer.objects.filter(participant=seat.participant_id, item=seat.order[position])
    with suppress(Refused):
        for value, content in given.values_list("value", "item__content"):
            return bool(value == _accepted(seat, content, sent))
    return False


@dataclass(frozen=True)
class Feedback:
    position: int
    is_right: bool
    given: str
    gold: str
    text: str


def feedback(seat: Seat, position: int) -> Feedback | None:
    """What to say about the practice item just answered. No other item gets any."""
    if not 0 <= position == seat.position - 1 < seat.practice_end:
        return None
    given = Answer.objects.get(participant=seat.participant_id, item=seat.order[position])
    item = Item.objects.select_related("study").get(pk=given.item_id)
    gold = current_key(item.study).gold.get(item.name)
    if item.role != Role.PRACTICE or gold is None:  # a draft can change under its preview
        return None
    seat.contents[item.pk] = item.content
    kind = seat.item_kind
    said, due = (kind.describe(item.content, label) for label in (given.value, gold))
    return Feedback(position, kind.is_right(given.value, gold), said, due, item.feedback)


def report(seat: Seat, position: int, text: str) -> None:
    """A second report on an item replaces the first."""
    if seat.state == State.WITHDRAWN or position > min(seat.position, len(seat.order) - 1):
        raise Refused("That item cannot be reported.")
    Report.objects.update_or_create(
        participant_id=seat.participant_id,
        item_id=seat.order[position],
        defaults={"text": note(text, "description")},
    )
