"""Leaving a study, and coming back to it."""

from contextlib import suppress

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotations.actions import lock, places
from annotations.actions.annotating import mark_screening
from annotations.actions.entering import Arrival, NoEntry, admit
from annotations.dealing import Deck
from annotations.models import Participant

State = Participant.State

MAY_RETURN = (State.DROPPED, State.SCREENED_OUT, State.INELIGIBLE)


@transaction.atomic
def come_back(participant: Participant) -> None:
    """Let someone carry on if what stopped them has gone: a full quota, a rule, a wrong key."""
    deck = Deck(lock(participant.study_id))
    row = deck.study.annotators.filter(pk=participant.pk, state__in=MAY_RETURN)
    if (person := row.exclude(decision=Participant.Decision.EXCLUDE).first()) is None:
        return
    if person.state == State.INELIGIBLE:
        declared = Arrival(
            "", person.external_id, person.user, person.country, person.approval_rate
        )
        with suppress(NoEntry):
            admit(person, deck, declared)
        return
    if person.state == State.SCREENED_OUT:
        passed, score = mark_screening(person)
        row.update(detail=score, state=State.DROPPED if passed else State.SCREENED_OUT)
        if not passed:
            return
    if (place := places.claim(deck, like=person.place)) is not None:
        seated = {"place": place, "needs_place": True, "holds_place": True}
        row.update(state=State.WORKING, seen_at=timezone.now(), **seated)


def withdraw(participant: Participant) -> None:
    """Their answers stop counting at once. Erasing is left to a researcher, who sees the request.

    An ID in a link can be guessed, so nothing that an address allows is beyond undoing.
    """
    row = Participant.objects.filter(pk=participant.pk).exclude(state=State.WITHDRAWN)
    row.update(withdrew_from=F("state"), state=State.WITHDRAWN, **places.RELEASED)


@transaction.atomic
def undo_withdrawal(participant: Participant) -> None:
    study = lock(participant.study_id)
    row = Participant.objects.filter(pk=participant.pk, state=State.WITHDRAWN)
    if study.answers_per_item:  # their place may have gone meanwhile
        row.filter(withdrew_from=State.WORKING, source="link").update(withdrew_from=State.DROPPED)
    if row.update(state=F("withdrew_from"), withdrew_from=""):
        places.settle(study)
