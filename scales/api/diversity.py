from datetime import datetime
from typing import Any, Literal

from django.http import HttpResponse
from ninja import File, Form, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate
from pydantic import Field, Json

from annotations.api import checked, only_fields
from annotations.schemas import Strict
from annotations.views import AuthenticatedRequest, find_study, require
from scales.actions import diversity
from scales.models import Comparison
from scales.views.diversity import find_comparison, report
from scalewright.evaluation.diversity import Settings, read_propensities

router = Router(tags=["diversity"])


class Asked(Schema):
    title: str = ""
    profile: str = "participatory"
    studies: Json[dict[str, int]] | None = Field(None, description='{"activation": 12}')
    meanings: Json[dict[str, str]] | None = Field(None, description='{"activation": "calm, tense"}')
    divergence: str = "js"
    discount: str = "reciprocal"
    cutoff: int | None = None
    smoothing: float = Settings.smoothing
    bins: int = Settings.bins
    seed: int = Settings.seed


class Goals(Strict):
    profile: str
    goals: dict[str, str] = Field({}, description='Edits to it, such as {"activation": "less"}.')


class ComparisonListed(Schema):
    id: int
    title: str
    state: Literal["queued", "running", "done", "failed"] = Field(alias="job.state")
    error: str = Field(alias="job.error")
    profile: str
    goals: dict[str, str]
    created_at: datetime


class ComparisonOut(ComparisonListed):
    notes: list[str] = Field([], alias="outcome.notes")
    scores: dict[str, dict[str, dict[str, Any]]] | None = Field(
        description="By recommender and metric, as `scalewright diversity --json` prints them."
    )

    @staticmethod
    def resolve_scores(row: Comparison) -> Any:
        return row.outcome and row.outcome.as_json(row.edited_profile)


@router.post("/diversity", response={202: ComparisonOut})
def start_comparison(
    request: AuthenticatedRequest,
    asked: Form[Asked],
    news: File[UploadedFile],
    behaviors: File[UploadedFile],
    predictions: File[list[UploadedFile]],
    features: File[UploadedFile | None] = None,
    propensities: File[UploadedFile | None] = None,
) -> Any:
    """Queue a comparison of recommenders' diversity. Send `predictions` once for each."""
    require(request.user.is_researcher)
    only_fields(request, Asked)
    discount = read_propensities(checked(propensities)) if propensities else asked.discount
    comparison = diversity.start_comparison(
        title=asked.title,
        news=checked(news),
        behaviors=checked(behaviors),
        predictions=list(map(checked, predictions)),
        features=features and checked(features),
        studies={name: find_study(request, pk) for name, pk in (asked.studies or {}).items()},
        meanings=asked.meanings or {},
        profile=asked.profile,
        settings=Settings(
            asked.divergence, discount, asked.cutoff, asked.smoothing, asked.bins, asked.seed
        ),
        actor=request.user,
    )
    return Status(202, comparison)


@router.get("/diversity", response=list[ComparisonListed])
@paginate
def list_comparisons(request: AuthenticatedRequest) -> Any:
    return Comparison.objects.visible_to(request.user).for_listing()


@router.get("/diversity/{int:comparison_id}", response=ComparisonOut)
def get_comparison(request: AuthenticatedRequest, comparison_id: int) -> Any:
    return find_comparison(request, comparison_id)


@router.get("/diversity/{int:comparison_id}/report")
def get_comparison_report(request: AuthenticatedRequest, comparison_id: int) -> HttpResponse:
    """The page for editors, as one HTML file."""
    return report(request, comparison_id)


@router.put("/diversity/{int:comparison_id}/profile", response=ComparisonOut)
def set_profile(request: AuthenticatedRequest, comparison_id: int, wanted: Goals) -> Any:
    """Rank the same scores by other goals."""
    comparison = find_comparison(request, comparison_id)
    return diversity.set_profile(comparison, wanted.profile, wanted.goals, actor=request.user)


@router.delete("/diversity/{int:comparison_id}", response={204: None})
def delete_comparison(request: AuthenticatedRequest, comparison_id: int) -> None:
    diversity.delete(find_comparison(request, comparison_id), actor=request.user)
