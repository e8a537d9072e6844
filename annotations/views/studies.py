import time
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotations.actions import responses, studies, study_files
from annotations.analysis.dashboard import dashboard
from annotations.analysis.tally import Tally
from annotations.dealing import Deck
from annotations.forms.studies import ImportForm, NewStudyForm, ResponsesForm, SettingsForm
from annotations.models import Participant, Study
from annotations.views import (
    AuthenticatedRequest,
    bound,
    errors_shown,
    errors_to,
    find_study,
    require,
    succeed,
)

REFRESH_SECONDS = 5
REFRESH_LOAD = 0.05  # of one core, so that watching a large study does not slow its annotators


def index(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_researcher)
    mine = Study.objects.managed_by(request.user).select_related("owner").order_by("-pk")
    real = ~Q(participants__source=Participant.Source.PREVIEW)
    context = {"studies": mine.annotate(n_participants=Count("participants", filter=real))}
    return render(request, "annotations/studies.html", context)


def create(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_researcher)
    form = NewStudyForm(**bound(request))
    if form.is_valid():
        with errors_to(form):
            return redirect(studies.create_study(**form.cleaned_data, actor=request.user))
    context = {"form": form, "title": "New study", "submit": "Create study"}
    return render(request, "form.html", context)


def import_file(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_researcher)
    form = ImportForm(**bound(request))
    if form.is_valid():
        with errors_to(form):
            return redirect(study_files.import_study(form.cleaned_data["file"], actor=request.user))
    context = {"form": form, "title": "Import a study", "submit": "Import"}
    return render(request, "form.html", context)


def detail(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    context = {
        "link": request.build_absolute_uri(study.get_join_url()),
        "roles": dict(
            study.items.filter(excluded="").values_list("role").annotate(Count("pk")).order_by()
        ),
        "uploads": study.uploads.annotate(size=Count("participants")).order_by("pk"),
        "simulated": study.participants.filter(source=Participant.Source.SIMULATED).count(),
    }
    if study.state == Study.State.DRAFT:
        deck = Deck(study)
        context |= {"deck": deck, "obstacle": studies.obstacle(deck)}
        context["foreign"] = study.items.filter(excluded="").exclude(other_language="").count()
        context["will_add_check"] = studies.lacks_checks(deck)
    return render(request, "annotations/study.html", context | _figures(study))


def history(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    page = Paginator(study.history.select_related("actor"), 100).get_page(request.GET.get("page"))
    return render(request, "annotations/history.html", {"study": study, "page": page})


def live(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    return render(request, "annotations/_dashboard.html", _figures(find_study(request, study_id)))


def _figures(study: Study) -> dict[str, Any]:
    start = time.perf_counter()
    figures = dashboard(Tally(study))
    wait = max(REFRESH_SECONDS, (time.perf_counter() - start) / REFRESH_LOAD)
    reported = study.reports.values("item").distinct().count()
    return {"study": study, "figures": figures, "reported": reported, "refresh": str(round(wait))}


def settings(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    form = SettingsForm(study, request.user, **bound(request))
    if form.is_valid():
        with errors_to(form):
            studies.edit_study(study, **form.settings(), actor=request.user)
            succeed(request, "saved the settings")
            return redirect(study)
    context = {"study": study, "form": form, "is_owner": study.is_owned_by(request.user)}
    return render(request, "annotations/settings.html", context)


@require_POST
def change_state(request: AuthenticatedRequest, study_id: int, move: str) -> HttpResponse:
    study = find_study(request, study_id)
    with errors_shown(request):
        studies.MOVES[move](study, actor=request.user)
    return redirect(study)


@require_POST
def collaborators(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study, data = find_study(request, study_id), request.POST
    with errors_shown(request):
        name = data.get("remove") or data.get("username", "")
        studies.set_collaborator(study, name, wanted="remove" not in data, actor=request.user)
        succeed(request, "saved the collaborators")
    return redirect("edit-study", study.pk)


@require_POST
def copy(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    with errors_shown(request):
        study = study_files.copy_study(study, actor=request.user)
        succeed(request, "this is the copy: the same settings and items, without answers")
    return redirect(study)


@require_POST
def delete(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    with errors_shown(request):
        studies.delete_draft(study, actor=request.user)
        succeed(request, f"deleted “{study}”")
        return redirect("studies")
    return redirect(study)


def upload_responses(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study, form = find_study(request, study_id), ResponsesForm(**bound(request))
    if form.is_valid():
        with errors_to(form):
            succeed(
                request, responses.upload_responses(study, **form.cleaned_data, actor=request.user)
            )
            return redirect(study)
    context = {"study": study, "form": form, "title": "Upload responses", "submit": "Upload"}
    return render(request, "annotations/upload_responses.html", context)


@require_POST
def remove_upload(request: AuthenticatedRequest, study_id: int, upload_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    upload = get_object_or_404(study.uploads, pk=upload_id)
    responses.remove_upload(upload, actor=request.user)
    succeed(request, f"removed the responses from {upload}")
    return redirect(study)
