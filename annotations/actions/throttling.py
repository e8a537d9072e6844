"""Limits on how often a stranger may try something. They hold across all of a site's servers."""

from collections.abc import Iterable, Mapping
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotations.actions import Refused
from annotations.models import Try

WINDOW = timedelta(minutes=15)


class Throttled(Refused):
    pass


def spend(limits: Mapping[str, int]) -> list[int]:
    """Count one try against each of these names, or refuse it. Returns what `refund` takes.

    Counting comes first, so that tries made at the same moment see each other.
    """
    Try.objects.filter(at__lt=timezone.now() - WINDOW).delete()
    most = {_digest(name): n for name, n in limits.items()}
    mine = [each.pk for each in Try.objects.bulk_create(Try(digest=digest) for digest in most)]
    if any(Try.objects.filter(digest=digest).count() > n for digest, n in most.items()):
        refund(mine)
        raise Throttled(f"There have been too many tries. Wait {WINDOW.seconds // 60} minutes.")
    return mine


def refund(tries: list[int]) -> None:
    Try.objects.filter(pk__in=tries).delete()


def forget(names: Iterable[str]) -> None:
    Try.objects.filter(digest__in=list(map(_digest, names))).delete()


def _digest(name: str) -> str:
    return salted_hmac("try", name, algorithm="sha256").hexdigest()
