"""How many more annotators a study needs."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotations.views import AuthenticatedRequest, bound, errors_to, find_study, polled
from scales.actions.forecasts import start_forecast
from scales.forms.forecasts import ForecastForm
from scalewright.report import forecasts


def forecast(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    latest = study.forecasts.select_related("job").last()
    if "HX-Request" in request.headers:
        return polled(latest.job if latest else None)
    form = ForecastForm(study, **bound(request))
    if form.is_valid():
        with errors_to(form):
            start_forecast(study, **form.cleaned_data, actor=request.user)
            return redirect("forecast", study.pk)
    shown = latest and latest.outcome and forecasts.forecast(latest.outcome)
    context = {"study": study, "form": form, "forecast": latest, "shown": shown}
    return render(request, "scales/forecast.html", context)
