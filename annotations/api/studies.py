from datetime import datetime
from typing import Any, Literal

from django.http import HttpResponse
from ninja import File, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate
from pydantic import Field

from annotations.actions import entering, studies, study_files
from annotations.api import checked
from annotations.models import Study
from annotations.schemas import Settings
from annotations.views import AuthenticatedRequest, find_study
from annotations.views.exports import study_file

router = Router(tags=["studies"])


class StudyOut(Schema):
    id: int
    state: str
    owner: str
    collaborators: list[str]
    link: str
    labels: list[str]
    settings: Settings


class StudyListed(Schema):
    id: int
    title: str
    state: str


class Logged(Schema):
    at: datetime = Field(alias="created_at")
    actor: str = Field(alias="actor.username")
    verb: str
    text: str


class Link(Schema):
    link: str


def _described(request: AuthenticatedRequest, study_id: int) -> dict[str, Any]:
    study = find_study(request, study_id)
    return {
        "id": study.pk,
        "state": study.state,
        "owner": study.owner.username,
        "collaborators": [user.username for user in study.collaborators.order_by("username")],
        "link": request.build_absolute_uri(study.get_join_url()),
        "labels": study.labels,
        "settings": studies.settings_of(study),
    }


@router.get("", response=list[StudyListed])
def list_studies(request: AuthenticatedRequest) -> Any:
    return Study.objects.managed_by(request.user).order_by("pk")


@router.post("", response={201: StudyOut})
def create_study(request: AuthenticatedRequest, settings: Settings) -> Any:
    """Make a draft. Only `title` is required."""
    study = studies.create_study(**settings.model_dump(exclude_unset=True), actor=request.user)
    return Status(201, _described(request, study.pk))


@router.post("/import", response={201: StudyOut})
def import_study(request: AuthenticatedRequest, file: File[UploadedFile]) -> Any:
    """Make a draft from a study file."""
    study = study_files.import_study(checked(file), actor=request.user)
    return Status(201, _described(request, study.pk))


@router.get("/{int:study_id}", response=StudyOut)
def get_study(request: AuthenticatedRequest, study_id: int) -> Any:
    return _described(request, study_id)


@router.patch("/{int:study_id}", response=StudyOut)
def edit_study(request: AuthenticatedRequest, study_id: int, settings: Settings) -> Any:
    """Change the settings that are sent."""
    changes = settings.model_dump(exclude_unset=True)
    studies.edit_study(find_study(request, study_id), **changes, actor=request.user)
    return _described(request, study_id)


@router.delete("/{int:study_id}", response={204: None})
def delete_draft(request: AuthenticatedRequest, study_id: int) -> None:
    studies.delete_draft(find_study(request, study_id), actor=request.user)


@router.post("/{int:study_id}/state/{move}", response=StudyOut)
def change_state(
    request: AuthenticatedRequest, study_id: int, move: Literal["open", "pause", "close"]
) -> Any:
    studies.MOVES[move](find_study(request, study_id), actor=request.user)
    return _described(request, study_id)


@router.post("/{int:study_id}/copy", response={201: StudyOut})
def copy_study(request: AuthenticatedRequest, study_id: int) -> Any:
    copy = study_files.copy_study(find_study(request, study_id), actor=request.user)
    return Status(201, _described(request, copy.pk))


@router.get("/{int:study_id}/file")
def export_study(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    """The study file: settings and items, without answers."""
    return study_file(request, study_id)


@router.get("/{int:study_id}/history", response=list[Logged])
@paginate
def get_history(request: AuthenticatedRequest, study_id: int) -> Any:
    """The audit log, the latest entry first."""
    return find_study(request, study_id).history.select_related("actor")


@router.post("/{int:study_id}/preview", response=Link)
def preview(request: AuthenticatedRequest, study_id: int) -> Any:
    """An address at which to go through the study as an admitted annotator, without counting."""
    participant = entering.join_preview(find_study(request, study_id), None, actor=request.user)
    return {"link": request.build_absolute_uri(participant.get_absolute_url())}


@router.put("/{int:study_id}/collaborators/{username}", response=StudyOut)
def add_collaborator(request: AuthenticatedRequest, study_id: int, username: str) -> Any:
    study = find_study(request, study_id)
    studies.set_collaborator(study, username, wanted=True, actor=request.user)
    return _described(request, study_id)


@router.delete("/{int:study_id}/collaborators/{username}", response=StudyOut)
def remove_collaborator(request: AuthenticatedRequest, study_id: int, username: str) -> Any:
    study = find_study(request, study_id)
    studies.set_collaborator(study, username, wanted=False, actor=request.user)
    return _described(request, study_id)
