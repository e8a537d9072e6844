"""Every change of state. An action checks permission, runs in a transaction and leaves a record."""

from typing import TypeVar

from django.core.exceptions import PermissionDenied

from annotations.models import AuditEntry, Study, User
from scalewright import InputError
from scalewright.errors import is_storable

T = TypeVar("T")

MAX_NOTE = 2000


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


def storable(value: T, name: str) -> T:
    if not is_storable(value):
        raise Refused(f"The {name} has a NUL, or half of a character.")
    return value


def note(text: str, name: str, *, required: bool = True) -> str:
    """A few words that someone has typed, such as a reason."""
    if required and not text.strip():
        raise Refused(f"Give a {name}.")
    if len(text) > MAX_NOTE:
        raise Refused(f"Keep the {name} under {MAX_NOTE:,} characters.")
    return storable(text.strip(), name)
