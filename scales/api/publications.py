from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from ninja import Router, Schema, Status
from pydantic import Field

from annotations.api.tokens import OptionalToken
from annotations.schemas import Strict
from annotations.views import AuthenticatedRequest
from scales import standings
from scales.actions import publishing
from scales.api.builds import Reason
from scales.models import Publication
from scales.releases import Terms
from scales.views import find_build, find_scale
from scales.views import publications as pages
from scalewright.evaluation.results import Families
from scalewright.report.card import Card, scale_card

router = Router(tags=["scales"])
anyone = OptionalToken()


class ScaleListed(Schema):
    id: int
    title: str
    version: int
    status: Literal["current", "superseded", "withdrawn"]
    superseded_by_id: int | None
    withdrawal_reason: str
    hidden: bool
    sha256: str
    items_sha256: str
    published_at: datetime


class ScaleOut(ScaleListed):
    labels: list[str]
    licence: str
    citation: str
    card: Card


class Publishing(Strict):
    licence: str
    hidden: bool = Field(description="Whether the key stays on the server.")
    citation: str = ""
    population: str = Field("", description="Who the annotators were.")
    accept_losses: bool = Field(False, description="Needed if over a third of the items were lost.")


class Successor(Strict):
    by: int


def _described(publication: Publication) -> dict[str, Any]:
    scale = publication.load()
    return dict(ScaleListed.from_orm(publication)) | {
        "labels": scale.key.labels if scale.key else [],
        "licence": scale.release.licence if scale.release else "",
        "citation": scale.release.citation if scale.release else "",
        "card": scale_card(scale, hidden=publication.hidden),
    }


@router.post("/builds/{int:build_id}/publish", response={201: ScaleOut})
def publish(request: AuthenticatedRequest, build_id: int, terms: Publishing) -> Any:
    """Admins: publish the study's next version, which supersedes its earlier ones."""
    build = find_build(request, build_id)
    return Status(
        201, _described(publishing.publish(build, Terms(**dict(terms)), actor=request.user))
    )


@router.post("/scales/{int:scale_id}/supersede", response=ScaleListed)
def supersede(request: AuthenticatedRequest, scale_id: int, successor: Successor) -> Any:
    """Admins: name another scale as the one to use."""
    publishing.supersede(find_scale(scale_id), find_scale(successor.by), actor=request.user)
    return find_scale(scale_id)


@router.post("/scales/{int:scale_id}/withdraw", response=ScaleListed)
def withdraw(request: AuthenticatedRequest, scale_id: int, why: Reason) -> Any:
    """Admins: stop serving a scale, for good. The reason is public."""
    publishing.withdraw(find_scale(scale_id), why.reason, actor=request.user)
    return find_scale(scale_id)


@router.get("/scales", response=list[ScaleListed], auth=anyone)
def list_scales(request: HttpRequest) -> Any:
    return Publication.objects.all()


@router.get("/scales/{int:scale_id}", response=ScaleOut, auth=anyone)
def get_scale(request: HttpRequest, scale_id: int) -> Any:
    (publication := find_scale(scale_id)).require_served()
    return _described(publication)


@router.get("/scales/{int:scale_id}/items", response=list[dict[str, str]], auth=anyone)
def list_scale_items(request: HttpRequest, scale_id: int) -> Any:
    """What a system must answer: each `item` id, with its texts."""
    (publication := find_scale(scale_id)).require_files(request.user, with_key=False)
    return [{"item": item, **texts} for item, texts in publication.texts().items()]


@router.get("/scales/{int:scale_id}/file", auth=anyone)
def get_scale_file(request: HttpRequest, scale_id: int) -> HttpResponse:
    """The `.scale.json`, unless its key is hidden."""
    return pages.scale_file(request, find_scale(scale_id))


@router.get("/scales/{int:scale_id}/parameters/{layout}", auth=anyone)
def get_parameters(
    request: HttpRequest, scale_id: int, layout: Literal["mirt", "py-irt"], subscale: str = ""
) -> HttpResponse:
    """One subscale's item parameters, unless the key is hidden."""
    return pages.parameters(request, find_scale(scale_id), layout)


@router.get("/scales/{int:scale_id}/leaderboard", response=list[standings.Entry], auth=anyone)
def get_leaderboard(request: HttpRequest, scale_id: int) -> Any:
    return standings.leaderboard(find_scale(scale_id))


@router.get("/scales/{int:scale_id}/families", response=Families | None, auth=anyone)
def get_families(request: HttpRequest, scale_id: int) -> Any:
    """Family against family, among the listed systems and your own."""
    return standings.families(find_scale(scale_id), request.user)
