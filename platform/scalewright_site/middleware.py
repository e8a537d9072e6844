from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from annotations.urls import annotate

Handler = Callable[[HttpRequest], HttpResponse]


def straight_to_annotators(get_response: Handler) -> Handler:
    """Answers skip the middleware listed after this one. They use no session, account or CSRF."""

    def handle(request: HttpRequest) -> HttpResponse:
        if found := annotate.resolve(request.path_info[1:]):
            response: HttpResponse = found.func(request, **found.kwargs)
            return response
        return get_response(request)

    return handle
