from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import File, Form, Router, Schema, UploadedFile
from ninja.pagination import paginate
from pydantic import Field

from annotations.api import checked, only_fields
from annotations.models import User
from annotations.schemas import Strict
from annotations.views import AuthenticatedRequest
from scales.actions import systems
from scales.api.publications import anyone
from scales.views import find_scale, find_system
from scalewright.evaluation.growth import families_of
from scalewright.evaluation.results import Estimate, Families, Result

router = Router(tags=["systems"])


class Tags(Schema):
    name: str = Field("", description="Blank for the file's name, or its `system` column.")
    family: str = ""
    training_size: str = ""


class Scored(Schema):
    results: list[Result]
    ids: list[int] = Field([], description="Of the systems saved, in the same order.")
    families: Families | None = Field(
        None, description="Among this file's systems, if none is saved."
    )


class SystemListed(Schema):
    id: int
    scale_id: int = Field(alias="publication_id")
    owner: str = Field(alias="owner.username")
    name: str
    family: str
    training_size: float | None
    listed: bool
    created_at: datetime
    headline: Estimate


class SystemOut(SystemListed):
    result: Result


class Changes(Strict):
    name: str | None = None
    family: str | None = None
    training_size: float | str | None = Field(None, description='"" for none.')
    listed: bool | None = None


@router.post("/scales/{int:scale_id}/score", response=Scored, auth=anyone)
def score(request: HttpRequest, scale_id: int, file: File[UploadedFile], tags: Form[Tags]) -> Any:
    """Score a file of predictions. With a token the results are saved, and private.

    Without one nothing is kept. A hidden key needs a token, and answers 429 past its daily limit.
    """
    only_fields(request, Tags)
    publication, typed = find_scale(scale_id), systems.Tags(**dict(tags))
    if isinstance(request.user, User):
        saved = systems.submit(publication, checked(file), typed, actor=request.user)
        return {"results": [s.result() for s in saved], "ids": [s.pk for s in saved]}
    results = systems.try_out(publication, checked(file), typed)
    return {"results": results, "families": families_of(publication.load(), results)}


@router.get("/systems", response=list[SystemListed])
@paginate
def list_systems(request: AuthenticatedRequest) -> Any:
    """Your own."""
    return request.user.submissions.for_listing()


@router.get("/systems/{int:system_id}", response=SystemOut, auth=anyone)
def get_system(request: HttpRequest, system_id: int) -> Any:
    """Your own, or one that is listed."""
    return find_system(request, system_id)


@router.patch("/systems/{int:system_id}", response=SystemListed)
def edit_system(request: AuthenticatedRequest, system_id: int, changes: Changes) -> Any:
    """Rename or tag a system, or put it on or off the leaderboard."""
    sent = dict(changes)
    if isinstance(changes.training_size, float):
        sent["training_size"] = f"{changes.training_size:.15e}"  # as text, 1.125 is ambiguous
    return systems.edit(find_system(request, system_id), **sent, actor=request.user)


@router.delete("/systems/{int:system_id}", response={204: None})
def delete_system(request: AuthenticatedRequest, system_id: int) -> None:
    systems.delete(find_system(request, system_id), actor=request.user)
