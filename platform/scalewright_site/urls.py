from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import include, path

from scalewright_site import api


@login_not_required
def home(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated and request.user.is_researcher:
        return redirect("studies")
    return render(request, "home.html")


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok", content_type="text/plain")


urlpatterns = [
    path("", include("annotations.urls")),
    path("", home, name="home"),
    path("healthz", health, name="health"),
    path("api/", api.urls),
    path("", include("scales.urls")),
]
