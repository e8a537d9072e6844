"""Published scales. These pages are open to everyone."""

from django.contrib.auth.decorators import login_not_required
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

import scalewright
from annotations.actions import Refused
from annotations.views import bound, errors_to
from scales.forms import PredictionsForm
from scales.models import Publication
from scalewright.report import scores

MAX_SYSTEMS = 200


@login_not_required
def index(request: HttpRequest) -> HttpResponse:
    return render(request, "scales/scales.html", {"publications": Publication.objects.all()})


@login_not_required
def detail(request: HttpRequest, scale_id: int) -> HttpResponse:
    """Describe the scale, and score an uploaded file. Nothing uploaded is kept."""
    publication = get_object_or_404(Publication, pk=scale_id)
    scale, form, results = publication.load(), PredictionsForm(**bound(request)), []
    if form.is_valid():
        with errors_to(form):
            answers = scalewright.read_predictions(form.cleaned_data["file"], scale)
            if len(answers.respondents) > MAX_SYSTEMS:
                raise Refused(
                    f"This page scores up to {MAX_SYSTEMS} systems at once. For more, download "
                    "the scale and run scalewright score."
                )
            results = [
                {
                    **record,
                    "headline": zip(scores.COLUMNS, scores.figures(record), strict=True),
                    "rows": {name: scores.figures(r) for name, r in record["subscales"].items()},
                    "notes": scores.notes(record),
                }
                for record in scores.score_records(scale, answers)
            ]
    context = {
        "publication": publication,
        "scale": scale,
        "form": form,
        "results": results,
        "columns": scores.COLUMNS,
    }
    return render(request, "scales/scale.html", context)


@login_not_required
def download(request: HttpRequest, scale_id: int, field: str, suffix: str) -> FileResponse:
    publication = get_object_or_404(Publication, pk=scale_id)
    file = getattr(publication, field).open("rb")
    return FileResponse(file, as_attachment=True, filename=publication.stem + suffix)
