"""A study's life: draft, open, closed."""

import secrets

from django.core.exceptions import PermissionDenied
from django.db import transaction

from annotations.actions import Refused, audit, lock_study
from annotations.models import Study, User
from scalewright.tasks.kinds import KINDS


@transaction.atomic
def create_study(*, title: str, kind: str, instructions: str, actor: User) -> Study:
    if not actor.is_researcher:
        raise PermissionDenied
    study = Study.objects.create(owner=actor, title=title, kind=kind, instructions=instructions)
    audit(study, actor, "study.created", "created the study")
    return study


@transaction.atomic
def edit_study(study: Study, *, title: str, kind: str, instructions: str, actor: User) -> None:
    study = lock_study(study, actor)
    if study.state != Study.State.DRAFT:
        raise Refused("Only a draft can be edited: everyone must get the same instructions.")
    if kind != study.kind and study.has_text:
        raise Refused("The kind cannot change, now that items of this kind are uploaded.")
    study.title, study.kind, study.instructions = title, kind, instructions
    study.save()
    audit(study, actor, "study.edited", "edited the study")


@transaction.atomic
def open_study(study: Study, *, actor: User) -> None:
    """Start collecting answers. A study that has no attention check is given one."""
    study = lock_study(study, actor)
    if study.state != Study.State.DRAFT:
        raise Refused(f"This study is already {study.state}.")
    if not study.items.filter(is_check=False).exists():
        raise Refused("Upload items before opening the study.")
    if not study.has_text:
        raise Refused("These items have no text to show. Upload them again, with their text.")
    if len(study.labels) < 2:
        raise Refused("Annotators need at least two labels. Upload the items again, and list them.")
    if not study.items.filter(is_check=True).exists():
        _add_check(study)
    study.state = Study.State.OPEN
    study.save()
    audit(study, actor, "study.opened", "opened the study")


def _add_check(study: Study) -> None:
    label, name = secrets.choice(study.labels), f"check-{secrets.token_hex(3)}"
    *others, last = KINDS[study.kind].fields
    content = {field.name: "This item only checks that you are reading." for field in others}
    content[last.name] = f"To show that you are reading, choose “{label}” here."
    study.items.create(name=name, content=content, is_check=True)
    study.keys.create(gold=study.keys.latest("pk").gold | {name: label}, labels=study.labels)


@transaction.atomic
def close_study(study: Study, *, actor: User) -> None:
    """Stop collecting answers, for good. Closing twice is closing once."""
    study = lock_study(study, actor)
    if study.state != Study.State.CLOSED:
        study.state = Study.State.CLOSED
        study.save()
        audit(study, actor, "study.closed", "closed the study")
