"""Starting builds, and reading them."""

from collections import defaultdict
from urllib.parse import urlencode

from django.db.models import Count
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from annotations.actions import Refused
from annotations.views import AuthenticatedRequest, attachment, bound, errors_to, find_study
from scales.actions import builds, publishing
from scales.forms.builds import BuildForm, RebuildForm, splits_by_label
from scales.models import Build
from scales.views import find_build
from scalewright import Policy
from scalewright.errors import count
from scalewright.formats.scales import dumps
from scalewright.irt import building
from scalewright.report.builds import BuildReport
from scalewright.report.comparison import compare

_BADGES = {"keep": "kept by an admin", "remove": "removed by an admin", "relabel": "gold corrected"}


def outcome_of(build: Build) -> building.Build:
    if build.outcome is None:
        raise Http404
    return build.outcome


def report_of(build: Build, **only: str) -> BuildReport:
    badges, page = defaultdict(list), reverse("build-item", args=[build.pk])
    for overrule in build.overrules:
        badges[overrule.item].append(_BADGES[overrule.action])
    for item, n in build.study.reports.values_list("item__name").annotate(Count("pk")):
        badges[item].append(count(n, "report"))
    return BuildReport(
        outcome_of(build),
        build.texts(**only),
        badges,
        lambda item: f"{page}?{urlencode({'id': item})}",
    )


def start(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    form = BuildForm(Policy(), {"by_label": splits_by_label(study)}, **bound(request))
    if form.is_valid():
        with errors_to(form):
            return redirect(builds.start_build(study, **form.request(), actor=request.user))
    overruled = study.builds.exclude(decisions=[]).for_listing().first()
    return render(
        request, "scales/start_build.html", {"study": study, "form": form, "overruled": overruled}
    )


def again(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = find_build(request, build_id)
    by_label = build.by_label or request.GET.get("by") == "label"
    form = RebuildForm(Policy(**build.policy), {"by_label": by_label}, **bound(request))
    if form.is_valid():
        with errors_to(form):
            return redirect(builds.rebuild(build, **form.request(), actor=request.user))
    return render(
        request, "scales/start_build.html", {"study": build.study, "build": build, "form": form}
    )


def detail(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = find_build(request, build_id)
    context: dict[str, object] = {"build": build}
    if build.outcome:
        context["report"] = report_of(build)
        if build.parent and build.parent.outcome:
            context["comparison"] = compare(build.parent.outcome, build.outcome)
        try:
            publishing.publishable_scale(build)
        except Refused as refusal:
            context["obstacle"] = str(refusal)
    return render(request, "scales/build.html", context)


def progress(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = find_build(request, build_id)
    if not build.job.is_pending:
        return HttpResponseClientRefresh()
    return render(request, "scales/_progress.html", {"build": build})


def comparison(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = find_build(request, build_id)
    others = build.study.builds.exclude(pk=build.pk).exclude(verdict="").for_listing()
    asked = request.GET.get("with") or str(build.parent_id)
    other = next((other for other in others if str(other.pk) == asked), None)
    if other is None and "with" in request.GET:
        raise Http404
    context: dict[str, object] = {"build": build, "others": others}
    if other := other or others.first():
        context |= {"other": other, "comparison": compare(outcome_of(other), outcome_of(build))}
    return render(request, "scales/compare.html", context)


def report(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = find_build(request, build_id)
    page = BuildReport(outcome_of(build), build.texts()).page()
    return HttpResponse(page, headers=attachment("report.html"))


def scale_file(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    if (scale := outcome_of(find_build(request, build_id)).scale) is None:
        raise Http404
    headers = attachment(f"build-{build_id}.scale.json")
    return HttpResponse(dumps(scale), content_type="application/json", headers=headers)
