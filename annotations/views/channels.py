"""A study's ways of recruiting, as its researchers see them."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotations.actions import channels
from annotations.actions.recruiting import board, links, prolific
from annotations.analysis.pay import pace
from annotations.analysis.work import STATUS_TEXTS, Review
from annotations.forms.channels import (
    DecisionForm,
    MoveForm,
    ProlificTokenForm,
    channel_form,
    usual_settings,
)
from annotations.models import Board, Channel, Link, Prolific, ProlificAccount
from annotations.models.channels import KINDS
from annotations.models.participants import participant_id
from annotations.models.pay import ledger, paid_out_through, total
from annotations.views import (
    AuthenticatedRequest,
    attachment,
    bound,
    cleaned,
    errors_shown,
    errors_to,
    find_study,
    require,
    succeed,
)
from scalewright.formats.writing import csv_text

PAGE = 100


def find_channel(request: AuthenticatedRequest, study_id: int, channel_id: int) -> Channel:
    return get_object_or_404(find_study(request, study_id).channels, pk=channel_id).specific


def index(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    listed = [
        (each.specific, pace(each), each.participants.count()) for each in study.channels.all()
    ]
    return render(request, "annotations/recruit.html", {"study": study, "listed": listed})


def create(request: AuthenticatedRequest, study_id: int, kind: str) -> HttpResponse:
    study = find_study(request, study_id)
    if kind not in KINDS:
        raise Http404
    initial = usual_settings(study) | links.PRESETS.get(request.GET.get("for", ""), {})
    initial["site_address"] = request.build_absolute_uri("/")
    form = channel_form(kind, initial, is_new=True, **bound(request))
    if form.is_valid():
        with errors_to(form):
            return redirect(
                channels.create_channel(study, kind, form.cleaned_data, actor=request.user)
            )
    context = {"study": study, "form": form, "kind": kind, "has_token": _has_token(request)}
    return render(request, "annotations/channel_form.html", context)


def edit(request: AuthenticatedRequest, study_id: int, channel_id: int) -> HttpResponse:
    channel = find_channel(request, study_id, channel_id)
    form = channel_form(channel.kind, channel.settings, is_new=False, **bound(request))
    if form.is_valid():
        with errors_to(form):
            return redirect(channels.edit_channel(channel, form.cleaned_data, actor=request.user))
    context = {"study": channel.study, "form": form, "kind": channel.kind, "channel": channel}
    return render(request, "annotations/channel_form.html", context)


def detail(request: AuthenticatedRequest, study_id: int, channel_id: int) -> HttpResponse:
    channel = find_channel(request, study_id, channel_id)
    is_busy = isinstance(channel, Prolific) and channel.is_busy
    if "HX-Request" in request.headers:
        return HttpResponse(status=204) if is_busy else HttpResponseClientRefresh()
    context = {"study": channel.study, "channel": channel, "pace": pace(channel)}
    if isinstance(channel, Link):
        context["address"] = address_of(request, channel)
    else:
        context |= _work(request, channel) | money_of(channel)
    if isinstance(channel, Prolific):
        context["room"] = usual_settings(channel.study)["places"]
        context["least_hourly"] = prolific.LEAST_HOURLY[channel.currency]
    return render(request, f"annotations/channel_{channel.kind}.html", context)


def address_of(request: HttpRequest, link: Link) -> str:
    """What to give the platform."""
    address = request.build_absolute_uri(link.get_entry_url())
    placeholder = links.PLACEHOLDERS.get(link.id_parameter)
    return f"{address}?{link.id_parameter}={placeholder}" if placeholder else address


def money_of(channel: Channel) -> dict[str, Any]:
    entries = ledger(channel)
    found = {
        "earned": total(entries),
        "unpaid": total(entries.filter(pk__gt=paid_out_through(channel))),
    }
    if isinstance(channel, Board):
        found["budget_left"] = channel.budget - board.committed(channel)
    if isinstance(channel, Prolific):
        found["expected_cost"] = prolific.expected_cost(channel)
    return found


def _work(request: HttpRequest, channel: Channel) -> dict[str, Any]:
    review, names = Review(channel), ("worker__username", "remote_participant", "remote_id")
    rows = list(channel.assignments.order_by("-pk").values("pk", "status", "participant", *names))
    troubled = review.troubled()
    views = {"all": rows, "to look into": [row for row in rows if row["pk"] in troubled]}
    for row in rows:
        views.setdefault(STATUS_TEXTS[row["status"]].lower(), []).append(row)
    show = request.GET.get("show", "")
    listed = views.get(show, rows)
    if text := request.GET.get("q", "").strip().casefold():
        listed = [
            row
            for row in listed
            if row["participant"] == participant_id(text.upper())
            or text in [str(row[name] or "").casefold() for name in names]
        ]
    page: Any = Paginator(listed, PAGE).get_page(request.GET.get("page"))
    page.object_list = review.work(Q(pk__in=[row["pk"] for row in page]))
    return {
        "page": page,
        "views": {name: len(found) for name, found in views.items() if found},
        "show": show if show in views else "all",
        "mismatches": len(views["to look into"]),
        "form": DecisionForm(),
        "entries": ledger(channel).select_related("assignment__worker", "actor").reverse()[:PAGE],
    }


@require_POST
def move(request: AuthenticatedRequest, study_id: int, channel_id: int) -> HttpResponse:
    channel = find_channel(request, study_id, channel_id)
    with errors_shown(request):
        channels.move_channel(channel, **cleaned(MoveForm(request.POST)), actor=request.user)
    return redirect(channel)


def personal_links(request: AuthenticatedRequest, study_id: int, channel_id: int) -> HttpResponse:
    channel = find_channel(request, study_id, channel_id)
    if request.method == "POST":
        with errors_shown(request):
            names = request.POST.get("names", "").splitlines()
            succeed(request, channels.invite(channel, names, actor=request.user))
        return redirect(channel)
    rows = [list(row.values()) for row in invited(request, channel)]
    table = csv_text(["name", "link", "state"], [rows])
    return HttpResponse(table, content_type="text/csv", headers=attachment("personal-links.csv"))


def invited(request: HttpRequest, channel: Channel) -> list[dict[str, str]]:
    address = request.build_absolute_uri(channel.get_entry_url())
    # Withdrawing their answers afterwards does not undo having taken part.
    people = channel.participants.values_list("external_id", "state", "finished_at")
    states = {name: "finished" if finished else state for name, state, finished in people}
    return [
        {"name": each.name, "link": f"{address}?key={each.key}", "state": states.get(each.name, "")}
        for each in (channel.invitations.order_by("pk") if isinstance(channel, Link) else ())
    ]


def _has_token(request: AuthenticatedRequest) -> bool:
    return ProlificAccount.of(request.user) is not None


@sensitive_post_parameters()
def prolific_token(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_researcher)
    form = ProlificTokenForm(**bound(request))
    if form.is_valid():
        with errors_to(form):
            prolific.save_token(form.cleaned_data["token"], actor=request.user)
            has_token, study = _has_token(request), request.GET.get("study", "")
            succeed(request, "saved your token" if has_token else "removed your token")
            if has_token and study.isdecimal():
                return redirect("new-channel", int(study), "prolific")
            return redirect(request.path)
    return render(
        request, "annotations/prolific.html", {"form": form, "has_token": _has_token(request)}
    )
