from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import include, path

from scalewright_site import api, health


@login_not_required
def home(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated and request.user.is_researcher:
        return redirect("studies")
    return render(request, "home.html")


urlpatterns = [
    path("", include("annotations.urls")),
    path("", home, name="home"),
    health.probe,
    path("healthz/all", health.everything, name="whole-health"),
    path("api/", api.urls),
    path("", include("scales.urls")),
]
