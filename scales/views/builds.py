from django.db.models import Exists, OuterRef
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotations.actions import Refused
from annotations.views import (
    AuthenticatedRequest,
    bound,
    errors_shown,
    errors_to,
    find_study,
    require,
    succeed,
)
from scales.actions import builds, publishing
from scales.forms import BuildForm
from scales.models import Build, Publication
from scalewright.irt.records import Verdict
from scalewright.report import builds as reports


def _find(request: AuthenticatedRequest, build_id: int) -> Build:
    mine = Build.objects.managed_by(request.user).select_related("job", "study").defer("snapshot")
    return get_object_or_404(mine, pk=build_id)


def review(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_admin)
    overtaken = Publication.objects.filter(
        build__study=OuterRef("study"), build__gte=OuterRef("pk")
    )
    waiting = Build.objects.filter(~Exists(overtaken), verdict=Verdict.USABLE).for_listing()
    return render(request, "scales/review.html", {"builds": waiting})


def start(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    form = BuildForm(
        **bound(request),
        initial={"by_label": len(study.labels) > 1 and not study.item_kind.has_own_labels},
    )
    if form.is_valid():
        with errors_to(form):
            return redirect(builds.start_build(study, **form.cleaned_data, actor=request.user))
    context = {"study": study, "form": form, "title": "Build a scale", "submit": "Start build"}
    return render(request, "scales/start_build.html", context)


def detail(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = _find(request, build_id)
    context: dict[str, object] = {"build": build}
    if build.outcome:
        context["report"] = reports.fragment(build.outcome, build.texts())
        try:
            publishing.publishable_scale(build)
        except Refused as refusal:
            context["obstacle"] = str(refusal)
    return render(request, "scales/build.html", context)


def progress(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = _find(request, build_id)
    if not build.job.is_pending:
        return HttpResponseClientRefresh()
    return render(request, "scales/_progress.html", {"build": build})


def report(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = _find(request, build_id)
    if build.outcome is None:
        raise Http404
    headers = {"Content-Disposition": content_disposition_header(True, "report.html")}
    return HttpResponse(reports.page(build.outcome, build.texts()), headers=headers)


@require_POST
def publish(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = _find(request, build_id)
    with errors_shown(request):
        publication = publishing.publish(build, actor=request.user)
        succeed(request, "published. Anyone can now download this scale and be scored on it")
        return redirect(publication)
    return redirect(build)
