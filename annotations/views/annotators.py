"""A study's annotators, as its researchers see them."""

import pandas as pd
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotations.actions import Refused, annotators, writing
from annotations.analysis.dashboard import annotator_figures, annotator_table, records
from annotations.analysis.flags import UNCLEAR
from annotations.analysis.tally import Tally
from annotations.models.participants import participant_id
from annotations.views import AuthenticatedRequest, errors_shown, find_study, succeed

PAGE = 50


def index(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study, data = find_study(request, study_id), request.POST
    if request.method == "POST":
        with errors_shown(request):
            if data.get("decision") not in ("include", "exclude"):
                raise Refused("Choose to include or to exclude.")
            done = annotators.decide(
                study,
                list(map(participant_id, data.getlist("respondent"))),
                include=data["decision"] == "include",
                reason=data.get("reason", ""),
                actor=request.user,
            )
            succeed(request, done)
        return redirect(request.get_full_path())

    table = annotator_table(Tally(study), identify=True)
    views = {
        "all": pd.Series(True, table.index),
        "counted": table["left_out"] == "",
        "left out": table["left_out"] != "",
        "flagged": table["flags"].map(bool).astype(bool),
        "writing to read": table["flags"].map(lambda found: UNCLEAR in found).astype(bool),
        "withdrew": table["state"] == "withdrawn",
    }
    show = request.GET.get("show", "")
    listed = table[views.get(show, views["all"])]
    if text := request.GET.get("q", "").strip().casefold():
        known_by = listed[["respondent", "external_id", "account", "completion_code"]].fillna("")
        listed = listed[known_by.map(lambda name: str(name).casefold() == text).any(axis=1)]
    page = Paginator(list(listed.index[::-1]), PAGE).get_page(request.GET.get("page"))
    context = {
        "study": study,
        "page": page,
        "rows": records(table.loc[list(page)].reset_index(names="pk")),
        "views": {name: int(which.sum()) for name, which in views.items() if which.any()},
        "show": show if show in views else "all",
    }
    return render(request, "annotations/annotators.html", context)


def detail(request: AuthenticatedRequest, study_id: int, person_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    person, tally = get_object_or_404(study.annotators, pk=person_id), Tally(study)
    if "accept_writing" in request.POST:
        with errors_shown(request):
            succeed(request, writing.accept_writing(study, person.pk, actor=request.user))
        return redirect("annotator", study.pk, person.pk)
    answers = tally.answers_of(person.pk).join(tally.items, on="item")
    answers["label"] = list(map(tally.key.shown, tally.given(answers)))
    answers["gold"] = answers["gold"].map(tally.key.shown)
    context = {
        "study": study,
        "person": person,
        "row": records(annotator_figures(tally).loc[[person.pk]])[0],
        "answers": records(answers),
    }
    return render(request, "annotations/annotator.html", context)


@require_POST
def erase(request: AuthenticatedRequest, study_id: int, person_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    if person := study.annotators.filter(pk=person_id).first():
        succeed(request, annotators.erase(person, actor=request.user))
    return redirect("annotators", study.pk)
