from datetime import datetime
from typing import Any

from ninja import Router, Schema, Status
from pydantic import Field

from annotations.schemas import Strict
from annotations.views import AuthenticatedRequest, find_study
from scales.actions import textcat
from scales.views import find_scale
from scalewright.language import tuning

router = Router(tags=["systems"])


class Aim(Strict):
    target_precision: float | None = Field(None, description="Left out, it aims for F0.5.")
    per_language: bool = False


class TuningOut(Schema):
    id: int
    state: str = Field(alias="job.state")
    error: str = Field(alias="job.error")
    created_at: datetime
    outcome: tuning.Tuning | None


@router.post("/studies/{int:study_id}/tunings", response={202: TuningOut})
def start_tuning(request: AuthenticatedRequest, study_id: int, aim: Aim) -> Any:
    """Queue the tuning of a TextCat profile on the languages that the crowd gave."""
    study = find_study(request, study_id)
    return Status(202, textcat.start_tuning(study, **dict(aim), actor=request.user))


@router.get("/studies/{int:study_id}/tunings", response=list[TuningOut])
def list_tunings(request: AuthenticatedRequest, study_id: int) -> Any:
    """The latest hundred, newest first. Each `outcome.profile` can be saved as a profile."""
    tunings = find_study(request, study_id).tunings
    return tunings.select_related("job").defer("answers").order_by("-pk")[:100]


@router.post("/scales/{int:scale_id}/textcat", response={201: list[int]})
def score_textcat(request: AuthenticatedRequest, scale_id: int) -> Any:
    """Score TextCat on the scale of a study of languages that you manage. Returns systems' ids."""
    return Status(
        201, [each.pk for each in textcat.score(find_scale(scale_id), actor=request.user)]
    )
