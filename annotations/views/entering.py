"""The page behind a study's link: instructions, consent, and what the entry rules ask."""

from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlencode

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

# Both are only conveniences. One holds a secret for this visit, the other the annotator's token.
VISIT, TOKEN = "visit", "participant"
COOKIE_SECONDS = 90 * 24 * 3600


def _sound(text: str | None) -> str:
    return text if text and PARTICIPANT_ID.match(text := text.strip()) else ""


@annotator_page
def join(request: HttpRequest, token: str) -> HttpResponse:
    study = get_object_or_404(Study.objects.exclude(state=Study.State.DRAFT), token=token)
    visit = _sound(request.POST.get(VISIT)) or _sound(request.COOKIES.get(VISIT))
    user = request.user if request.user.is_authenticated else None
    arrival = Arrival(visit or new_token(), _sound(request.GET.get("id")), user)
    cookie = _sound(request.COOKIES.get(TOKEN))
    last_here = study.annotators.filter(token=cookie).first() if cookie else None
    # People share browsers, so one that has been given an ID is asked who it is this time.
    had_id = bool(last_here and last_here.external_id)
    asks_id = not arrival.external_id and (had_id or "id" in request.GET or study.needs_id)
    is_another = last_here and user and last_here.user not in (None, user)
    if had_id or is_another:
        arrival, last_here = replace(arrival, visit=new_token()), None
    anonymous = None if arrival.external_id else last_here
    if known := anonymous or entering.record_of(study, arrival):
        return _resume(request, known)

    if "decline" in request.POST:
        entering.decline(study)
        return _declined(study)
    if request.method == "GET" and not visit:
        entering.count_visit(study)
    try:
        response = _door(
            request,
            study,
            arrival,
            asks_id,
            lambda who: _resume(request, entering.join(study, who)),
        )
    except NoEntry as refusal:
        uses_ids = asks_id or bool(arrival.external_id)
        response = notice(study.title, "You cannot start now", str(refusal), asks_id=uses_ids)
    return _remember(request, response, VISIT, arrival.visit)


def preview(request: AuthenticatedRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)

    def admit(arrival: Arrival) -> HttpResponse:
        return redirect(entering.join_preview(study, arrival, actor=request.user))

    with errors_shown(request):
        if reason := obstacle(Deck(study)):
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
        "query": urlencode(request.GET.dict() | {"sent": 1}),
        "account": arrival.user,
        "has_id": asks_id or arrival.external_id,
        "counts": {"practice": practice, "screening": screening, "main": main},
        "seconds": USUAL_SECONDS * (practice + screening + main),
        "is_preview": is_preview,
        "will_add_check": study.state == Study.State.DRAFT and lacks_checks(deck),
        "is_manager": arrival.user and Study.objects.managed_by(arrival.user).contains(study),
    }
    if is_preview:  # it is sent under the researcher's session
        context["csrf_token"] = get_token(request)
    return page("join", context, 400 if form.errors else 200)


def _declined(study: Study) -> HttpResponse:
    text = "Nothing about you has been stored. You can close this page."
    return notice(study.title, "You have declined", text)


def _resume(request: HttpRequest, participant: Participant) -> HttpResponse:
    """An ID can be guessed, so once someone has finished it no longer leads to their page."""
    by_id_alone = participant.external_id and participant.token != request.COOKIES.get(TOKEN)
    if participant.source != Participant.Source.LINK or (by_id_alone and participant.finished_at):
        text = "If you have lost your completion code, the researcher can look it up by your ID."
        return notice(participant.study.title, "You have already taken part", text)
    return _remember(request, redirect(participant), TOKEN, participant.token)


def _remember(request: HttpRequest, response: HttpResponse, name: str, value: str) -> HttpResponse:
    response.set_cookie(
        name, value, COOKIE_SECONDS, path=request.path, httponly=True, samesite="Lax"
    )
    return response
