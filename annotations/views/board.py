"""The task board, as annotators see it."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from annotations.actions import accounts
from annotations.actions.recruiting import board
from annotations.analysis.pay import earnings, pace
from annotations.forms.board import ProfileForm, SignUpForm
from annotations.models import Assignment, User
from annotations.views import AuthenticatedRequest, bound, errors_to, succeed


@login_not_required
def index(request: HttpRequest) -> HttpResponse:
    """A stranger sees every study, and someone signed in those that they can take."""
    listed, user = board.live_boards(), request.user
    listed = [each for each in listed if board.has_funds(each)]
    context: dict[str, object] = {}
    if isinstance(user, User) and user.country:
        taken = set(user.assignments.values_list("channel", flat=True))
        untaken = [each for each in listed if each.pk not in taken]
        listed = [each for each in untaken if board.is_open_to(each, user)]
        under_way = user.assignments.filter(status=Assignment.Status.ACCEPTED).count()
        context = {"others": len(untaken) - len(listed), "under_way": under_way}
    context["listed"] = [(each, pace(each)) for each in listed]
    return render(request, "annotations/board.html", context)


@login_not_required
@sensitive_post_parameters()
def sign_up(request: HttpRequest) -> HttpResponse:
    form = SignUpForm(**bound(request))
    if form.is_valid():
        with errors_to(form):
            given = (
                form.cleaned_data.get(name, "")
                for name in ("username", "password1", "country", "pay_to", "email")
            )
            login(request, accounts.sign_up(*given))
            return redirect("board")
    return render(
        request, "annotations/sign_up.html", {"form": form, "is_open": bool(board.live_boards())}
    )


def work(request: AuthenticatedRequest) -> HttpResponse:
    user = request.user
    form = ProfileForm(user, **bound(request))
    if form.is_valid():
        accounts.set_profile(**form.cleaned_data, actor=user)
        succeed(request, "saved your details")
        return redirect("work")
    history = user.assignments.select_related("channel__study", "participant").order_by("-pk")
    context = {
        "form": form,
        "record": board.Record.of(user),
        "earnings": earnings(user),
        "page": Paginator(history.prefetch_related("entries"), 50).get_page(
            request.GET.get("page")
        ),
    }
    return render(request, "annotations/work.html", context)


@require_POST
def give_back(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    board.give_back(get_object_or_404(request.user.assignments, pk=assignment_id))
    return redirect("work")
