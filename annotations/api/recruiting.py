from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, Literal

from django.http import HttpResponse
from ninja import Router, Schema, Status
from ninja.orm import create_schema
from pydantic import Field, SecretStr

from annotations.actions import Refused, channels, paying
from annotations.actions.recruiting import prolific
from annotations.analysis.pay import Pace, pace
from annotations.analysis.work import Work, work_of
from annotations.api import Done
from annotations.models import Channel, Link, Prolific
from annotations.models.channels import KINDS
from annotations.models.pay import ledger
from annotations.schemas import Strict
from annotations.views import AuthenticatedRequest, find_study
from annotations.views import channels as pages
from annotations.views.channels import find_channel
from annotations.views.paying import payout

router = Router(tags=["recruiting and pay"])
AT = "/studies/{int:study_id}/channels/{int:channel_id}"

Id = Annotated[int, Field(ge=0, le=2**62)]

if TYPE_CHECKING:
    BoardSettings = Strict
    ProlificSettings = Strict
    LinkSettings = Strict
else:
    BoardSettings, ProlificSettings, LinkSettings = (
        create_schema(
            model,
            name=f"{model.__name__}Settings",
            fields=list(model.SETTINGS),
            optional_fields="__all__",
            base_class=Strict,
        )
        for model in KINDS.values()
    )


class Settings(Strict):
    """Give exactly one."""

    board: BoardSettings | None = None
    prolific: ProlificSettings | None = None
    link: LinkSettings | None = None

    def only(self) -> tuple[str, dict[str, Any]]:
        given = [(kind, each) for kind, each in self if each is not None]
        if len(given) != 1:
            raise Refused("Give the settings under exactly one of board, prolific and link.")
        return given[0][0], given[0][1].model_dump(exclude_unset=True)


class ChannelOut(Schema):
    id: int
    kind: str
    state: str
    link: str
    settings: dict[str, Any]
    pace: Pace
    earned: Decimal
    unpaid: Decimal = Field(description="Earned, and in no payout yet.")
    budget_left: Decimal | None = None
    expected_cost: Decimal | None = Field(
        None, description="To confirm, in publishing on Prolific."
    )
    remote_status: str | None = None
    is_busy: bool = Field(False, description="Whether Prolific has yet to be told something.")
    problems: list[str] = []
    payouts: list[int]


class Move(Strict):
    move: Literal["start", "pause", "stop", "refresh"]
    confirmed: Decimal | None = Field(None, max_digits=14, decimal_places=2)


class PayDecision(Strict):
    assignments: list[Id]
    decision: Literal["approve", "reject", "return"]
    reason: str = ""
    ground: Literal["", "checks", "speed", "effort", "rules"] = Field("", description="To reject.")


class Bonus(Strict):
    assignments: list[Id]
    amount: Decimal
    reason: str
    reference: str = Field(description="Any text. Sending the same one again adds nothing.")


class Entry(Schema):
    id: int
    assignment_id: int
    kind: str
    amount: Decimal
    note: str
    created_at: datetime


class PayoutOut(Schema):
    id: int
    amount: Decimal


class Names(Strict):
    names: list[str]


class Blocks(Names):
    blocked: bool


class Token(Strict):
    token: SecretStr


def _described(request: AuthenticatedRequest, study_id: int, channel_id: int) -> dict[str, Any]:
    channel = find_channel(request, study_id, channel_id)
    described = pages.money_of(channel) | {
        "id": channel.pk,
        "kind": channel.kind,
        "state": channel.state,
        "link": request.build_absolute_uri(channel.get_entry_url()),
        "settings": channel.settings,
        "pace": pace(channel),
        "payouts": list(channel.payouts.values_list("pk", flat=True)),
    }
    if isinstance(channel, Link):
        described["link"] = pages.address_of(request, channel)
    if isinstance(channel, Prolific):
        described |= {
            name: getattr(channel, name) for name in ("remote_status", "is_busy", "problems")
        }
    return described


@router.get("/studies/{int:study_id}/channels", response=list[ChannelOut])
def list_channels(request: AuthenticatedRequest, study_id: int) -> Any:
    ids = find_study(request, study_id).channels.values_list("pk", flat=True)
    return [_described(request, study_id, pk) for pk in ids]


@router.post("/studies/{int:study_id}/channels", response={201: ChannelOut})
def create_channel(request: AuthenticatedRequest, study_id: int, settings: Settings) -> Any:
    """A link is live at once. The others are drafts, until moved."""
    study = find_study(request, study_id)
    channel: Channel = channels.create_channel(study, *settings.only(), actor=request.user)
    return Status(201, _described(request, study_id, channel.pk))


@router.get(AT, response=ChannelOut)
def get_channel(request: AuthenticatedRequest, study_id: int, channel_id: int) -> Any:
    return _described(request, study_id, channel_id)


@router.patch(AT, response=ChannelOut)
def edit_channel(
    request: AuthenticatedRequest, study_id: int, channel_id: int, settings: Settings
) -> Any:
    channel = find_channel(request, study_id, channel_id)
    kind, given = settings.only()
    if kind != channel.kind:
        raise Refused(f"Give the settings under '{channel.kind}'.")
    channels.edit_channel(channel, given, actor=request.user)
    return _described(request, study_id, channel_id)


@router.post(f"{AT}/move", response=ChannelOut)
def move_channel(request: AuthenticatedRequest, study_id: int, channel_id: int, how: Move) -> Any:
    """To publish on Prolific, send its `expected_cost` as `confirmed`."""
    channel = find_channel(request, study_id, channel_id)
    channels.move_channel(channel, **dict(how), actor=request.user)
    return _described(request, study_id, channel_id)


@router.post(f"{AT}/links", response=list[dict[str, str]])
def make_personal_links(
    request: AuthenticatedRequest, study_id: int, channel_id: int, who: Names
) -> Any:
    """Make a link for each name that has none, and list them all."""
    channel = find_channel(request, study_id, channel_id)
    channels.invite(channel, who.names, actor=request.user)
    return pages.invited(request, channel)


@router.get(f"{AT}/assignments", response=list[Work])
def list_assignments(request: AuthenticatedRequest, study_id: int, channel_id: int) -> Any:
    """`problems` holds every way in which Prolific's record and this site's disagree."""
    return work_of(find_channel(request, study_id, channel_id))


@router.post(f"{AT}/decide", response=Done)
def decide_pay(
    request: AuthenticatedRequest, study_id: int, channel_id: int, sent: PayDecision
) -> Any:
    channel = find_channel(request, study_id, channel_id)
    how = sent.model_dump(exclude={"assignments"})
    return {"done": paying.decide(channel, sent.assignments, **how, actor=request.user)}


@router.post(f"{AT}/bonus", response=Done)
def add_bonus(request: AuthenticatedRequest, study_id: int, channel_id: int, sent: Bonus) -> Any:
    channel = find_channel(request, study_id, channel_id)
    how = sent.model_dump(exclude={"assignments"})
    return {"done": paying.add_bonus(channel, sent.assignments, **how, actor=request.user)}


@router.get(f"{AT}/ledger", response=list[Entry])
def get_ledger(request: AuthenticatedRequest, study_id: int, channel_id: int) -> Any:
    return ledger(find_channel(request, study_id, channel_id))


@router.post(f"{AT}/payouts", response={201: PayoutOut})
def make_payout(request: AuthenticatedRequest, study_id: int, channel_id: int) -> Any:
    channel = find_channel(request, study_id, channel_id)
    return Status(201, paying.make_payout(channel, actor=request.user))


@router.get(f"{AT}/payouts/{{int:payout_id}}")
def get_payout(
    request: AuthenticatedRequest, study_id: int, channel_id: int, payout_id: int
) -> HttpResponse:
    """CSV or, with `?format=jsonl`, JSON Lines, in which every address is exact."""
    return payout(request, study_id, channel_id, payout_id)


@router.post("/studies/{int:study_id}/blocks", response=Done)
def set_blocked(request: AuthenticatedRequest, study_id: int, sent: Blocks) -> Any:
    """Keep accounts out of all the owner's studies on the board, or let them in again."""
    study = find_study(request, study_id)
    return {"done": paying.set_blocked(study, sent.names, blocked=sent.blocked, actor=request.user)}


@router.put("/prolific/token", response={204: None})
def save_prolific_token(request: AuthenticatedRequest, sent: Token) -> None:
    """It is checked with Prolific, and can never be read back. A blank one removes it."""
    prolific.save_token(sent.token.get_secret_value(), actor=request.user)
