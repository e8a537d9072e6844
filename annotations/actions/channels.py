"""Set up the ways into a study, open and close them, and let people in by them."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from django.db import transaction

from annotations.actions import Refused, audit, entering, lock, lock_study, set_checked
from annotations.actions.entering import Arrival, sound_id
from annotations.actions.recruiting import board, prolific, recruiter_of
from annotations.models import Channel, Invitation, Link, Participant, Prolific, Study, User
from annotations.models.channels import KINDS
from scalewright.errors import count, some_of

State = Channel.State

MAX_INVITATIONS = 20_000
MOVES = {"start": State.LIVE, "pause": State.PAUSED, "stop": State.STOPPED}


def lock_channel(channel: Channel, actor: User) -> Channel:
    study = lock_study(channel.study, actor)
    return study.channels.get(pk=channel.pk).specific


@transaction.atomic
def create_channel(study: Study, kind: str, settings: Mapping[str, Any], *, actor: User) -> Channel:
    study = lock_study(study, actor)
    if study.state == Study.State.CLOSED:
        raise Refused("This study is closed.")
    channel = _apply(KINDS[kind](study=study, kind=kind), settings, actor)
    if isinstance(channel, Prolific):
        prolific.queue_if_due(channel.pk)
    audit(study, actor, "channel.created", f"set up recruiting by {channel}")
    return channel


@transaction.atomic
def edit_channel(channel: Channel, settings: Mapping[str, Any], *, actor: User) -> Channel:
    """Work that has been accepted keeps the terms that it was accepted on."""
    channel = lock_channel(channel, actor)
    if unknown := settings.keys() - set(channel.SETTINGS):
        raise Refused(f"{channel} has no setting {some_of(sorted(unknown))}.")
    changed = {name: value for name, value in settings.items() if value != getattr(channel, name)}
    if fixed := changed.keys() & set(channel.FIXED):
        raise Refused(f"{some_of(sorted(fixed))} cannot change. Stop this, and set up another.")
    if changed:
        _apply(channel, changed, actor)
        audit(
            channel.study, actor, "channel.edited", f"changed {some_of(changed, 20)} of {channel}"
        )
    return channel


def _apply(channel: Channel, settings: Mapping[str, Any], actor: User) -> Channel:
    others = [field.name for field in channel._meta.fields if field.name not in channel.SETTINGS]
    set_checked(channel, settings, exclude=others)
    recruiter_of(channel).prepare(actor)
    channel.save()
    return channel


@transaction.atomic
def move_channel(
    channel: Channel, move: str, *, confirmed: Decimal | None = None, actor: User
) -> None:
    """Start, pause, stop or refresh. Publishing on Prolific needs its cost `confirmed`."""
    channel = lock_channel(channel, actor)
    if move == "refresh":
        if isinstance(channel, Prolific):
            prolific.sync_soon(channel)
        return
    state = MOVES[move]
    is_changing = isinstance(channel, Prolific) and (channel.requested or state == State.STOPPED)
    if channel.state == state and not is_changing:
        return
    if channel.state == State.STOPPED != state:
        raise Refused("This has been stopped, for good. Set up another.")
    if state == State.LIVE and channel.study.state != Study.State.OPEN:
        raise Refused("Open the study first.")
    if state == State.PAUSED and channel.state == State.DRAFT and not is_changing:
        raise Refused("This has not started.")
    recruiter_of(channel).move(state, confirmed, actor)
    cost = f", confirming {channel.in_words(confirmed)}" if confirmed else ""
    audit(channel.study, actor, f"channel.{move}", f"chose to {move} {channel}{cost}")


@transaction.atomic
def invite(channel: Channel, names: Iterable[str], *, actor: User) -> str:
    """Make a personal link for each name that has none."""
    link = lock_channel(channel, actor)
    if not (isinstance(link, Link) and link.is_personal):
        raise Refused("Only personal links take names.")
    wanted = {name.strip().lower(): name.strip() for name in names if name.strip()}
    if not wanted:
        raise Refused("Give at least one name or ID.")
    if unsound := [name for name in wanted.values() if not sound_id(name)]:
        raise Refused(f"{some_of(unsound)}: {entering.ID_RULE}")
    had = {name.lower() for name in link.invitations.values_list("name", flat=True)}
    if len(had | wanted.keys()) > MAX_INVITATIONS:
        raise Refused(f"There can be at most {MAX_INVITATIONS:,} personal links.")
    made = Invitation.objects.bulk_create(
        Invitation(channel=link, name=name) for plain, name in wanted.items() if plain not in had
    )
    audit(link.study, actor, "channel.invited", done := f"made {count(len(made), 'personal link')}")
    return done


@transaction.atomic
def enter(channel: Channel, arrival: Arrival) -> Participant:
    """Admit someone who has consented. Coming again finds the same record."""
    study = lock(channel.study_id)
    if known := entering.record_of(study, arrival):
        return known
    recruiter = recruiter_of(study.channels.get(pk=channel.pk))
    recruiter.require_entry(arrival)
    participant = entering.join(study, arrival)
    recruiter.admitted(participant, arrival)
    return participant


def tend() -> None:
    """What time alone brings about. The scheduler calls this every few seconds."""
    board.settle_overdue()
    prolific.queue_those_due()
