from datetime import datetime
from typing import Any, Literal

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Router, Schema, Status
from pydantic import Field

from annotations.schemas import Strict
from annotations.views import AuthenticatedRequest, find_study, require
from scales.actions import builds, reviewing
from scales.models import Build
from scales.views import builds as pages
from scales.views import find_build
from scalewright import Policy
from scalewright.irt.factors import Structure
from scalewright.irt.records import ItemRecord, Overrule, Removal
from scalewright.irt.short_forms import ShortTests
from scalewright.report.builds import SubsetSummary, summaries
from scalewright.report.comparison import Comparison, compare

router = Router(tags=["builds"])


class BuildListed(Schema):
    id: int
    study_id: int
    parent_id: int | None
    state: Literal["queued", "running", "done", "failed"] = Field(alias="job.state")
    error: str = Field(alias="job.error")
    verdict: str
    declined: str
    scale_id: int | None = Field(None, alias="publication.pk")
    created_at: datetime


class BuildOut(BuildListed):
    by_label: bool
    excluded: list[str]
    overrules: list[Overrule]
    policy: Policy
    software: str
    respondents: int = Field(alias="n_respondents")
    people_left_out: dict[str, list[str]]
    items_left_out: dict[str, list[str]]
    subsets: list[SubsetSummary]
    proposal: str | None = Field(None, alias="outcome.proposal")
    structure: Structure | None = Field(None, alias="outcome.structure")
    short_tests: ShortTests | None = Field(None, alias="outcome.short_tests")

    @staticmethod
    def resolve_subsets(build: Build) -> list[SubsetSummary]:
        return summaries(build.outcome) if build.outcome else []


class BuiltItem(Schema):
    item: str
    subset: str
    status: Literal["kept", "removed", "not used"]
    gold: str | None
    votes: dict[str, int]
    removal: Removal | None
    fit: ItemRecord | None


class Start(Strict):
    by_label: bool = False
    exclude: list[str] = []
    policy: Policy | None = None


class Again(Strict):
    by_label: bool | None = None
    policy: Policy | None = Field(None, description="In place of the build's whole policy.")
    fresh: bool = Field(False, description="Use today's answers and key, not the snapshot.")


class Decisions(Strict):
    decisions: list[reviewing.Decision] = Field(max_length=1000)


class Reason(Strict):
    reason: str


@router.get("/studies/{int:study_id}/builds", response=list[BuildListed])
def list_builds(request: AuthenticatedRequest, study_id: int) -> Any:
    return find_study(request, study_id).builds.for_listing()


@router.post("/studies/{int:study_id}/builds", response={202: BuildOut})
def start_build(request: AuthenticatedRequest, study_id: int, how: Start) -> Any:
    """Queue a build. Ask for it again until its `state` is `done` or `failed`."""
    return Status(
        202, builds.start_build(find_study(request, study_id), **dict(how), actor=request.user)
    )


@router.get("/builds", response=list[BuildListed])
def review_queue(request: AuthenticatedRequest) -> Any:
    """The finished builds that await an admin."""
    require(request.user.is_admin)
    return Build.objects.awaiting_review().for_listing().reverse()


@router.get("/builds/{int:build_id}", response=BuildOut)
def get_build(request: AuthenticatedRequest, build_id: int) -> Any:
    return find_build(request, build_id)


@router.get("/builds/{int:build_id}/items", response=list[BuiltItem])
def list_built_items(request: AuthenticatedRequest, build_id: int) -> Any:
    """Each item's fate, parameters, observed shares and margins to the thresholds."""
    outcome = reviewing.finished(find_build(request, build_id))
    return [
        {
            "item": name,
            "subset": fate.subset.name,
            "status": fate.status,
            "gold": outcome.key and outcome.key.gold.get(name),
            "votes": outcome.votes.get(name, {}),
            "removal": fate.removal,
            "fit": fate.record,
        }
        for name, fate in outcome.fates.items()
    ]


@router.get("/builds/{int:build_id}/report")
def get_report(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    """One HTML file with every chart."""
    return pages.report(request, build_id)


@router.get("/builds/{int:build_id}/file")
def get_built_scale(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    """The `.scale.json` of a usable build, published or not."""
    return pages.scale_file(request, build_id)


@router.get("/builds/{int:build_id}/compare/{int:other_id}", response=Comparison)
def compare_builds(request: AuthenticatedRequest, build_id: int, other_id: int) -> Any:
    """What changed from the other build of the same study to this one."""
    build = find_build(request, build_id)
    other = get_object_or_404(build.study.builds.defer("snapshot"), pk=other_id)
    return compare(reviewing.finished(other), reviewing.finished(build))


@router.post("/builds/{int:build_id}/again", response={202: BuildOut})
def rebuild(request: AuthenticatedRequest, build_id: int, how: Again) -> Any:
    """Queue a build with the same decisions. With `{}`, it gives the same scale."""
    return Status(
        202, builds.rebuild(find_build(request, build_id), **dict(how), actor=request.user)
    )


@router.post("/builds/{int:build_id}/overrule", response={202: BuildOut})
def overrule(request: AuthenticatedRequest, build_id: int, sent: Decisions) -> Any:
    """Admins: keep, remove or relabel items, which queues a new build of the same answers."""
    build = find_build(request, build_id)
    return Status(202, reviewing.overrule(build, sent.decisions, actor=request.user))


@router.post("/builds/{int:build_id}/decline", response=BuildListed)
def decline(request: AuthenticatedRequest, build_id: int, why: Reason) -> Any:
    """Admins: take a build off the queue."""
    reviewing.decline(find_build(request, build_id), why.reason, actor=request.user)
    return find_build(request, build_id)
