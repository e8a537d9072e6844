from typing import Any

from django.db.models import Prefetch
from ninja import File, Form, Query, Router, Schema, UploadedFile
from pydantic import Field, Json

from annotations.actions import items, keys
from annotations.api import Done, checked, only_fields
from annotations.models.items import current_key
from annotations.schemas import Strict
from annotations.views import AuthenticatedRequest, find_study
from scalewright.formats.items import item_table
from scalewright.tasks.items import Role

router = Router(tags=["items"])


class ItemOut(Schema):
    item: str = Field(validation_alias="name")
    content: dict[str, Any]
    gold: str
    role: str
    set: str
    feedback: str
    excluded: str
    tags: dict[str, str]
    other_language: str


class ReportedItem(ItemOut):
    by_crowd: bool
    reports: list[str]


class ItemPage(Schema):
    count: int
    items: list[ReportedItem]


class Preview(Schema):
    columns: dict[str, list[str]]
    labels: list[str]
    count: int
    first: list[ItemOut]
    problems: list[str]


class How(Schema):
    columns: Json[dict[str, str | list[str]]] | None = Field(
        None, description='As JSON, such as {"premise": "first"}. The rest are guessed.'
    )
    labels: list[str] = []
    role: Role = Role.TEST
    add: bool = False
    skip_bad_rows: bool = False

    def reading(self, request: AuthenticatedRequest) -> items.Reading:
        only_fields(request, How)  # a misspelt `add` must not replace the items
        named = (self.columns or {}).items()
        columns = {k: [v] * bool(v) if isinstance(v, str) else v for k, v in named}
        return items.Reading(columns, self.labels, self.role, self.add, self.skip_bad_rows)


class Chosen(Strict):
    items: list[str]


class Edit(Chosen):
    role: Role | None = None
    set: str | None = None
    feedback: str | None = None


class Exclusion(Chosen):
    reason: str


class Sample(Strict):
    strata: dict[str, list[str]] = Field({}, description="By column, its values; [] for all.")
    size: int
    seed: int
    sets_by: str = ""


class Labels(Strict):
    labels: list[str]


class Gold(Strict):
    gold: dict[str, str]


@router.get("/{int:study_id}/items", response=ItemPage)
def list_items(
    request: AuthenticatedRequest,
    study_id: int,
    offset: int = Query(0, ge=0, le=10**9),  # type: ignore[type-arg]
    limit: int = Query(1000, ge=1, le=10_000),  # type: ignore[type-arg]
) -> Any:
    study = find_study(request, study_id)
    key, reports = current_key(study), Prefetch("reports", study.reports)
    listed = [
        {
            **vars(item),
            "gold": key.gold.get(item.name, ""),
            "by_crowd": item.name in key.gold and item.name not in key.given,
            "reports": list(map(str, item.reports.all())),
        }
        for item in study.items.prefetch_related(reports)[offset : offset + limit]
    ]
    return {"count": study.items.count(), "items": listed}


@router.post("/{int:study_id}/items", response=Done)
def upload_items(
    request: AuthenticatedRequest, study_id: int, file: File[UploadedFile], how: Form[How]
) -> Any:
    study = find_study(request, study_id)
    return {
        "done": items.upload_items(study, checked(file), how.reading(request), actor=request.user)
    }


@router.post("/{int:study_id}/items/preview", response=Preview)
def preview_items(
    request: AuthenticatedRequest, study_id: int, file: File[UploadedFile], how: Form[How]
) -> Any:
    """Read a file as an upload would, with every row's problem, and store nothing."""
    study = find_study(request, study_id)
    read = items.preview_items(study, item_table(checked(file)), how.reading(request))
    return vars(read) | {"count": len(read.rows), "first": read.rows[:10]}


@router.patch("/{int:study_id}/items", response=Done)
def edit_items(request: AuthenticatedRequest, study_id: int, edit: Edit) -> Any:
    study, changes = find_study(request, study_id), edit.model_dump(exclude={"items"})
    return {"done": items.edit_items(study, edit.items, **changes, actor=request.user)}


@router.post("/{int:study_id}/items/exclude", response=Done)
def exclude_items(request: AuthenticatedRequest, study_id: int, which: Exclusion) -> Any:
    study = find_study(request, study_id)
    return {"done": items.exclude_items(study, which.items, which.reason, actor=request.user)}


@router.post("/{int:study_id}/items/restore", response=Done)
def restore_items(request: AuthenticatedRequest, study_id: int, which: Chosen) -> Any:
    study = find_study(request, study_id)
    return {"done": items.restore_items(study, which.items, actor=request.user)}


@router.post("/{int:study_id}/sample", response=Done)
def draw_sample(request: AuthenticatedRequest, study_id: int, sample: Sample) -> Any:
    """Draw `size` items for every combination of the values in `strata`."""
    study = find_study(request, study_id)
    return {"done": items.draw_sample(study, **sample.model_dump(), actor=request.user)}


@router.put("/{int:study_id}/labels", response=Done)
def set_labels(request: AuthenticatedRequest, study_id: int, choice: Labels) -> Any:
    study = find_study(request, study_id)
    return {"done": keys.set_labels(study, choice.labels, actor=request.user)}


@router.post("/{int:study_id}/gold", response=Done)
def correct_gold(request: AuthenticatedRequest, study_id: int, key: Gold) -> Any:
    return {"done": keys.correct_gold(find_study(request, study_id), key.gold, actor=request.user)}


@router.post("/{int:study_id}/gold/by-crowd", response=Done)
def key_by_crowd(request: AuthenticatedRequest, study_id: int) -> Any:
    return {"done": keys.key_by_crowd(find_study(request, study_id), actor=request.user)}
