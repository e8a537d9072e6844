"""What a researcher decides about annotators: whose answers count, and whose are erased."""

from collections.abc import Collection

from django.db import connection, transaction

from annotations.actions import Refused, audit, lock_study, note, places
from annotations.models import AuditEntry, Invitation, Participant, Study, User
from scalewright.errors import count, some_of

State = Participant.State


@transaction.atomic
def decide(study: Study, ids: Collection[int], *, include: bool, reason: str, actor: User) -> str:
    """Include or exclude people, whatever their checks and flags say. No answer is changed."""
    study, reason = lock_study(study, actor), note(reason, "reason")
    people = list(study.annotators.filter(pk__in=ids))
    if not people or len(people) < len(set(ids)):
        raise Refused("Choose annotators of this study.")
    barred = (State.WITHDRAWN, State.INELIGIBLE, State.SCREENED_OUT)
    if include and (out := [person for person in people if person.state in barred]):
        raise Refused(f"{some_of(out)} withdrew or never got past screening, so cannot count.")
    decision = Participant.Decision.INCLUDE if include else Participant.Decision.EXCLUDE
    study.annotators.filter(pk__in=ids).update(decision=decision, reason=reason)
    places.settle(study)
    verb = "included" if include else "excluded"
    entry = {"study": study, "actor": actor, "verb": f"annotator.{verb}"}
    AuditEntry.objects.bulk_create(
        AuditEntry(**entry, text=f"{verb} {person}: {reason}", about=person) for person in people
    )
    return f"{verb} {count(len(people), 'annotator')}"


@transaction.atomic
def erase(participant: Participant, *, actor: User) -> str:
    """Delete someone's record, answers and reports, and what was written about them."""
    study, done = lock_study(participant.study, actor), f"erased {participant}"
    row = study.annotators.filter(pk=participant.pk)
    # Locking the row first stops an answer from arriving halfway through.
    if row.select_for_update().first() and row.delete():
        Invitation.objects.filter(
            channel=participant.channel_id or 0, name=participant.external_id
        ).delete()
        audit(study, actor, "annotator.erased", done)
        transaction.on_commit(_empty_the_log, robust=True)
    return done


def _empty_the_log() -> None:
    """SQLite's write-ahead log would keep the deleted rows until they happen to be overwritten."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
