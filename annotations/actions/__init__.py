"""Every change of state. An action checks permission, runs in a transaction and leaves a record."""

from django.core.exceptions import PermissionDenied

from annotations.models import AuditEntry, Study, User
from scalewright import InputError


class Refused(InputError):
    """The request makes no sense in the present state. The message tells the user why."""


def lock_study(study: Study, actor: User) -> Study:
    """Check that `actor` manages the study, and reread it under a lock held until commit."""
    # Without `no_key`, PostgreSQL would make every arriving annotator wait for this lock.
    mine = Study.objects.managed_by(actor).select_for_update(no_key=True)
    if (locked := mine.filter(pk=study.pk).first()) is None:
        raise PermissionDenied
    return locked


def audit(study: Study, actor: User, verb: str, text: str) -> None:
    AuditEntry.objects.create(study=study, actor=actor, verb=verb, text=text)
