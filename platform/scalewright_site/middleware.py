import logging
import time
from collections.abc import Callable

from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

from annotations.urls import annotate

Handler = Callable[[HttpRequest], HttpResponse]

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; img-src 'self' data:"
)
# Recruiting platforms frame annotators' pages, and a study's instructions may show pictures.
_FOR_ANNOTATORS, _FOR_THE_REST = f"{_POLICY} https:", f"{_POLICY}; frame-ancestors 'none'"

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
    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_framed = getattr(response, "xframe_options_exempt", False)
        response["Content-Security-Policy"] = _FOR_ANNOTATORS if is_framed else _FOR_THE_REST
        return response

    return handle


def straight_to_annotators(get_response: Handler) -> Handler:
    """Answers skip the middleware listed after this one. They use no session, account or CSRF."""

    def handle(request: HttpRequest) -> HttpResponse:
        if found := annotate.resolve(request.path_info[1:]):
            request.resolver_match = found
            response: HttpResponse = found.func(request, **found.kwargs)
            return response
        return get_response(request)

    return handle
