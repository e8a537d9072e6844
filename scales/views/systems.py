"""Systems that were scored under an account."""

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotations.actions import Refused
from annotations.views import AuthenticatedRequest, attachment, errors_shown, succeed
from scales.actions import systems
from scales.forms.systems import TagsForm
from scales.views import find_system
from scalewright.evaluation.results import ItemResult
from scalewright.formats.writing import csv_text
from scalewright.report import results as reports


def index(request: AuthenticatedRequest) -> HttpResponse:
    page = Paginator(request.user.submissions.for_listing(), 200).get_page(request.GET.get("page"))
    return render(request, "scales/systems.html", {"page": page})


@login_not_required
def detail(request: HttpRequest, system_id: int) -> HttpResponse:
    submission = find_system(request, system_id)
    publication, size = submission.publication, submission.training_size
    scale, result = publication.load(), submission.result()
    tags = {
        "name": submission.name,
        "family": submission.family,
        "training_size": size and f"{size:.15g}",
    }
    context = {
        "submission": submission,
        "publication": publication,
        "notes": scale.all_notes,
        "result": reports.results(
            [result], None if publication.hidden else scale, publication.texts()
        ),
        "form": TagsForm(initial=tags),
    }
    try:
        if not submission.listed:
            systems.require_listable(submission)
    except Refused as refusal:
        context["obstacle"] = str(refusal)
    return render(request, "scales/system.html", context)


@login_not_required
def answers(request: HttpRequest, system_id: int) -> HttpResponse:
    if (rows := find_system(request, system_id).result().get("items")) is None:
        raise PermissionDenied
    text = csv_text(list(ItemResult.__annotations__), [[list(row.values()) for row in rows]])
    headers = attachment(f"system-{system_id}.csv")
    return HttpResponse("".join(text), content_type="text/csv; charset=utf-8", headers=headers)


@require_POST
def edit(request: AuthenticatedRequest, system_id: int) -> HttpResponse:
    submission, sent = find_system(request, system_id), request.POST
    tags = {name: sent[name] for name in TagsForm.base_fields if name in sent}
    listed = {"yes": True, "no": False}.get(sent.get("listed", ""))
    with errors_shown(request):
        systems.edit(submission, **tags, listed=listed, actor=request.user)
        if listed is not None:
            succeed(request, f"{submission} is now {'on' if listed else 'off'} the leaderboard")
            return redirect(submission.publication)
        succeed(request, "saved")
    return redirect(submission)


@require_POST
def delete(request: AuthenticatedRequest, system_id: int) -> HttpResponse:
    submission = find_system(request, system_id)
    systems.delete(submission, actor=request.user)
    succeed(request, f"deleted “{submission}”")
    return redirect("systems")
