"""How someone gets into a study: consent, the entry rules, and a place."""

from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotations.actions import Refused, lock, lock_study, places
from annotations.actions.studies import obstacle
from annotations.dealing import Deck
from annotations.models import Participant, Study, User
from annotations.models.studies import new_token

State = Participant.State

FULL = "This study is full. A place may come free if you try again later."


class NoEntry(Refused):
    """The study is full, paused or closed."""


@dataclass(frozen=True)
class Arrival:
    """What is known of someone at the door."""

    visit: str = ""  # a secret of their browser's, so that sending the form twice is joining once
    external_id: str = ""
    user: User | None = None
    country: str = ""
    approval_rate: float | None = None

    def token(self, study: Study) -> str:
        if self.external_id or self.user or not self.visit:
            return new_token()
        return salted_hmac(f"visit {study.pk}", self.visit, algorithm="sha256").hexdigest()[:32]

    def same_person(self) -> Q:
        if self.external_id:
            return Q(external_id__iexact=self.external_id)
        return Q(user=self.user) if self.user else Q(pk=None)


def record_of(study: Study, arrival: Arrival) -> Participant | None:
    return study.annotators.filter(arrival.same_person() | Q(token=arrival.token(study))).first()


def count_visit(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(visits=F("visits") + 1)


def decline(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(declines=F("declines") + 1)


def require_room(deck: Deck) -> None:
    if deck.study.state == Study.State.PAUSED:
        raise NoEntry("This study is paused, and is not letting anyone in. Try again later.")
    if deck.study.state != Study.State.OPEN:
        raise NoEntry("This study has closed, and takes no more answers.")
    if deck.free_place(places.taken(deck.study)) is None:
        raise NoEntry(FULL)


@transaction.atomic
def join(study: Study, arrival: Arrival | None = None) -> Participant:
    """Admit someone who has consented, or record why not. Coming again finds the same record."""
    study, arrival = lock(study.pk), arrival or Arrival()
    if known := record_of(study, arrival):
        return known
    deck = Deck(study)
    require_room(deck)
    participant = _newcomer(study, arrival, _unmet_rule(study, arrival))
    if participant.state == State.WORKING:
        if (place := places.claim(deck)) is None:
            raise NoEntry(FULL)
        participant.holds_place = True
        _deal(participant, deck, place)
    participant.save()
    return participant


@transaction.atomic
def join_preview(study: Study, arrival: Arrival | None, *, actor: User) -> Participant:
    """Let a researcher through the study, in any state. They hold no place, and never count.

    The entry rules are tried on `arrival`, if there is one.
    """
    study = lock_study(study, actor)
    if reason := obstacle(study):
        raise Refused(reason)
    study.previews.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()
    participant = _newcomer(study, Arrival(), _unmet_rule(study, arrival) if arrival else "")
    participant.source = Participant.Source.PREVIEW
    _deal(participant, deck := Deck(study), study.previews.count() % deck.per_pass)
    participant.save()
    return participant


def _newcomer(study: Study, arrival: Arrival, unmet: str) -> Participant:
    return Participant(
        study=study,
        token=arrival.token(study),
        external_id=arrival.external_id,
        user=None if arrival.external_id else arrival.user,
        country=arrival.country,
        approval_rate=arrival.approval_rate,
        state=State.INELIGIBLE if unmet else State.WORKING,
        detail=unmet,
        seen_at=timezone.now(),
    )


def _deal(participant: Participant, deck: Deck, place: int) -> None:
    practice, screening, main = deck.deal(place)
    participant.place, participant.order = place, practice + screening + main
    participant.practice_end = len(practice)
    participant.screening_end = len(practice) + len(screening)
    if not participant.order:
        raise NoEntry("This study has no items left to show.")


def _unmet_rule(study: Study, arrival: Arrival) -> str:
    if study.countries and arrival.country not in study.countries:
        return f"declared the country {arrival.country}"
    if study.min_approval_rate and (arrival.approval_rate or 0) < study.min_approval_rate:
        return f"declared an approval rate of {arrival.approval_rate or 0:g}%"
    if not study.has_study_rules:
        return ""
    earlier = Participant.objects.filter(arrival.same_person()).exclude(state=State.INELIGIBLE)
    if started := earlier.filter(study__in=study.not_after.all()).first():
        return f"started “{started.study}”"
    finished = earlier.filter(state=State.FINISHED).values("study")
    if missed := study.only_after.exclude(pk__in=finished).first():
        return f"did not finish “{missed}”"
    return ""


@transaction.atomic
def come_back(participant: Participant) -> None:
    """Let someone who dropped out carry on, if there is a place for their items."""
    deck = Deck(lock(participant.study_id))
    dropped = Participant.objects.filter(pk=participant.pk, state=State.DROPPED)
    if dropped.exists() and places.reclaim(deck, participant.pk):
        dropped.update(state=State.WORKING)
