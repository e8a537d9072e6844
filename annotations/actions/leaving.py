"""Leaving a study, and coming back to it."""

from contextlib import suppress

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotations.actions import lock, places
from annotations.actions.entering import Arrival, NoEntry, admit
from annotations.actions.marking import mark_screening
from annotations.actions.recruiting import recruiter_of
from annotations.dealing import Deck
from annotations.models import Participant

State = Participant.State

MAY_RETURN = (State.DROPPED, State.SCREENED_OUT, State.INELIGIBLE)


@transaction.atomic
def come_back(participant: Participant) -> None:
    """Let someone carry on if what stopped them has gone: a full quota, a rule, a wrong mark."""
    deck = Deck(lock(participant.study_id))
    row = deck.study.annotators.filter(pk=participant.pk, state__in=MAY_RETURN)
    if (person := row.exclude(decision=Participant.Decision.EXCLUDE).first()) is None:
        return
    is_final = person.channel and not recruiter_of(person.channel).gives_second_chances
    if is_final and person.state != State.DROPPED:
        return
    if person.state == State.INELIGIBLE:
        declared = Arrival(
            "", person.external_id, person.user, person.country, person.approval_rate
        )
        with suppress(NoEntry):
            admit(person, deck, declared)
        return
    if person.state == State.SCREENED_OUT:
        if person.writing_check == Participant.WritingCheck.FAILED:
            return
        was_tested = person.position >= person.screening_end > person.practice_end
        passed, score = mark_screening(person) if was_tested else (True, "")
        row.update(detail=score, state=State.DROPPED if passed else State.SCREENED_OUT)
        if not passed:
            return
    if (place := places.claim(deck, like=person.place)) is None:
        place = _deal_afresh(person, deck)
    if place is not None:
        seated = {"place": place, "order": person.order, "needs_place": True, "holds_place": True}
        row.update(state=State.WORKING, seen_at=timezone.now(), **seated)


def _deal_afresh(person: Participant, deck: Deck) -> int | None:
    """Before their first test item, any place will do that has the same practice and screening."""
    if person.position > person.screening_end or (place := places.vacancy(deck)) is None:
        return None
    practice, screening, main = deck.deal(place)
    if set(start := person.order[: person.screening_end]) != {*practice, *screening}:
        return None
    person.order = start + main
    return places.claim(deck, like=place)


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """Their answers stop counting at once. Erasing is left to a researcher, who sees the request.

    An ID in a link can be guessed, so nothing that an address allows is beyond undoing. For that,
    someone who has finished keeps their place until they are erased.
    """
    lock(participant.study_id)
    row = Participant.objects.filter(pk=participant.pk).exclude(state=State.WITHDRAWN)
    row.filter(finished_at=None).update(**places.RELEASED)
    row.update(withdrew_from=F("state"), state=State.WITHDRAWN)


@transaction.atomic
def undo_withdrawal(participant: Participant) -> None:
    study = lock(participant.study_id)
    row = Participant.objects.filter(pk=participant.pk, state=State.WITHDRAWN)
    if study.answers_per_item:  # their place may have gone meanwhile
        row.filter(withdrew_from=State.WORKING, source="link").update(withdrew_from=State.DROPPED)
    if row.update(state=F("withdrew_from"), withdrew_from=""):
        come_back(participant)
        places.settle(study)
