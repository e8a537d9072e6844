"""A researcher's decisions about pay."""

from decimal import Decimal

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotations.actions import Refused, paying
from annotations.analysis.pay import payout_file
from annotations.forms.channels import DecisionForm
from annotations.models import Channel
from annotations.views import (
    AuthenticatedRequest,
    attachment,
    cleaned,
    errors_shown,
    find_study,
    require,
    succeed,
)
from annotations.views.channels import find_channel
from scalewright.formats.writing import WRITERS


@require_POST
def decide(request: AuthenticatedRequest, study_id: int, channel_id: int) -> HttpResponse:
    channel, actor = find_channel(request, study_id, channel_id), request.user
    with errors_shown(request):
        sent = cleaned(DecisionForm(request.POST))
        decision, ids, reason = sent["decision"], sent["assignment"], sent["reason"]
        if decision == "bonus":
            amount, reference = sent["amount"] or Decimal(0), sent["reference"]
            done = paying.add_bonus(
                channel, ids, amount, reason=reason, reference=reference, actor=actor
            )
        elif decision == "block":
            workers = channel.assignments.filter(pk__in=ids).exclude(worker=None)
            if not (names := list(workers.values_list("worker__username", flat=True))):
                raise Refused("Choose assignments from this list.")
            done = paying.set_blocked(channel.study, names, blocked=True, actor=actor)
        else:
            done = paying.decide(
                channel, ids, decision, reason=reason, ground=sent["ground"], actor=actor
            )
        succeed(request, done)
    return redirect(f"{channel.get_absolute_url()}?{request.GET.urlencode()}")


@require_POST
def make_payout(request: AuthenticatedRequest, study_id: int, channel_id: int) -> HttpResponse:
    channel = find_channel(request, study_id, channel_id)
    with errors_shown(request):
        succeed(
            request, f"made {paying.make_payout(channel, actor=request.user)}, to download below"
        )
    return redirect(channel)


def payout(
    request: AuthenticatedRequest, study_id: int, channel_id: int, payout_id: int
) -> HttpResponse:
    found = get_object_or_404(find_channel(request, study_id, channel_id).payouts, pk=payout_id)
    exact = request.GET.get("format") == "jsonl" and found.channel.kind == Channel.Kind.BOARD
    suffix = "jsonl" if exact else "csv"
    headers = attachment(f"payout-{found.pk}.{suffix}")
    return HttpResponse(payout_file(found, exact), content_type=WRITERS[suffix][1], headers=headers)


def blocks(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    require(study.is_owned_by(request.user))
    if request.method == "POST":
        name, blocked = request.POST.get("username", ""), "unblock" not in request.POST
        with errors_shown(request):
            succeed(request, paying.set_blocked(study, [name], blocked=blocked, actor=request.user))
        return redirect(request.path)
    listed = study.owner.blocks.select_related("worker").order_by("worker__username")
    return render(request, "annotations/blocks.html", {"study": study, "blocks": listed})
