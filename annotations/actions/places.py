"""Places in a study's quota. Each function here needs the study to be locked.

Someone whose answers count, or may yet, *needs* a place. Usually they *hold* one too. If not,
as when a researcher includes them late, they are given the next that suits before any newcomer is.
"""

from collections import Counter
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from annotations.actions import Refused
from annotations.analysis.tally import Tally
from annotations.dealing import Deck
from annotations.models import Participant, Study
from scalewright.errors import count

State = Participant.State

RELEASED = {"needs_place": False, "holds_place": False}


def _abandoned(study: Study) -> Q:
    deadline = timezone.now() - timedelta(minutes=study.idle_minutes)
    return Q(state=State.WORKING, seen_at__lt=deadline)


def vacancy(deck: Deck, like: int | None = None) -> int | None:
    """A place that is free or abandoned and, given `like`, has the same items as that one."""
    holders = deck.study.participants.filter(holds_place=True).values_list("place", flat=True)
    if not deck.places:
        return deck.free_place(set(holders.exclude(_abandoned(deck.study))), like)
    # Under a quota, losing a place can cost someone their work. So that is the last resort, and
    # falls on whoever has done least.
    taken, abandoned = set(holders), holders.filter(_abandoned(deck.study))
    if (place := deck.free_place(taken, like)) is not None:
        return place
    found = (deck.free_place(taken - {old}, like) for old in abandoned.order_by("position", "pk"))
    return next((place for place in found if place is not None), None)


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


def give_up(participant_id: int | None) -> None:
    """End the turn of someone who has not finished. Their answers stay, and do not count."""
    row = Participant.objects.filter(pk=participant_id or 0)
    unfinished = [State.WORKING, State.DROPPED]
    row.filter(state__in=unfinished).update(state=State.RETURNED, **RELEASED)
    row.filter(withdrew_from__in=unfinished).update(withdrew_from=State.RETURNED)


def seat_those_waiting(deck: Deck) -> None:
    waiting = deck.study.participants.filter(needs_place=True, holds_place=False)
    for pk, old in waiting.exclude(_abandoned(deck.study)).values_list("pk", "place"):
        if (place := claim(deck, like=old)) is not None:
            waiting.filter(pk=pk).update(place=place, holds_place=True)


def shrink(study: Study) -> None:
    """Fit everyone who needs a place into a new or lower quota, or refuse it."""
    deck, people = Deck(study), list(study.participants.filter(needs_place=True).only("place"))
    passes: Counter[int] = Counter()
    for person in people if not deck.has_blocks else ():  # a block is tied to its place
        which = (person.place or 0) % deck.per_pass
        person.place = passes[which] * deck.per_pass + which
        passes[which] += 1
    if (highest := max((person.place or 0 for person in people), default=0)) >= (deck.places or 1):
        least = highest // deck.per_pass + 1
        raise Refused(f"Places for {count(least, 'answer')} per item are already taken.")
    if not deck.has_blocks:
        study.participants.update(holds_place=False)
        Participant.objects.bulk_update(people, ["place"], batch_size=500)
        study.participants.filter(needs_place=True).update(holds_place=True)


def settle(study: Study) -> None:
    """After a change in whose answers count, make the places follow it."""
    people = Tally(study).people.query("source == 'link' and state != 'withdrawn'")
    # Someone still working keeps their place whatever their checks, until they finish.
    unjudged = (people["state"] == State.WORKING) & (people["decision"] == "")
    counts = people["state"].isin([State.WORKING, State.FINISHED]) & (people["left_out"] == "")
    needs, needed = counts | unjudged, people["needs_place"].astype(bool)
    study.participants.filter(pk__in=people.index[needed & ~needs]).update(**RELEASED)
    study.participants.filter(pk__in=people.index[needs & ~needed]).update(needs_place=True)
    seat_those_waiting(Deck(study))
