"""Upload items in two steps: the file, then a preview in which its columns can be changed."""

from django.core.files.base import ContentFile
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotations.actions import items
from annotations.forms.items import FileForm, ReadingForm
from annotations.models.items import language_name
from annotations.views import AuthenticatedRequest, bound, errors_to, find_study, succeed
from scalewright.formats.items import item_table

ROWS_SHOWN = 5
PROBLEMS_SHOWN = 100


def choose(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study, form = find_study(request, study_id), FileForm(**bound(request))
    if form.is_valid():
        with errors_to(form):
            name, data = form.cleaned_data["file"].name, form.cleaned_data["file"].read()
            item_table(ContentFile(data, name))  # a file that is no table is refused here
            staged = items.stage_file(study, name, data, actor=request.user)
            return redirect("preview-items", study.pk, staged.pk)
    context = {"study": study, "form": form, "title": "Upload items", "submit": "Preview"}
    return render(request, "annotations/upload_items.html", context)


def preview(request: AuthenticatedRequest, study_id: int, file_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    if (staged := study.staged_files.filter(user=request.user, pk=file_id).first()) is None:
        return redirect("items", study.pk)  # it is imported already
    table = item_table(ContentFile(bytes(staged.data), staged.name))
    form = ReadingForm(study, table, request.POST or None)
    context: dict[str, object] = {"study": study, "form": form, "table": table}
    if form.is_valid():
        with errors_to(form):
            how, kind = form.reading(), study.item_kind
            read = items.preview_items(study, table, how)
            first = [
                (row, kind.in_full(row.content), row.gold and kind.describe(row.content, row.gold))
                for row in read.rows[:ROWS_SHOWN]
            ]
            context |= {
                "read": read,
                "first": first,
                "problems": read.problems[:PROBLEMS_SHOWN],
                "replaces": 0 if how.add else study.items.count(),
                "foreign": [
                    (row.name, language_name(row.other_language))
                    for row in read.rows
                    if row.other_language
                ],
                "without_gold": sum(not row.gold for row in read.rows),
            }
            if "import" in request.POST:
                done = items.accept_items(study, read, how, table.name, actor=request.user)
                succeed(request, done)
                return redirect(study)
    return render(request, "annotations/preview_items.html", context)
