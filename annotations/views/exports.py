from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils.text import slugify

from annotations.actions.study_files import export_study
from annotations.analysis.exports import LAYOUTS, Scope
from annotations.analysis.tally import Tally
from annotations.forms.studies import ExportForm
from annotations.models import Study
from annotations.views import AuthenticatedRequest, attachment, find_study
from scalewright.formats.writing import WRITERS


def _attachment(study: Study, suffix: str) -> dict[str, str]:
    return attachment((slugify(study.title)[:80] or "study") + suffix)


def export(request: AuthenticatedRequest, study_id: int) -> HttpResponseBase:
    study = find_study(request, study_id)
    form = ExportForm(study, request.GET or None)
    if form.is_valid():
        return table_response(study, **form.cleaned_data)
    tally = Tally(study)
    context = {
        "study": study,
        "form": form,
        "people": tally.left_out(),
        "items": tally.items_left_out(tally.test_items["name"]),
    }
    return render(request, "annotations/export.html", context)


def table_response(
    study: Study, layout: str, format: str, everything: bool, identify: bool
) -> StreamingHttpResponse:
    scope, (write, media_type) = Scope(Tally(study), everything, identify), WRITERS[format]
    missing = scope.tally.people["left_out"].drop(scope.people.index).value_counts()
    headers = _attachment(study, f"-{layout}.{format}")
    if layout != "annotators":
        headers["Left-Out"] = ", ".join(f"{n} {reason}" for reason, n in missing.items()) or "none"
    text = write(*LAYOUTS[layout][1](scope))
    return StreamingHttpResponse(text, content_type=f"{media_type}; charset=utf-8", headers=headers)


def study_file(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    headers = _attachment(study, ".study.json")
    return HttpResponse(export_study(study), content_type="application/json", headers=headers)
