"""Places in a study's quota. Each function here needs the study to be locked.

Someone whose answers count, or may yet, *needs* a place. Usually they *hold* one too. If not,
as when a researcher includes them late, they are given the next that suits before any newcomer is.
"""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from annotations.analysis.tally import Tally
from annotations.dealing import Deck
from annotations.models import Participant, Study

State = Participant.State

RELEASED = {"needs_place": False, "holds_place": False}


def _abandoned(study: Study) -> Q:
    deadline = timezone.now() - timedelta(minutes=study.idle_minutes)
    return Q(state=State.WORKING, seen_at__lt=deadline)


def vacancy(deck: Deck, like: int | None = None) -> int | None:
    """A place that is free or abandoned and, given `like`, has the same items as that one."""
    holders = deck.study.participants.filter(holds_place=True).values_list("place", flat=True)
    # Under a quota, losing a place can cost someone their work, so that is the last resort.
    if deck.places and (place := deck.free_place(set(holders), like)) is not None:
        return place
    return deck.free_place(set(holders.exclude(_abandoned(deck.study))), like)


def claim(deck: Deck, like: int | None = None) -> int | None:
    """Find a vacancy, and put out whoever abandoned it."""
    study = deck.study
    put_out = RELEASED | {"state": State.DROPPED} if deck.places else {"holds_place": False}
    while (place := vacancy(deck, like)) is not None:
        holder = study.participants.filter(holds_place=True, place=place)
        # They may have answered at the last moment.
        if not holder.exists() or holder.filter(_abandoned(study)).update(**put_out):
            break
    return place


def seat_those_waiting(deck: Deck) -> None:
    waiting = deck.study.participants.filter(needs_place=True, holds_place=False)
    for pk, old in waiting.exclude(_abandoned(deck.study)).values_list("pk", "place"):
        if (place := claim(deck, like=old)) is not None:
            waiting.filter(pk=pk).update(place=place, holds_place=True)


def settle(study: Study) -> None:
    """After a change in whose answers count, make the places follow it."""
    people = Tally(study).people.query("source == 'link'")
    # Someone still working keeps their place whatever their checks, until they finish.
    unjudged = (people["state"] == State.WORKING) & (people["decision"] == "")
    counts = people["state"].isin([State.WORKING, State.FINISHED]) & (people["left_out"] == "")
    needs, needed = counts | unjudged, people["needs_place"].astype(bool)
    study.participants.filter(pk__in=people.index[needed & ~needs]).update(**RELEASED)
    study.participants.filter(pk__in=people.index[needs & ~needed]).update(needs_place=True)
    seat_those_waiting(Deck(study))
