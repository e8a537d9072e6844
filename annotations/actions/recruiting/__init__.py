"""The three ways to recruit. Everything else knows them only as a `Recruiter`."""

from typing import Any

from annotations.actions.marking import has_failed_checks
from annotations.actions.recruiting.base import Outcome, Recruiter, WayOut
from annotations.actions.recruiting.board import BoardRecruiter
from annotations.actions.recruiting.links import LinkRecruiter
from annotations.actions.recruiting.prolific import ProlificRecruiter
from annotations.models import Channel, Participant

State = Participant.State

_RECRUITERS: dict[str, type[Recruiter[Any]]] = {
    Channel.Kind.BOARD: BoardRecruiter,
    Channel.Kind.PROLIFIC: ProlificRecruiter,
    Channel.Kind.LINK: LinkRecruiter,
}


def recruiter_of(channel: Channel) -> Recruiter[Any]:
    return _RECRUITERS[channel.kind](channel.specific)


def way_out(participant: Participant) -> WayOut | None:
    """Where to send someone who can go no further."""
    if participant.channel is None:
        return None
    outcome = {
        State.FINISHED: Outcome.COMPLETED,
        State.SCREENED_OUT: Outcome.SCREENED_OUT,
        State.INELIGIBLE: Outcome.TURNED_AWAY,
    }.get(State(participant.state), Outcome.NO_PLACE)
    is_excused = participant.decision == Participant.Decision.INCLUDE
    if outcome == Outcome.COMPLETED and not is_excused and has_failed_checks(participant):
        outcome = Outcome.FAILED_CHECKS
    return recruiter_of(participant.channel).way_out(outcome, participant.external_id)
