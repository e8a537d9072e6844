"""Places in a study's quota. Each function here needs the study to be locked."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from annotations.analysis.tally import Tally
from annotations.dealing import Deck
from annotations.models import Participant, Study

State = Participant.State


def _abandoned(study: Study) -> Q:
    deadline = timezone.now() - timedelta(minutes=study.idle_minutes)
    return Q(state=State.WORKING, seen_at__lt=deadline)


def taken(study: Study) -> set[int]:
    holders = study.participants.filter(~_abandoned(study), holds_place=True)
    return {place for place in holders.values_list("place", flat=True) if place is not None}


def claim(deck: Deck, like: int | None = None) -> int | None:
    """Find a free place, putting out whoever abandoned it."""
    study = deck.study
    while (place := deck.free_place(taken(study), like)) is not None:
        holder = study.participants.filter(holds_place=True, place=place)
        holder.filter(_abandoned(study)).update(state=State.DROPPED, holds_place=False)
        if not holder.exists():  # they may have answered at the last moment
            break
    return place


def reclaim(deck: Deck, participant_id: int) -> bool:
    """Give someone a place again, if one with the same items is free."""
    row = deck.study.participants.filter(pk=participant_id, holds_place=False)
    old = row.exclude(decision=Participant.Decision.EXCLUDE).values_list("place", flat=True).first()
    if old is None or (place := claim(deck, like=old)) is None:
        return False
    return bool(row.update(place=place, holds_place=True, seen_at=timezone.now()))


def settle(study: Study) -> None:
    """After a change in whose answers count, make the places held follow it."""
    people = Tally(study).people.query("source == 'link'")
    # Someone still working keeps their place whatever their checks, as they do when they fail one.
    unjudged = (people["state"] == State.WORKING) & (people["decision"] == "")
    due = people["state"].isin([State.WORKING, State.FINISHED]) & (people["left_out"] == "")
    holds = people["holds_place"].astype(bool)
    study.participants.filter(pk__in=people.index[holds & ~due & ~unjudged]).update(
        holds_place=False
    )
    deck = Deck(study)
    for participant_id in people.index[due & ~holds]:
        reclaim(deck, participant_id)
