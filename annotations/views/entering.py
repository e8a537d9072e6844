"""The page behind a study's link: instructions, consent, and what the entry rules ask."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from urllib.parse import urlencode

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect

from annotations.actions import Refused, channels, entering
from annotations.actions.annotating import USUAL_SECONDS
from annotations.actions.entering import Arrival, NoEntry, sound_id
from annotations.actions.recruiting import recruiter_of
from annotations.actions.recruiting.base import Outcome, WayOut
from annotations.actions.recruiting.board import NeedsProfile
from annotations.actions.studies import lacks_checks, obstacle
from annotations.dealing import Deck
from annotations.forms.entry import EntryForm
from annotations.models import Channel, Participant, Study
from annotations.models.studies import new_token
from annotations.views import AuthenticatedRequest, bound, errors_shown, find_study
from annotations.views.rendering import annotator_page, notice, page
from scalewright.tasks.items import Role

# Both are only conveniences. One holds a secret for this visit, the other the annotator's token.
VISIT, TOKEN = "visit", "participant"
COOKIE_SECONDS = 90 * 24 * 3600


@annotator_page
def join(request: HttpRequest, token: str) -> HttpResponse:
    study = get_object_or_404(Study.objects.exclude(state=Study.State.DRAFT), token=token)
    visit = sound_id(request.POST.get(VISIT)) or sound_id(request.COOKIES.get(VISIT))
    user = request.user if request.user.is_authenticated else None
    arrival = Arrival(visit or new_token(), sound_id(request.GET.get("id")), user)
    cookie = sound_id(request.COOKIES.get(TOKEN))
    last_here = study.annotators.filter(token=cookie).first() if cookie else None
    # People share browsers, so one that has been given an ID is asked who it is this time.
    had_id = bool(last_here and last_here.external_id)
    asks_id = not arrival.external_id and (had_id or "id" in request.GET or study.needs_id)
    is_another = last_here and user and last_here.user not in (None, user)
    if had_id or is_another:
        arrival, last_here = replace(arrival, visit=new_token()), None
    anonymous = None if arrival.external_id else last_here
    if known := anonymous or entering.record_of(study, arrival):
        return _resume(request, known, arrival)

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
            lambda who: _resume(request, entering.join(study, who), who),
        )
    except NoEntry as refusal:
        uses_ids = asks_id or bool(arrival.external_id)
        response = notice(
            study.title, "You cannot start now", str(refusal), asks_id="id" * uses_ids
        )
    return _remember(request, response, VISIT, arrival.visit)


@annotator_page
def enter(request: HttpRequest, token: str) -> HttpResponse:
    """The same door, for people who come by a channel. It says who they are, not a cookie."""
    opened = Channel.objects.exclude(study__state=Study.State.DRAFT).select_related("study")
    channel = get_object_or_404(opened, token=token)
    study, recruiter = channel.study, recruiter_of(channel)
    try:
        arrival = recruiter.recognise(
            request.GET.dict(), request.user if request.user.is_authenticated else None
        )
    except NeedsProfile:
        return (
            redirect("work") if request.user.is_authenticated else redirect_to_login(request.path)
        )
    except NoEntry as refusal:
        return notice(study.title, "You cannot start now", str(refusal))
    if known := entering.record_of(study, arrival):
        return _resume(request, known, arrival)
    if "decline" in request.POST:
        entering.decline(study)
        return _declined(study, recruiter.way_out(Outcome.DECLINED, arrival.external_id))

    asks_id = not (arrival.external_id or arrival.user)

    def admit(who: Arrival) -> HttpResponse:
        return _resume(request, channels.enter(channel, who), who)

    if request.method == "GET":
        entering.count_visit(study)
    try:
        if asks_id:
            given = replace(arrival, external_id=sound_id(request.POST.get("external_id")))
            if known := entering.record_of(study, given):
                return _resume(request, known, given)
        recruiter.require_entry(arrival)
        return _door(request, study, arrival, asks_id, admit, terms=recruiter.terms())
    except NoEntry as refusal:
        way_out = recruiter.way_out(Outcome.NO_PLACE, arrival.external_id)
        more = {"way_out": way_out, "asks_id": asks_id and channel.link.id_parameter}
        return notice(study.title, "You cannot start now", str(refusal), 200, **more)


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
    terms: Sequence[str] = (),
) -> HttpResponse:
    form = EntryForm(study, asks_id, arrival.is_vetted, **bound(request))
    # Nobody is bound to pay that changed while they were reading about it.
    seal = hashlib.sha256(" ".join(terms).encode()).hexdigest()[:16]
    has_changed = request.POST.get("terms", seal) != seal
    if form.is_valid() and not has_changed:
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
        "seconds": USUAL_SECONDS * (practice + screening + main + 9 * study.asks_writing),
        "is_preview": is_preview,
        "channel": arrival.channel,
        "terms": terms,
        "seal": seal,
        "error": "The terms have just changed. Read them again." * has_changed,
        "example": _example(study) if terms else {},
        "will_add_check": study.state == Study.State.DRAFT and lacks_checks(deck),
        "is_manager": arrival.user and Study.objects.managed_by(arrival.user).contains(study),
    }
    if is_preview:  # it is sent under the researcher's session
        context["csrf_token"] = get_token(request)
    return page("join", context, 400 if form.errors else 200)


def _example(study: Study) -> dict[str, str]:
    """So that people can judge the work before they take it on. Never screening, or a check."""
    item = study.items.in_use(Role.PRACTICE).first() or study.items.in_use(Role.TEST).first()
    return item.texts if item else {}


def _declined(study: Study, way_out: WayOut | None = None) -> HttpResponse:
    text = (
        "You are not in the study."
        if way_out
        else "Nothing about you has been stored. You can close this page."
    )
    return notice(study.title, "You have declined", text, way_out=way_out)


def _resume(request: HttpRequest, participant: Participant, arrival: Arrival) -> HttpResponse:
    """An ID can be guessed, so once someone has finished it no longer leads to their page."""
    title, heading = participant.study.title, "You have already taken part"
    # Two platforms can give out the same ID, and one must not lead to the other's pay.
    if participant.channel_id != (arrival.channel and arrival.channel.pk):
        text = "You came another way before. To carry on, go back that way."
        way_out = arrival.channel and recruiter_of(arrival.channel).way_out(Outcome.NO_PLACE, "")
        return notice(title, heading, text, way_out=way_out)
    is_proven = arrival.is_verified or participant.token == request.COOKIES.get(TOKEN)
    by_id_alone = participant.external_id and not is_proven
    if participant.source != Participant.Source.LINK or (by_id_alone and participant.finished_at):
        text = "If you have lost your completion code, the researcher can look it up by your ID."
        return notice(title, heading, text)
    return _remember(request, redirect(participant), TOKEN, participant.token)


def _remember(request: HttpRequest, response: HttpResponse, name: str, value: str) -> HttpResponse:
    response.set_cookie(
        name, value, COOKIE_SECONDS, path=request.path, httponly=True, samesite="Lax"
    )
    return response
