"""One JSON file holds a study's settings and items, and nothing about its annotators."""

import json
from typing import Any, Literal

from django.db import transaction
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from annotations.actions import Refused, audit, require_manager, storable
from annotations.actions.items import store_items, with_languages
from annotations.actions.studies import create_study, settings_of
from annotations.models import Study, User
from annotations.models.items import current_key
from annotations.models.studies import STUDY_RULES
from annotations.schemas import Settings
from scalewright.errors import some_of
from scalewright.formats.files import Source, decode, first_fault, name_of, read_bytes
from scalewright.formats.tables import as_text
from scalewright.language import language_code
from scalewright.tasks.items import MAX_ITEMS, ItemRow, check_items
from scalewright.tasks.kinds import KINDS

FORMAT = "scalewright.study"
VERSION = 1


class FileItem(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str = Field(alias="item")
    content: dict[str, str | list[str] | list[list[int]]] = {}
    gold: str = ""
    role: str = "test"
    set: str = ""
    feedback: str = ""
    excluded: str = ""
    tags: dict[str, str] = {}


class FileSettings(Settings):
    # By title, since an id means another study on another site.
    not_after: list[str] = []  # type: ignore[assignment]
    only_after: list[str] = []  # type: ignore[assignment]


class StudyFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["scalewright.study"]
    version: Literal[1]
    settings: FileSettings
    labels: list[str] = []
    items: list[FileItem] = Field(default=[], max_length=MAX_ITEMS)


def export_study(study: Study) -> str:
    """The same study always gives the same text, with an item on each line for version control."""
    settings = settings_of(study)
    settings |= {rule: sorted(s.title for s in getattr(study, rule).all()) for rule in STUDY_RULES}
    head = {"format": FORMAT, "version": VERSION, "settings": settings, "labels": study.labels}
    items = (item.model_dump(by_alias=True, exclude_defaults=True) for item in _items(study))
    lines = ",".join(f"\n    {json.dumps(item, ensure_ascii=False)}" for item in items)
    start = json.dumps(head, indent=2, ensure_ascii=False).removesuffix("\n}")
    return f'{start},\n  "items": [{lines}\n  ]\n}}\n'


def _items(study: Study) -> list[FileItem]:
    # The crowd's majorities are results, which a study that starts afresh does not have.
    gold = current_key(study).given
    order = [field.name for field in study.item_kind.fields]
    return [
        FileItem(
            item=item.name,
            content={name: item.content[name] for name in order if name in item.content},
            gold=gold.get(item.name, ""),
            tags=dict(sorted(item.tags.items())),
            **{name: getattr(item, name) for name in ("role", "set", "feedback", "excluded")},
        )
        for item in study.items.all()
    ]


def import_study(source: Source, *, actor: User) -> Study:
    """Make a new draft from a study file."""
    name = name_of(source)
    try:
        file = StudyFile.model_validate_json(decode(name, read_bytes(source)))
    except ValidationError as error:
        raise Refused(f"{name} is not a sound study file, {first_fault(error)}.") from error
    storable(file.model_dump(), "study file")
    settings = file.settings.model_dump(exclude_unset=True)
    for rule in settings.keys() & STUDY_RULES:
        settings[rule] = [_study_called(title, actor) for title in settings[rule]]
    return _create(settings, file.labels, file.items, name, actor)


def copy_study(study: Study, *, actor: User) -> Study:
    """Make a new draft with the same settings and items, owned by `actor`."""
    require_manager(study, actor)
    settings = settings_of(study) | {"title": f"Copy of {study.title}"[:200]}
    return _create(settings, study.labels, _items(study), f"“{study}”", actor)


def _study_called(title: str, actor: User) -> int:
    found = Study.objects.managed_by(actor).filter(title=title).values_list("pk", flat=True)
    if len(found) != 1:
        raise Refused(
            f"An entry rule names the study {some_of([title])}, and you manage {len(found)} with "
            "that title. Make it one, or take the rule out of the file."
        )
    return found[0]


def _create(
    settings: dict[str, Any], labels: list[str], items: list[FileItem], origin: str, actor: User
) -> Study:
    if (kind := KINDS.get(settings.get("kind", Study().kind))) is None:
        raise Refused(f"{origin}: the kind must be one of {some_of(KINDS)}.")
    fields, rows = {field.name for field in kind.fields}, []
    for number, item in enumerate(items, start=1):
        place = f"{origin}, item {number}"
        if unknown := item.content.keys() - fields:
            raise Refused(f"{place}: this kind of item has no {some_of(sorted(unknown))}.")
        cells = {k: [v if isinstance(v, str) else as_text(v)] for k, v in item.content.items()}
        rows.append(ItemRow(place, content=cells, **item.model_dump(exclude={"content"})))
    checked = check_items(rows, kind, labels)
    checked.require_sound()
    checked = with_languages(
        Study(kind=kind.name, language=language_code(settings.get("language") or "") or ""), checked
    )
    with transaction.atomic():  # only now, since on SQLite every annotator waits for it
        study = create_study(**settings, actor=actor)
        if rows:
            store_items(study, checked)
        audit(study, actor, "study.imported", f"took the settings and items from {origin}")
    return study
