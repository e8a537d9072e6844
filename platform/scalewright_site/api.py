"""The root of the JSON API: tokens, errors, and each app's routes."""

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.security import HttpBearer

from annotations.api import annotators, items, studies
from annotations.models import ApiToken, User
from scalewright import InputError, __version__


class TokenAuth(HttpBearer):
    """A browser's session is never enough, so no other site can make one call the API."""

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = User.objects.filter(tokens__digest=ApiToken.digest_of(token), is_active=True).first()
        if user:
            request.user = user
        return user


api = NinjaAPI(
    title="Scalewright",
    version=__version__,
    description="Make a token under API on the site, and send it as `Authorization: Bearer …`.",
    auth=TokenAuth(),
    urls_namespace="api",
)
for module in (studies, items, annotators):
    api.add_router("/studies", module.router)


@api.exception_handler(InputError)
def refuse(request: HttpRequest, error: InputError) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=400)


@api.exception_handler(PermissionDenied)
def forbid(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
    return api.create_response(request, {"detail": "Your role does not allow this."}, status=403)


urls = api.urls
for pattern in urls[0]:
    login_not_required(pattern.callback)  # type: ignore[type-var]
