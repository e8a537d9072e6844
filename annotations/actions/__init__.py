"""Every change of state. An action checks permission, runs in a transaction and leaves a record."""

import secrets
from collections.abc import Collection, Mapping
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import models

from annotations.models import AuditEntry, Study, User
from scalewright import InputError
from scalewright.errors import is_storable

MAX_NOTE = 2000
CODE_LETTERS = "ACDEFHJKMNPRTUVWXY3479"  # none is easily misread as another


class Refused(InputError):
    """The request makes no sense in the present state. The message tells the user why."""


def lock(study_id: int) -> Study:
    """Reread a study under a lock held until commit. Places are given out under it too."""
    # Without `no_key`, PostgreSQL would make every row that points at the study wait.
    return Study.objects.select_for_update(no_key=True).get(pk=study_id)


def require_admin(actor: User) -> None:
    if not actor.is_admin:
        raise PermissionDenied


def require_manager(study: Study, actor: User) -> None:
    if not Study.objects.managed_by(actor).contains(study):
        raise PermissionDenied


def lock_study(study: Study, actor: User) -> Study:
    require_manager(study, actor)
    return lock(study.pk)


def lock_draft(study: Study, actor: User, what: str) -> Study:
    if (study := lock_study(study, actor)).state != Study.State.DRAFT:
        raise Refused(f"{what} only while the study is a draft. To start afresh, copy the study.")
    return study


def audit(study: Study, actor: User, verb: str, text: str) -> None:
    AuditEntry.objects.create(study=study, actor=actor, verb=verb, text=text)


def storable[T](value: T, name: str) -> T:
    if not is_storable(value):
        raise Refused(f"The {name} has a NUL, or half of a character.")
    return value


def set_checked(
    row: models.Model, values: Mapping[str, Any], exclude: Collection[str] = ()
) -> None:
    """Give a row these values, or refuse them by name."""
    for name, value in values.items():
        field = row._meta.get_field(name)
        if value is None and not field.null:
            raise Refused(f"{name}: This cannot be null.")
        if isinstance(value, str):
            value = storable(value, name).replace("\r\n", "\n").strip()
            # Django checks a long text's length only in forms.
            if isinstance(field, models.TextField) and len(value) > (most := field.max_length or 0):
                raise Refused(f"{name}: Keep this under {most:,} characters.")
        setattr(row, name, value)
    try:
        row.full_clean(exclude)
    except ValidationError as error:
        problems = (f"{name}: {' '.join(texts)}" for name, texts in error.message_dict.items())
        raise Refused(" ".join(problems)) from error


def new_code() -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(8))


def note(text: str, name: str, *, required: bool = True) -> str:
    """A few words that someone has typed, such as a reason."""
    if required and not text.strip():
        raise Refused(f"Give a {name}.")
    if len(text) > MAX_NOTE:
        raise Refused(f"Keep the {name} under {MAX_NOTE:,} characters.")
    return storable(text.strip(), name)
