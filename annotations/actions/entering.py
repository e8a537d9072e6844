"""How someone gets into a study: consent, the entry rules, and a place."""

import re
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotations.actions import Refused, lock, lock_study, places
from annotations.actions.studies import obstacle
from annotations.analysis.tally import Tally
from annotations.dealing import Deck
from annotations.models import Channel, Participant, Study, User
from annotations.models.studies import new_token

State = Participant.State

FULL = "This study is full. A place may come free if you try again later."


# Strict, so that a placeholder such as {{%ID%}}, left in a link, does not make everyone one person.
PARTICIPANT_ID = re.compile(r"^[\w.@+-]{1,200}\Z", re.ASCII)
ID_RULE = "An ID has only the letters A to Z, digits and . @ + - _, and no spaces."


def sound_id(text: object) -> str:
    """Blank unless it can be an ID."""
    return text.strip() if isinstance(text, str) and PARTICIPANT_ID.match(text.strip()) else ""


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
    channel: Channel | None = None
    reference: str = ""  # the channel's own name for this visit
    is_verified: bool = False  # they are who they say, and have not merely guessed an ID
    is_vetted: bool = False  # the channel has seen to their country and approval rate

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
    if places.vacancy(deck) is None:
        raise NoEntry(FULL)


@transaction.atomic
def join(study: Study, arrival: Arrival | None = None) -> Participant:
    """Admit someone who has consented, or record why not. Coming again finds the same record."""
    study, arrival = lock(study.pk), arrival or Arrival()
    if known := record_of(study, arrival):
        return known
    participant = Participant(
        study=study,
        token=arrival.token(study),
        external_id=arrival.external_id,
        user=None if arrival.external_id else arrival.user,
        channel=arrival.channel,
        country=arrival.country,
        approval_rate=arrival.approval_rate,
    )
    return admit(participant, Deck(study), arrival)


def admit(participant: Participant, deck: Deck, arrival: Arrival) -> Participant:
    """Try the entry rules, and give out a place. The study must be locked."""
    places.seat_those_waiting(deck)
    require_room(deck)
    if _meets_rules(participant, arrival):
        if (place := places.claim(deck)) is None:
            raise NoEntry(FULL)
        participant.needs_place = participant.holds_place = True
        _deal(participant, deck, place)
    participant.save()
    return participant


@transaction.atomic
def join_preview(study: Study, arrival: Arrival | None, *, actor: User) -> Participant:
    """Let a researcher through the study, in any state. They hold no place, and never count.

    The entry rules are tried on `arrival`, if there is one.
    """
    study = lock_study(study, actor)
    deck = Deck(study)
    if reason := obstacle(deck):
        raise Refused(reason)
    study.previews.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()
    participant = Participant(study=study, source=Participant.Source.PREVIEW)
    _meets_rules(participant, arrival)
    # Each preview shows another set or block.
    shown = range(study.previews.count() % deck.per_pass)
    _deal(participant, deck, deck.free_place(shown) or 0)
    participant.save()
    return participant


def _meets_rules(participant: Participant, arrival: Arrival | None) -> bool:
    participant.detail = unmet = unmet_rule(participant.study, arrival) if arrival else ""
    participant.state = State.INELIGIBLE if unmet else State.WORKING
    participant.seen_at = timezone.now()
    return not unmet


def _deal(participant: Participant, deck: Deck, place: int) -> None:
    practice, screening, main = deck.deal(place)
    participant.place, participant.order = place, practice + screening + main
    participant.writing_check = Participant.WritingCheck.DUE * deck.study.asks_writing
    participant.practice_end = len(practice)
    participant.screening_end = len(practice) + len(screening)


def unmet_rule(study: Study, arrival: Arrival) -> str:
    if not arrival.is_vetted and study.countries and arrival.country not in study.countries:
        return (
            f"declared the country {arrival.country}" if arrival.country else "declared no country"
        )
    if not arrival.is_vetted and (arrival.approval_rate or 0) < (study.min_approval_rate or 0):
        return f"declared an approval rate of {arrival.approval_rate or 0:g}%"
    if not study.has_study_rules:
        return ""
    # They were turned away before there was such a rule.
    if not (arrival.external_id or arrival.is_verified):
        return "gave no ID"
    earlier = Participant.objects.filter(arrival.same_person())
    earlier = earlier.exclude(source=Participant.Source.LINK, place=None)  # turned away there
    if started := earlier.filter(study__in=study.not_after.all()).first():
        return f"started “{started.study}”"
    finished = [
        record.study_id
        for record in earlier.filter(study__in=study.only_after.all(), state=State.FINISHED)
        if record.needs_place or record.pk in Tally(record.study).counted_people.index
    ]
    if missed := study.only_after.exclude(pk__in=finished).first():
        return f"did not finish, or did not count in, “{missed}”"
    return ""
