"""TextCat as one more system on a study of languages."""

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotations.views import (
    AuthenticatedRequest,
    attachment,
    bound,
    errors_shown,
    errors_to,
    find_study,
    polled,
    succeed,
)
from scales.actions import textcat
from scales.forms.textcat import TuningForm
from scales.models import Publication
from scalewright.errors import some_of
from scalewright.language import LANGUAGES


def page(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    latest = study.tunings.select_related("job").defer("answers").last()
    if "HX-Request" in request.headers:
        return polled(latest.job if latest else None)
    scale = Publication.objects.current().filter(build__study=study).last()
    if "score" in request.POST and scale:
        with errors_shown(request):
            scored = textcat.score(scale, actor=request.user)
            succeed(request, f"scored {some_of(scored)}. Results are private until you list them")
            return redirect(scored[-1])
        return redirect("textcat", study.pk)
    form = TuningForm(**bound(request))
    if form.is_valid():
        with errors_to(form):
            textcat.start_tuning(study, **form.cleaned_data, actor=request.user)
            return redirect("textcat", study.pk)
    context: dict[str, object] = {"study": study, "form": form, "tuning": latest, "scale": scale}
    if outcome := latest and latest.outcome:
        context["stages"] = {"As shipped": outcome.before, "Tuned": outcome.after}
        context["languages"] = {LANGUAGES[code]: s for code, s in outcome.after.languages.items()}
    return render(request, "scales/textcat.html", context)


def profile(request: AuthenticatedRequest, study_id: int, tuning_id: int) -> HttpResponse:
    tuning = get_object_or_404(find_study(request, study_id).tunings, pk=tuning_id)
    if tuning.outcome is None:
        raise Http404
    headers = attachment(f"study-{study_id}.profile.json")
    return HttpResponse(tuning.outcome.profile.dumps(), "application/json", headers=headers)
