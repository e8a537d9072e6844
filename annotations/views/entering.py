"""The page behind a study's link: instructions, consent, and what the entry rules ask."""

from collections.abc import Callable
from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect

from annotations.actions import Refused, entering
from annotations.actions.annotating import USUAL_SECONDS
from annotations.actions.entering import Arrival, NoEntry
from annotations.actions.studies import lacks_checks, obstacle
from annotations.dealing import Deck
from annotations.forms.entry import PARTICIPANT_ID, EntryForm
from annotations.models import Participant, Study
from annotations.models.studies import new_token
from annotations.views import AuthenticatedRequest, bound, errors_shown, find_study
from annotations.views.rendering import annotator_page, notice, page

# Only a convenience: it holds a secret for this visit, and then the annotator's own token.
COOKIE = "participant"
COOKIE_SECONDS = 90 * 24 * 3600


@annotator_page
def join(request: HttpRequest, token: str) -> HttpResponse:
    study = get_object_or_404(Study.objects.exclude(state=Study.State.DRAFT), token=token)
    cookie, posted, link_id = (
        text if PARTICIPANT_ID.match(text) else ""
        for text in (
            request.COOKIES.get(COOKIE, ""),
            request.POST.get("visit", ""),
            request.GET.get("id", "").strip(),
        )
    )
    user = request.user if request.user.is_authenticated else None
    arrival = Arrival(posted or cookie or new_token(), link_id, user)
    # An ID outranks the cookie, since several people may share a browser.
    mine = None if link_id or not cookie else study.annotators.filter(token=cookie).first()
    if known := mine or entering.record_of(study, arrival):
        return _resume(request, known, is_theirs=known.token == cookie or not link_id)

    if request.method == "GET" and not cookie:
        entering.count_visit(study)
    if "decline" in request.POST:
        entering.decline(study)
        return _declined(study)
    asks_id = not link_id and (study.needs_id or "id" in request.GET)

    def admit(arrival: Arrival) -> HttpResponse:
        participant = entering.join(study, arrival)
        return _resume(request, participant, is_theirs=not participant.position)

    try:
        response = _door(request, study, arrival, asks_id, admit)
    except NoEntry as refusal:
        heading = "You cannot start now"
        response = notice(study.title, heading, str(refusal), asks_id=asks_id)
    if not cookie and COOKIE not in response.cookies:
        _remember(request, response, arrival.visit)
    return response


def preview(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)

    def admit(arrival: Arrival) -> HttpResponse:
        return redirect(entering.join_preview(study, arrival, actor=request.user))

    with errors_shown(request):
        if reason := obstacle(study):
            raise Refused(reason)
        if "decline" in request.POST:
            return _declined(study)
        return _door(request, study, Arrival(), study.needs_id, admit, is_preview=True)
    return redirect(study)


def _door(
    request: HttpRequest,
    study: Study,
    arrival: Arrival,
    asks_id: bool,
    admit: Callable[[Arrival], HttpResponse],
    is_preview: bool = False,
) -> HttpResponse:
    form = EntryForm(study, asks_id, **bound(request))
    if form.is_valid():
        return admit(replace(arrival, **form.cleaned_data))
    deck = Deck(study)
    if not is_preview:
        entering.require_room(deck)
    practice, screening, main = deck.most()
    context = {
        "study": study,
        "title": study.title,
        "form": form,
        "visit": arrival.visit,
        "account": arrival.user,
        "has_id": asks_id or arrival.external_id,
        "counts": {"practice": practice, "screening": screening, "main": main},
        "seconds": USUAL_SECONDS * (practice + screening + main),
        "is_preview": is_preview,
        "will_add_check": study.state == Study.State.DRAFT and lacks_checks(study),
        "is_manager": arrival.user and Study.objects.managed_by(arrival.user).contains(study),
    }
    if is_preview:  # it is sent under the researcher's session
        context["csrf_token"] = get_token(request)
    return page("join", context, 400 if form.errors else 200)


def _declined(study: Study) -> HttpResponse:
    text = "Nothing about you has been stored. You can close this page."
    return notice(study.title, "You have declined", text)


def _resume(request: HttpRequest, participant: Participant, *, is_theirs: bool) -> HttpResponse:
    """An ID can be guessed. It is enough to carry on with, but not to see a completion code."""
    is_over = participant.state == Participant.State.FINISHED
    if participant.source != Participant.Source.LINK or (is_over and not is_theirs):
        text = "If you have lost your completion code, the researcher can look it up by your ID."
        return notice(participant.study.title, "You have already taken part", text)
    response = redirect(participant)
    _remember(request, response, participant.token)
    return response


def _remember(request: HttpRequest, response: HttpResponse, value: str) -> None:
    response.set_cookie(
        COOKIE, value, COOKIE_SECONDS, path=request.path, httponly=True, samesite="Lax"
    )
