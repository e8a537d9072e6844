from datetime import datetime
from typing import Any, Literal

from ninja import Router, Schema, Status
from pydantic import Field

from annotations.schemas import Strict
from annotations.views import AuthenticatedRequest, find_study
from scales.actions import forecasts
from scalewright.irt.forecasting import PRECISION
from scalewright.irt.outlook import Outlook

router = Router(tags=["builds"])


class Wanted(Strict):
    precision: float = Field(PRECISION, description="The SE of the median item's difficulty.")
    by_label: bool = False


class ForecastOut(Schema):
    id: int
    state: Literal["queued", "running", "done", "failed"] = Field(alias="job.state")
    error: str = Field(alias="job.error")
    precision: float
    by_label: bool
    created_at: datetime
    more: int | None = Field(None, alias="outcome.more")
    explanation: str | None = Field(None, alias="outcome.explanation")
    sets: dict[str, Outlook] | None = Field(None, alias="outcome.sets")


@router.post("/studies/{int:study_id}/forecasts", response={202: ForecastOut})
def start_forecast(request: AuthenticatedRequest, study_id: int, wanted: Wanted) -> Any:
    """Queue a provisional fit, which says how many `more` annotators this precision needs."""
    study = find_study(request, study_id)
    return Status(202, forecasts.start_forecast(study, **dict(wanted), actor=request.user))


@router.get("/studies/{int:study_id}/forecasts", response=list[ForecastOut])
def list_forecasts(request: AuthenticatedRequest, study_id: int) -> Any:
    """The latest hundred, newest first."""
    return find_study(request, study_id).forecasts.select_related("job").order_by("-pk")[:100]
