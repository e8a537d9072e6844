"""The root of the JSON API: tokens, errors, and each app's routes."""

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI

from annotations.api import annotators, items, recruiting, studies
from annotations.api.tokens import TokenAuth
from scales.actions.systems import OverLimit
from scales.api import builds, diversity, forecasts, publications, systems, textcat
from scales.models.publications import Withdrawn
from scalewright import InputError, __version__

api = NinjaAPI(
    title="Scalewright",
    version=__version__,
    description="Make a token under API on the site, and send it as `Authorization: Bearer …`. "
    "Published scales and their leaderboards need none.",
    auth=TokenAuth(),
    urls_namespace="api",
)
for module in (studies, items, annotators):
    api.add_router("/studies", module.router)
for module in (recruiting, builds, forecasts, publications, systems, textcat, diversity):
    api.add_router("", module.router)


@api.exception_handler(InputError)
def refuse(request: HttpRequest, error: InputError) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=400)


@api.exception_handler(Withdrawn)
def report_gone(request: HttpRequest, error: Withdrawn) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=410)


@api.exception_handler(OverLimit)
def ask_to_wait(request: HttpRequest, error: OverLimit) -> HttpResponse:
    response = api.create_response(request, {"detail": str(error)}, status=429)
    response["Retry-After"] = error.seconds
    return response


@api.exception_handler(PermissionDenied)
def forbid(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
    return api.create_response(
        request, {"detail": str(error) or "Your role does not allow this."}, status=403
    )


urls = api.urls
for pattern in urls[0]:
    login_not_required(pattern.callback)  # type: ignore[type-var]
