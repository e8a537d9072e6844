"""Comparing the diversity of recommenders."""

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotations.views import AuthenticatedRequest, attachment, bound, errors_to, require, succeed
from scales.actions import diversity
from scales.forms.diversity import ComparisonForm, ProfileForm
from scales.models import Comparison
from scalewright.report import diversity as reports


def find_comparison(request: AuthenticatedRequest, comparison_id: int) -> Comparison:
    visible = Comparison.objects.visible_to(request.user).select_related("job")
    return get_object_or_404(visible, pk=comparison_id)


def index(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_researcher)
    listed = Comparison.objects.visible_to(request.user).for_listing()
    page = Paginator(listed, 100).get_page(request.GET.get("page"))
    return render(request, "scales/diversity_list.html", {"page": page})


def start(request: AuthenticatedRequest) -> HttpResponse:
    require(request.user.is_researcher)
    form = ComparisonForm(request.user, **bound(request))
    if form.is_valid():
        with errors_to(form):
            return redirect(diversity.start_comparison(**form.request(), actor=request.user))
    return render(request, "scales/diversity_start.html", {"form": form} | form.groups())


def detail(request: AuthenticatedRequest, comparison_id: int) -> HttpResponse:
    comparison = find_comparison(request, comparison_id)
    if "HX-Request" in request.headers and (comparison.result or not comparison.job.is_pending):
        return HttpResponseClientRefresh()
    form = ProfileForm(comparison, **bound(request))
    if form.is_valid():
        profile = form.cleaned_data["profile"]
        return redirect(
            diversity.set_profile(comparison, profile, form.goals(), actor=request.user)
        )
    shown = comparison.outcome and reports.comparison(comparison.outcome, comparison.edited_profile)
    context = {"comparison": comparison, "form": form, "shown": shown}
    return render(request, "scales/diversity.html", context)


def report(request: AuthenticatedRequest, comparison_id: int) -> HttpResponse:
    """One file, to send to an editor who has no account."""
    comparison = find_comparison(request, comparison_id)
    if comparison.outcome is None:
        raise Http404
    page = reports.page(comparison.outcome, comparison.edited_profile, comparison.title)
    return HttpResponse(page, headers=attachment(f"diversity-{comparison.pk}.html"))


@require_POST
def delete(request: AuthenticatedRequest, comparison_id: int) -> HttpResponse:
    diversity.delete(find_comparison(request, comparison_id), actor=request.user)
    succeed(request, "deleted the comparison")
    return redirect("diversity-list")
