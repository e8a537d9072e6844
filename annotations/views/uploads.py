"""Upload items in two steps: the file, then a preview in which its columns can be changed."""

import io

from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotations.actions import items
from annotations.forms.items import FileForm, ReadingForm
from annotations.views import AuthenticatedRequest, bound, errors_to, find_study, succeed
from scalewright.formats.items import item_table

ROWS_SHOWN = 5
PROBLEMS_SHOWN = 100


def _file(name: str, data: bytes) -> io.BytesIO:
    file = io.BytesIO(data)
    file.name = name
    return file


def choose(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study, form = find_study(request, study_id), FileForm(**bound(request))
    if form.is_valid():
        with errors_to(form):
            name, data = form.cleaned_data["file"].name, form.cleaned_data["file"].read()
            item_table(_file(name, data))  # a file that is no table is refused here
            staged = items.stage_file(study, name, data, actor=request.user)
            return redirect("preview-items", study.pk, staged.pk)
    context = {"study": study, "form": form, "title": "Upload items", "submit": "Preview"}
    return render(request, "annotations/upload_items.html", context)


def preview(request: AuthenticatedRequest, study_id: int, file_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    if (staged := study.staged_files.filter(user=request.user, pk=file_id).first()) is None:
        return redirect("items", study.pk)  # it is imported already
    table = item_table(_file(staged.name, bytes(staged.data)))
    form = ReadingForm(study, table, request.POST or None)
    context: dict[str, object] = {"study": study, "form": form, "table": table}
    if form.is_valid():
        with errors_to(form):
            read = items.preview_items(study, table, form.reading())
            context |= {
                "read": read,
                "first": [
                    (row, study.item_kind.in_full(row.content)) for row in read.rows[:ROWS_SHOWN]
                ],
                "problems": read.problems[:PROBLEMS_SHOWN],
                "without_gold": sum(not row.gold for row in read.rows),
            }
            if "import" in request.POST:
                succeed(
                    request, items.upload_items(study, table, form.reading(), actor=request.user)
                )
                return redirect(study)
    return render(request, "annotations/preview_items.html", context)
