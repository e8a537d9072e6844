import logging
import time
from collections.abc import Callable

from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from annotations.urls import annotate
from annotations.views.rendering import AnnotatorPage
from scalewright_site.health import probe

Handler = Callable[[HttpRequest], HttpResponse]

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; img-src 'self' data:"
)

logger = logging.getLogger("scalewright_site.requests")


def request_log(get_response: Handler) -> Handler:
    """By route, since an address can be a secret, and with no network address."""
    if not logger.isEnabledFor(logging.INFO):
        raise MiddlewareNotUsed

    def handle(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = get_response(request)
        found, user = request.resolver_match, getattr(request, "_cached_user", None)
        facts = {
            "method": request.method,
            "route": found and f"/{found.route}",
            "status": response.status_code,
            "ms": round(1000 * (time.perf_counter() - start), 1),
            "user": user and user.pk,
        }
        logger.info("request", extra=facts)
        return response

    return handle


def content_security_policy(get_response: Handler) -> Handler:
    """Recruiting platforms frame annotators' pages, and instructions may show pictures."""

    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        pictures = " https:" * isinstance(response, AnnotatorPage)
        is_framed = getattr(response, "xframe_options_exempt", False)
        frames = "" if is_framed else "; frame-ancestors 'none'"
        response["Content-Security-Policy"] = _POLICY + pictures + frames
        return response

    return handle


def straight_to_health(get_response: Handler) -> Handler:
    """A load balancer asks each server by its own address and over plain HTTP."""
    return _straight_to(probe, get_response)


def straight_to_annotators(get_response: Handler) -> Handler:
    """Answers use no session, account or CSRF."""
    return _straight_to(annotate, get_response)


def _straight_to(route: URLPattern, get_response: Handler) -> Handler:
    """Requests for this route skip the middleware that is listed later."""

    def handle(request: HttpRequest) -> HttpResponse:
        if found := route.resolve(request.path_info[1:]):
            request.resolver_match = found
            response: HttpResponse = found.func(request, **found.kwargs)
            return response
        return get_response(request)

    return handle
