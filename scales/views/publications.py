"""Published scales. These pages are open to everyone."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render

from annotations.models import User
from annotations.views import attachment, bound, errors_to, succeed
from scales import standings
from scales.actions import systems
from scales.forms.systems import PredictionsForm
from scales.models.publications import Publication, Withdrawn, read_checked
from scales.views import find_scale
from scalewright import InputError
from scalewright.errors import count
from scalewright.evaluation.growth import families_of
from scalewright.formats.parameters import LAYOUTS, parameter_file
from scalewright.report import results as reports
from scalewright.report.card import scale_card


def scale_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Open a view to everyone, and hand it the scale. One that is withdrawn says why."""

    @login_not_required
    @wraps(view)
    def page(request: HttpRequest, scale_id: int, **more: Any) -> HttpResponse:
        publication = find_scale(scale_id)
        try:
            return view(request, publication, **more)
        except Withdrawn:
            return render(
                request, "scales/scale_base.html", {"publication": publication}, status=410
            )
        except InputError as error:
            return HttpResponseBadRequest(str(error), content_type="text/plain; charset=utf-8")

    return page


@login_not_required
def index(request: HttpRequest) -> HttpResponse:
    current = Publication.objects.current()
    context = {"publications": current, "retired": Publication.objects.exclude(pk__in=current)}
    return render(request, "scales/scales.html", context)


@scale_page
def detail(request: HttpRequest, publication: Publication) -> HttpResponse:
    page = Paginator(standings.leaderboard(publication), 100).get_page(request.GET.get("page"))
    scale = publication.load()
    context = {
        "publication": publication,
        "scale": scale,
        "page": page,
        "has_entries": any(entry.id for entry in page),
        "card": scale_card(scale, hidden=publication.hidden),
        "layouts": list(LAYOUTS),
        "has_key": not publication.hidden or publication.is_managed_by(request.user),
        "address": request.build_absolute_uri(publication.get_absolute_url()),
    }
    return render(request, "scales/scale.html", context)


@scale_page
def score(request: HttpRequest, publication: Publication) -> HttpResponse:
    publication.require_served()
    scale, form, user = publication.load(), PredictionsForm(**bound(request)), request.user
    context: dict[str, object] = {"publication": publication, "scale": scale, "form": form}
    if form.is_valid():
        file, tags = form.cleaned_data.pop("file"), systems.Tags(**form.cleaned_data)
        with errors_to(form):
            if isinstance(user, User) and user.is_invited:
                saved = systems.submit(publication, file, tags, actor=user)
                succeed(request, f"scored {count(len(saved), 'system')}")
                return redirect(saved[0] if len(saved) == 1 else "systems")
            results = systems.try_out(publication, file, tags)
            trends = families_of(scale, results)
            context |= {
                "system": reports.subject(results),
                "results": reports.results(results, scale, publication.texts()),
                "families": trends and reports.families(trends),
            }
    if publication.hidden and isinstance(user, User) and not publication.is_managed_by(user):
        context["attempts"] = count(systems.attempts_left(publication, user), "more system")
    return render(request, "scales/score.html", context)


@scale_page
def families(request: HttpRequest, publication: Publication) -> HttpResponse:
    trends = standings.families(publication, request.user)
    context = {"publication": publication, "families": trends and reports.families(trends)}
    return render(request, "scales/families.html", context)


def scale_file(request: HttpRequest, publication: Publication) -> HttpResponse:
    publication.require_files(request.user, with_key=True)
    content = read_checked(publication.scale_file, publication.sha256)
    return _file(content, f"{publication.stem}.scale.json")


def items_file(request: HttpRequest, publication: Publication) -> HttpResponse:
    publication.require_files(request.user, with_key=False)
    content = read_checked(publication.items_file, publication.items_sha256)
    return _file(content, f"{publication.stem}.items.jsonl")


def parameters(request: HttpRequest, publication: Publication, layout: str) -> HttpResponse:
    publication.require_files(request.user, with_key=True)
    suffix, text = parameter_file(publication.load(), layout, request.GET.get("subscale"))
    return _file(text.encode(), publication.stem + suffix)


def _file(content: bytes, name: str) -> HttpResponse:
    media_type = "text/csv" if name.endswith(".csv") else f"application/{name.rpartition('.')[2]}"
    return HttpResponse(
        content, content_type=f"{media_type}; charset=utf-8", headers=attachment(name)
    )
