from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import include, path
from django.views.defaults import page_not_found

from scalewright_site import api, health


@login_not_required
def home(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated and request.user.is_researcher:
        return redirect("studies")
    return render(request, "home.html")


def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": "No such address. /api/docs lists them."}, status=404)
    return page_not_found(request, exception)


urlpatterns = [
    path("", include("annotations.urls")),
    path("", home, name="home"),
    health.probe,
    path("healthz/all", health.everything, name="whole-health"),
    path("api/", api.urls),
    path("", include("scales.urls")),
]
