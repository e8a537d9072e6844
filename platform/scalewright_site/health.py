"""What a load balancer, a container runtime and a monitor ask."""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils import timezone
from kombu.exceptions import OperationalError

from annotations.models import Pulse
from scalewright_site.celery import QUEUES, app

SILENT_AFTER = timedelta(seconds=30)


def pulse(role: str) -> None:
    """Show the site, and whatever runs this process, that it is alive and has its database."""
    now = [Pulse(role=role, at=timezone.now())]
    Pulse.objects.bulk_create(
        now, update_conflicts=True, unique_fields=["role"], update_fields=["at"]
    )
    (settings.HOME / f"{role}.alive").touch()


def _holds(check: Callable[[], object]) -> bool:
    try:
        return bool(check())
    except DatabaseError, OperationalError:
        return False


def _has_database() -> bool:
    return Pulse.objects.count() >= 0


def _has_broker() -> bool:
    with app.connection_for_write(connect_timeout=2) as connection:
        return bool(connection.ensure_connection(max_retries=0))


@login_not_required
def web(request: HttpRequest) -> HttpResponse:
    """Annotators need only the database, so nothing else takes this server out of service."""
    text, status = ("ok", 200) if _holds(_has_database) else ("no database", 503)
    return HttpResponse(text, "text/plain", status)


probe = path("healthz", web, name="health")


@login_not_required
def everything(request: HttpRequest) -> HttpResponse:
    recent = Pulse.objects.filter(at__gt=timezone.now() - SILENT_AFTER)
    parts = {"database": _holds(_has_database), "broker": _holds(_has_broker)}
    parts |= {
        role: parts["database"] and _holds(recent.filter(role=role).exists) for role in QUEUES
    }
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
