"""Who is calling the API."""

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from ninja.security import HttpBearer

from annotations.models import ApiToken, User


class TokenAuth(HttpBearer):
    """A browser's session is never enough, so no other site can make one call the API."""

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = User.objects.filter(tokens__digest=ApiToken.digest_of(token), is_active=True).first()
        if user:
            request.user = user
        return user


class OptionalToken(TokenAuth):
    """For public routes. A wrong token is still refused, so that nobody is silently a stranger."""

    def __call__(self, request: HttpRequest) -> object:
        if "Authorization" in request.headers:
            return super().__call__(request)
        request.user = AnonymousUser()
        return request.user
