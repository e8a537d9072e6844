from typing import Any, Literal

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import File, Form, Router, Schema, UploadedFile

from annotations.actions import annotators, responses, writing
from annotations.analysis import dashboard
from annotations.analysis.tally import Tally
from annotations.api import Done, checked
from annotations.models import Participant
from annotations.models.participants import participant_id
from annotations.schemas import Strict
from annotations.views import AuthenticatedRequest, find_study
from annotations.views.exports import table_response

router = Router(tags=["annotators and answers"])


class Decision(Strict):
    respondents: list[str]
    include: bool
    reason: str


class HowToRead(Schema):
    coded: bool | None = None
    question: str = ""
    item_column: str = ""
    respondent_column: str = ""
    metric: str = ""
    filter: str = ""


class Writing(Schema):
    respondent: str
    writing: str
    writing_check: Participant.WritingCheck

    @staticmethod
    def resolve_respondent(person: Participant) -> str:
        return str(person)


class UploadOut(Schema):
    id: int
    name: str


@router.get("/{int:study_id}/dashboard", response=dict[str, Any])
def get_dashboard(request: AuthenticatedRequest, study_id: int) -> Any:
    """The funnel, coverage, times, agreement and disputed items."""
    return dashboard.dashboard(Tally(find_study(request, study_id)))


@router.get("/{int:study_id}/annotators", response=list[dict[str, Any]])
def list_annotators(request: AuthenticatedRequest, study_id: int, identify: bool = False) -> Any:
    """Everyone's standing and flags, by pseudonym."""
    tally = Tally(find_study(request, study_id))
    return dashboard.records(dashboard.annotator_table(tally, identify=identify))


@router.post("/{int:study_id}/annotators/decide", response=Done)
def decide(request: AuthenticatedRequest, study_id: int, decision: Decision) -> Any:
    """Include or exclude annotators, with a reason."""
    study, ids = find_study(request, study_id), list(map(participant_id, decision.respondents))
    how = decision.model_dump(exclude={"respondents"})
    return {"done": annotators.decide(study, ids, **how, actor=request.user)}


@router.get("/{int:study_id}/writing", response=list[Writing])
def list_writing(request: AuthenticatedRequest, study_id: int) -> Any:
    """What each annotator wrote to show their language. It may identify them."""
    return find_study(request, study_id).annotators.exclude(writing="").order_by("pk")


@router.post("/{int:study_id}/writing/{respondent}/accept", response=Done)
def accept_writing(request: AuthenticatedRequest, study_id: int, respondent: str) -> Any:
    study, person = find_study(request, study_id), participant_id(respondent)
    return {"done": writing.accept_writing(study, person, actor=request.user)}


@router.delete("/{int:study_id}/annotators/{respondent}", response=Done)
def erase(request: AuthenticatedRequest, study_id: int, respondent: str) -> Any:
    """Erase someone's record and answers, for good."""
    people = find_study(request, study_id).annotators
    participant = get_object_or_404(people, pk=participant_id(respondent))
    return {"done": annotators.erase(participant, actor=request.user)}


@router.post("/{int:study_id}/responses", response=Done)
def upload_responses(
    request: AuthenticatedRequest,
    study_id: int,
    file: File[UploadedFile],
    how: Form[HowToRead],
) -> Any:
    """Add a table, or another tool's export. `done` says what was chosen and left out."""
    study = find_study(request, study_id)
    done = responses.upload_responses(study, checked(file), **how.model_dump(), actor=request.user)
    return {"done": done}


@router.get("/{int:study_id}/responses", response=list[UploadOut])
def list_uploads(request: AuthenticatedRequest, study_id: int) -> Any:
    return find_study(request, study_id).uploads.order_by("pk")


@router.delete("/{int:study_id}/responses/{int:upload_id}", response={204: None})
def remove_upload(request: AuthenticatedRequest, study_id: int, upload_id: int) -> None:
    """Delete an upload's respondents and their answers."""
    upload = get_object_or_404(find_study(request, study_id).uploads, pk=upload_id)
    responses.remove_upload(upload, actor=request.user)


@router.get("/{int:study_id}/export")
def export(
    request: AuthenticatedRequest,
    study_id: int,
    layout: Literal["long", "wide", "graded", "spans", "annotators"] = "long",
    format: Literal["csv", "jsonl"] = "csv",
    everything: bool = False,
    identify: bool = False,
) -> HttpResponseBase:
    """Stream a table. The `Left-Out` header counts, by reason, the people who are not in it."""
    return table_response(find_study(request, study_id), layout, format, everything, identify)
