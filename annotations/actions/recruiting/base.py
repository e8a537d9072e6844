"""What a way of recruiting has to supply."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from annotations.actions import Refused
from annotations.actions.entering import Arrival, NoEntry
from annotations.models import Assignment, Channel, Participant, User


class Outcome(StrEnum):
    COMPLETED = "completed"
    FAILED_CHECKS = "failed_checks"
    SCREENED_OUT = "screened_out"
    TURNED_AWAY = "turned_away"  # by an entry rule
    DECLINED = "declined"
    NO_PLACE = "no_place"  # the study is full or closed, or they left it

    @property
    def is_final(self) -> bool:
        """Otherwise they may yet get in, and should not be sent off unasked."""
        return self != Outcome.NO_PLACE


@dataclass(frozen=True)
class WayOut:
    text: str = ""
    code: str = ""
    url: str = ""
    button: str = "Continue"
    is_automatic: bool = False


class Recruiter[C: Channel](ABC):
    """A method that changes anything is called with the study locked."""

    # Someone who was sent back to be paid for being screened out cannot then carry on.
    gives_second_chances = False

    def __init__(self, channel: C) -> None:
        self.channel = channel

    def prepare(self, actor: User) -> None:
        """Complete or refuse new or changed settings, before they are saved."""
        return

    def move(self, state: Channel.State, confirmed: Decimal | None, actor: User) -> None:
        self.channel.state = state
        self.channel.save()

    @abstractmethod
    def recognise(self, query: Mapping[str, object], user: User | None) -> Arrival:
        """Who is at the door. It may call the service, so nothing is locked."""

    def require_entry(self, arrival: Arrival) -> None:
        """Raise NoEntry if this newcomer cannot come in now."""
        if self.channel.state != Channel.State.LIVE:
            raise NoEntry("This study is not letting anyone in at present.")

    def terms(self) -> list[str]:
        """What to tell people about pay before they agree, if nobody else has."""
        return []

    def admitted(self, participant: Participant, arrival: Arrival) -> None:
        return

    def concluded(self, participant: Participant) -> None:
        """They have just finished, or been screened out."""
        return

    @abstractmethod
    def way_out(self, outcome: Outcome, external_id: str) -> WayOut | None:
        """How to hand someone back."""

    def decide(self, assignment: Assignment, decision: str, reason: str, actor: User) -> bool:
        """Act on a researcher's decision about pay. Returns False if it was made already."""
        raise Refused("A link pays nobody.")

    def require_funds(self, amount: Decimal) -> None:
        return
