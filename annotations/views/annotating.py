"""The annotator's pages. The token in the address is the only credential.

So they work without cookies, and need no CSRF token: a forger would have to know the address.
An item is named by its position in this person's order, never by its id.
"""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from annotations.actions import Refused, annotating
from annotations.models import Participant, Study

COOKIE = "participant"
COOKIE_SECONDS = 90 * 24 * 3600


@login_not_required
@csrf_exempt
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    study = get_object_or_404(Study.objects.exclude(state=Study.State.DRAFT), token=token)
    if returning := study.participants.filter(token=request.COOKIES.get(COOKIE, "")).first():
        return redirect(returning)
    if study.state != Study.State.OPEN:
        return render(request, "annotations/closed.html", {"study": study})
    if request.method != "POST":
        context = {"study": study, "total": study.items.count()}
        return render(request, "annotations/join.html", context)
    participant = annotating.join(
        study, user=request.user if request.user.is_authenticated else None
    )
    response = redirect(participant)
    response.set_cookie(
        COOKIE, participant.token, COOKIE_SECONDS, path=request.path, httponly=True, samesite="Lax"
    )
    return response


@login_not_required
@csrf_exempt
@never_cache
def annotate(request: HttpRequest, token: str) -> HttpResponse:
    by_link = Participant.objects.filter(source=Participant.Source.LINK).select_related("study")
    participant = get_object_or_404(by_link, token=token)
    study, error = participant.study, None
    if request.method == "POST":
        try:
            annotating.answer(participant, int(request.POST["position"]), request.POST["label"])
            return redirect(participant)
        except Refused as refusal:
            error = str(refusal)
        except (KeyError, ValueError):
            error = "Choose one of the labels."

    position, total = participant.answers.count(), len(participant.order)
    if position == total:
        return render(request, "annotations/finished.html", {"study": study, "total": total})
    if study.state != Study.State.OPEN:
        return render(request, "annotations/closed.html", {"study": study, "answered": position})
    context = {
        "study": study,
        "texts": study.items.get(pk=participant.order[position]).texts,
        "position": position,
        "total": total,
        "error": error,
    }
    return render(request, "annotations/annotate.html", context, status=400 if error else 200)
