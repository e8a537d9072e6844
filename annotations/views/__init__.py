"""Views find what this user may see, call one action, and report the outcome."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRefresh

from annotations.models import Job, Study, User
from scalewright import InputError


class AuthenticatedRequest(HttpRequest):
    user: User


def require(allowed: bool) -> None:
    if not allowed:
        raise PermissionDenied


def find_study(request: AuthenticatedRequest, study_id: int) -> Study:
    """Someone else's study is a 404, so that its existence stays private too."""
    return get_object_or_404(Study.objects.managed_by(request.user), pk=study_id)


@contextmanager
def errors_to(form: BaseForm) -> Iterator[None]:
    """Show an action's refusal on the form that asked for it."""
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))


def cleaned(form: BaseForm) -> dict[str, Any]:
    """For a form that is not shown again, so that its first error has to be a message."""
    for name, errors in form.errors.items():
        raise InputError(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data


def succeed(request: HttpRequest, done: str) -> None:
    messages.success(request, f"{done[:1].upper()}{done[1:]}.")


@contextmanager
def errors_shown(request: HttpRequest) -> Iterator[None]:
    """Show an action's refusal on the next page."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))


def polled(job: Job | None) -> HttpResponse:
    """The reply to a page that is waiting for a job."""
    return HttpResponse(status=204) if job and job.is_pending else HttpResponseClientRefresh()


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def bound(request: HttpRequest) -> dict[str, Any]:
    """Arguments that bind a form on POST, and leave it blank on GET."""
    return {"data": request.POST, "files": request.FILES} if request.method == "POST" else {}
