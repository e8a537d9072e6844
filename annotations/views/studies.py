from collections.abc import Callable

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotations.actions import Refused, items, responses, studies
from annotations.forms import ItemsForm, ResponsesForm, StudyForm
from annotations.models import Answer, Participant, Study
from annotations.views import AuthenticatedRequest, bound, errors_to, find_study, require
from scalewright.tasks.kinds import KINDS


def index(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_researcher)
    mine = Study.objects.managed_by(request.user).select_related("owner").order_by("-pk")
    context = {"studies": mine.annotate(n_participants=Count("participants"))}
    return render(request, "annotations/studies.html", context)


def create(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_researcher)
    form = StudyForm(**bound(request))
    if form.is_valid():
        return redirect(studies.create_study(**form.cleaned_data, actor=request.user))
    return render(
        request, "form.html", {"form": form, "title": "New study", "submit": "Create study"}
    )


def detail(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    page = Paginator(study.items.all(), 10).get_page(request.GET.get("page"))
    key = study.keys.last()
    context = {
        "study": study,
        "page": page,
        "items": [(item, key and key.gold.get(item.name)) for item in page],
        "n_checks": study.items.filter(is_check=True).count(),
        "n_answers": Answer.objects.filter(item__study=study).count(),
        "people": study.participants.aggregate(
            started=Count("pk"),
            finished=Count("finished_at"),
            simulated=Count("pk", filter=Q(source=Participant.Source.SIMULATED)),
        ),
        "uploads": study.uploads.annotate(size=Count("participants")).order_by("pk"),
        "link": request.build_absolute_uri(study.get_join_url()),
        "history": study.history.select_related("actor")[:50],
    }
    return render(request, "annotations/study.html", context)


def edit(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    initial = {"title": study.title, "kind": study.kind, "instructions": study.instructions}
    form = StudyForm(**bound(request), initial=initial)
    if form.is_valid():
        with errors_to(form):
            studies.edit_study(study, **form.cleaned_data, actor=request.user)
            return redirect(study)
    context = {"study": study, "form": form, "title": "Edit the study", "submit": "Save"}
    return render(request, "form.html", context)


def upload_items(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study, form = find_study(request, study_id), ItemsForm(**bound(request))
    title = "Upload items"
    if study.state != Study.State.DRAFT:
        title = "Correct gold labels"
        del form.fields["labels"]
    if form.is_valid():
        with errors_to(form):
            done = items.upload_items(study, **form.cleaned_data, actor=request.user)
            messages.success(request, f"{done.capitalize()}.")
            return redirect(study)
    context = {"study": study, "form": form, "kind": KINDS[study.kind]}
    return render(
        request,
        "annotations/upload_items.html",
        context | {"title": title, "submit": "Upload"},
    )


def upload_responses(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study, form = find_study(request, study_id), ResponsesForm(**bound(request))
    if form.is_valid():
        with errors_to(form):
            done = responses.upload_responses(study, **form.cleaned_data, actor=request.user)
            messages.success(request, f"{done.capitalize()}.")
            return redirect(study)
    context = {"study": study, "form": form, "title": "Upload responses", "submit": "Upload"}
    return render(request, "annotations/upload_responses.html", context)


@require_POST
def remove_upload(request: AuthenticatedRequest, study_id: int, upload_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    upload = get_object_or_404(study.uploads, pk=upload_id)
    responses.remove_upload(upload, actor=request.user)
    messages.success(request, f"Removed the responses from {upload}.")
    return redirect(study)


@require_POST
def change_state(
    request: AuthenticatedRequest, study_id: int, action: Callable[..., None]
) -> HttpResponse:
    study = find_study(request, study_id)
    try:
        action(study, actor=request.user)
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect(study)
