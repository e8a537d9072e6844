"""The queue, an item's page, and an admin's decisions."""

from dataclasses import replace

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotations.analysis.dashboard import respondents_to_build_on
from annotations.analysis.tally import Tally
from annotations.views import AuthenticatedRequest, bound, errors_shown, errors_to, require, succeed
from scales import releases
from scales.actions import publishing, reviewing
from scales.forms.builds import OverruleForm
from scales.forms.publications import PublishForm, SupersedeForm
from scales.models import Build, Publication
from scales.views import find_build, find_scale
from scales.views.builds import report_of
from scalewright.irt.records import Verdict
from scalewright.report.card import scale_card


def queue(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_admin)
    waiting = Build.objects.awaiting_review().for_listing().reverse()
    context = {
        "usable": waiting.filter(verdict=Verdict.USABLE),
        "unusable": waiting.exclude(verdict=Verdict.USABLE),
    }
    return render(request, "scales/review.html", context)


def item(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build, name = find_build(request, build_id), request.GET.get("id", "")
    if not build.outcome or (fate := build.outcome.fates.get(name)) is None:
        raise Http404
    row, key, labels = build.study.items.filter(name=name).first(), build.outcome.key, {}
    if row and key and not key.form:
        labels = build.study.item_kind.choices(row.content, key.labels)
        labels.pop(key.given.get(name, ""), None)
    form = OverruleForm(build, name, labels, **bound(request))
    require(request.user.is_admin or not form.is_bound)
    if form.is_valid():
        with errors_to(form):
            new = reviewing.overrule(build, [form.decision()], actor=request.user)
            succeed(request, f"recorded your decision on {name}, and started this build with it")
            return redirect(new)
    report = report_of(build, name=name)
    order = [str(other.id) for other in report.by_urgency(fate.subset)]
    at = order.index(name)
    context = {
        "build": build,
        "name": name,
        "fate": fate,
        "detail": report.item(name),
        "form": form,
        "overrules": [overrule for overrule in build.overrules if overrule.item == name],
        "reports": build.study.reports.filter(item__name=name),
        "previous": order[at - 1] if at else None,
        "next": order[at + 1] if at + 1 < len(order) else None,
    }
    return render(request, "scales/item.html", context)


@require_POST
def decline(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = find_build(request, build_id)
    with errors_shown(request):
        reviewing.decline(build, request.POST.get("reason", ""), actor=request.user)
    return redirect(build)


def publish(request: AuthenticatedRequest, build_id: int) -> HttpResponse:
    build = find_build(request, build_id)
    require(request.user.is_admin)
    if published := Publication.objects.filter(build=build).first():
        return redirect(published)
    with errors_shown(request):
        scale, form = publishing.publishable_scale(build), PublishForm(build, **bound(request))
        if form.is_valid():
            with errors_to(form):
                terms = releases.Terms(**form.cleaned_data)
                publication = publishing.publish(build, terms, actor=request.user)
                succeed(request, "published. Systems can now be scored on this scale")
                return redirect(publication)
        draft = releases.release(build, scale, releases.Terms(licence="", hidden=False), version=0)
        context = {
            "build": build,
            "form": form,
            "card": scale_card(replace(scale, release=draft)),
            "respondents_today": respondents_to_build_on(Tally(build.study)),
            "earlier": Publication.objects.current().filter(build__study=build.study),
        }
        return render(request, "scales/publish.html", context)
    return redirect(build)


def retire(request: AuthenticatedRequest, scale_id: int) -> HttpResponse:
    require(request.user.is_admin)
    publication, withdrawing = find_scale(scale_id), "reason" in request.POST
    form = SupersedeForm(publication, **({} if withdrawing else bound(request)))
    with errors_shown(request):
        if withdrawing:
            publishing.withdraw(publication, request.POST["reason"], actor=request.user)
            return redirect(publication)
        if form.is_valid():
            publishing.supersede(publication, form.cleaned_data["by"], actor=request.user)
            return redirect(publication)
    return render(request, "scales/retire.html", {"publication": publication, "form": form})
