from functools import reduce
from operator import or_

from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotations.actions import Refused, items, keys
from annotations.analysis.dashboard import disputed_items, item_figures, records, votes_on
from annotations.analysis.tally import Tally
from annotations.forms.fields import join_list, split_list
from annotations.forms.items import ROLES, FileForm, ItemForm, SampleForm
from annotations.models import Study
from annotations.models.items import current_key
from annotations.views import (
    AuthenticatedRequest,
    bound,
    errors_shown,
    errors_to,
    find_study,
    succeed,
)
from scalewright.tasks.items import Role

PAGE = 50
MOST_VOTES_SHOWN = 12


def index(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    if request.method == "POST":
        with errors_shown(request):
            succeed(request, _change(request, study))
        return redirect(request.get_full_path())

    views = {"all": Q(), **{role.value: Q(role=role, excluded="") for role in Role}}
    views |= {"excluded": ~Q(excluded=""), "reported": Q(pk__in=study.reports.values("item"))}
    views["foreign"] = ~Q(other_language="")
    show = request.GET.get("show", "")
    whole = Tally(study) if show == "disputed" else None  # it reads every answer
    if whole and whole.has_votes:
        views[show] = Q(name__in=disputed_items(whole))
    counts = study.items.aggregate(**{f"n_{k}": Count("pk", filter=q) for k, q in views.items()})
    show = show if show in views else "test" if counts["n_spare"] else "all"
    listed = study.items.filter(views[show])
    if text := request.GET.get("q", "").replace("\0", "").strip():
        where = ["name", *(f"content__{field.name}" for field in study.item_kind.fields)]
        listed = listed.filter(reduce(or_, (Q(**{f"{name}__icontains": text}) for name in where)))
    page = Paginator(listed, PAGE).get_page(request.GET.get("page"))
    tally = whole or Tally(study, only_items=[item.pk for item in page])
    table = item_figures(tally)
    figures = dict(zip(table.index, records(table), strict=True))
    context = {
        "study": study,
        "page": page,
        "rows": [
            (item, tally.key.shown(tally.key.gold.get(item.name, "")), figures.get(item.pk))
            for item in page
        ],
        "views": {name: counts[f"n_{name}"] for name in views if counts[f"n_{name}"]},
        "show": show,
        "roles": ROLES,
        "labels": join_list(study.labels),
        "has_answers": study.annotators.exists(),
    }
    return render(request, "annotations/items.html", context)


def _change(request: AuthenticatedRequest, study: Study) -> str:
    names, change = request.POST.getlist("item"), request.POST.get("change", "")
    if "labels" in request.POST:
        return keys.set_labels(study, split_list(request.POST["labels"]), actor=request.user)
    if change == "exclude":
        return items.exclude_items(study, names, request.POST.get("reason", ""), actor=request.user)
    if change == "restore":
        return items.restore_items(study, names, actor=request.user)
    if change not in tuple(Role):
        raise Refused("Choose what to do with the ticked items.")
    return items.edit_items(study, names, role=Role(change), actor=request.user)


def detail(request: AuthenticatedRequest, study_id: int, item_id: int) -> HttpResponse:
    study, actor = find_study(request, study_id), request.user
    item, key = get_object_or_404(study.items, pk=item_id), current_key(study)
    choices = study.item_kind.choices(item.content, study.labels)
    initial = vars(item) | {"gold": key.gold.get(item.name, "")}
    form = ItemForm(study, choices, initial=initial, **bound(request))
    if form.is_valid():
        with errors_to(form), transaction.atomic():
            changes = {name: form.cleaned_data[name] for name in form.changed_data}
            if gold := changes.pop("gold", ""):
                keys.correct_gold(study, {item.name: gold}, actor=actor)
            if reason := changes.pop("excluded", None):
                items.exclude_items(study, [item.name], reason, actor=actor)
            elif reason == "":
                items.restore_items(study, [item.name], actor=actor)
            if changes:
                items.edit_items(study, [item.name], **changes, actor=actor)
            succeed(request, f"saved item {item}")
            return redirect("items", study.pk)
    given, kind = votes_on(Tally(study, key), item.pk), study.item_kind
    # Of answers that are put together, the commonest. Of a list, all, unless it is long.
    is_short = not kind.form and len(choices) <= MOST_VOTES_SHOWN
    shown = (
        [(label, given[label]) for label in choices]
        if is_short
        else given.most_common(MOST_VOTES_SHOWN)
    )
    context = {
        "study": study,
        "item": item,
        "form": form,
        "votes": [(kind.describe(item.content, label), n) for label, n in shown],
        "n_votes": given.total(),
        "gold": kind.form and kind.describe(item.content, initial["gold"]) * bool(initial["gold"]),
        "by_crowd": item.name in key.by_crowd,
        "reports": study.reports.filter(item=item).select_related("participant"),
    }
    return render(request, "annotations/item.html", context)


def sample(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    form = SampleForm(items.sample_pool(study), **bound(request))
    if form.is_valid():
        with errors_to(form):
            succeed(request, items.draw_sample(study, **form.sample(), actor=request.user))
            return redirect(study)
    context = {"study": study, "form": form, "title": "Draw a sample", "submit": "Draw"}
    return render(request, "annotations/sample.html", context)


def correct_gold(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study, form = find_study(request, study_id), FileForm(**bound(request))
    if form.is_valid():
        with errors_to(form):
            done = keys.upload_gold(study, form.cleaned_data["file"], actor=request.user)
            succeed(request, f"{done}, and changed nothing else")
            return redirect(study)
    context = {"study": study, "form": form, "title": "Correct gold labels", "submit": "Upload"}
    return render(request, "annotations/correct_gold.html", context)


@require_POST
def key_by_crowd(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    with errors_shown(request):
        succeed(request, keys.key_by_crowd(study, actor=request.user))
    return redirect(study)
