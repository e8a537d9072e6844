"""The annotator's page. The token in its address is the only credential.

So it works without cookies, and needs no CSRF token: a forger would have to know the address.
An item is named by its position in this person's order, never by its id. The reply to an answer
is the next item, with or without JavaScript.
"""

import re
from itertools import zip_longest
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict

from annotations.actions import Refused, annotating, leaving, writing
from annotations.actions.annotating import Seat
from annotations.actions.recruiting import way_out
from annotations.models import Participant
from annotations.views.rendering import annotator_page, notice, page

State = Participant.State

MANY_LABELS = 12  # more get a search box

# None says which rule or which answers were the cause, or people would pass that on.
ENDINGS = {
    State.INELIGIBLE: ("Thank you for your interest", "This study is looking for other people."),
    State.SCREENED_OUT: ("Thank you for trying", "This study is not a match, so it ends here."),
    State.DROPPED: (
        "Your place has gone",
        "While you were away, your place was given up. If one comes free, "
        "reloading this page lets you carry on.",
    ),
    State.RETURNED: ("This is no longer yours", "It was returned, or left too long."),
    State.WITHDRAWN: (
        "You have withdrawn",
        "Your answers no longer count, and the researcher has been asked to erase them.",
    ),
}
CLOSED = ("This study has closed", "It takes no more answers. Those that you gave are saved.")
GONE = ("There is nothing here", "This address is incomplete, or its answers have been erased.")
REPORTED = "Thank you. The researcher will see your report."
ANSWERED = "You had answered that item already, and your first answer stands."


@annotator_page
def annotate(request: HttpRequest, token: str) -> HttpResponse:
    seat, data = annotating.find_seat(token), request.POST
    if seat and ("withdraw" in data or "stay" in data):
        (leaving.withdraw if "withdraw" in data else leaving.undo_withdrawal)(seat.participant())
        seat = annotating.find_seat(token)
    if seat and seat.state in leaving.MAY_RETURN and seat.is_running:
        leaving.come_back(seat.participant())
        last_seen, seat = seat.seen_at, annotating.find_seat(token)
        if seat:
            seat.seen_at = last_seen  # an answer that comes with this request took that long
    if seat is None:
        return notice("Scalewright", *GONE, status=404)
    if "label" not in data:
        annotating.look(seat)
    try:
        return _act(seat, token, data)
    except Refused as refusal:
        return _show(seat, {"error": str(refusal), "typed": data.get("writing", "")})


def _act(seat: Seat, token: str, data: QueryDict) -> HttpResponse:
    if "writing" in data and seat.is_working and data.get("tries", "") in list("0123456789"):
        writing.write(seat.participant(), data.get("writing", ""), int(data.get("tries", "")))
        return _show(annotating.find_seat(token) or seat, {})
    if "label" not in data and "report" not in data:
        return _show(seat, {})
    if not re.fullmatch(r"[0-9]{1,8}", text := data.get("position", "")):
        raise Refused("Choose one of the answers.")
    position = int(text)
    if "report" in data:
        annotating.report(seat, position, data.get("report", ""))
        return _show(seat, {"remark": REPORTED})
    sent, signs = data.getlist("label"), {name: name in data for name in ("copied", "left_tab")}
    if not annotating.answer(seat, position, *sent, **signs):
        seat = annotating.find_seat(token) or seat
        if position < seat.position and not annotating.was_given(seat, position, *sent):
            return _show(seat, {"remark": ANSWERED})
    return _show(seat, {"feedback": annotating.feedback(seat, position)})


def _show(seat: Seat, context: dict[str, Any]) -> HttpResponse:
    context |= {"seat": seat, "title": seat.title, "is_preview": seat.is_preview}
    # On every page, since items follow without another page load.
    context["has_controls"] = bool(seat.item_kind.form) or len(seat.labels) > MANY_LABELS
    if feedback := context.get("feedback"):
        return page("feedback", context | _item(seat, feedback.position))
    status = 400 if "error" in context else 200
    if seat.can_answer:
        return page(seat.item_kind.layout, context | _item(seat, seat.position), status)
    participant = seat.participant()
    if seat.is_working:
        context |= {"heading": "First, a few sentences", "person": participant}
        return page(
            "writing", context | {"language": participant.study.get_language_display()}, status
        )
    context["way_out"] = way_out(participant)
    if seat.state == State.FINISHED:
        return page("finished", context | {"code": participant.code})
    is_cut_off = not seat.is_running and seat.state in (State.WORKING, State.DROPPED)
    heading, text = CLOSED if is_cut_off else ENDINGS[State(seat.state)]
    return notice(heading=heading, text=text, **context)


def _item(seat: Seat, position: int) -> dict[str, Any]:
    parts = (
        ("Practice", 0, seat.practice_end),
        ("Qualifying item", seat.practice_end, seat.screening_end),
        ("Item", seat.screening_end, len(seat.order)),
    )
    part, start, end = next(part for part in parts if position < part[2])
    kind, content = seat.item_kind, seat.content(position)
    choices = kind.choices(content, seat.labels)
    is_many = not kind.form and not kind.has_own_labels and len(choices) > MANY_LABELS
    # Pressing 1 must not give the label 0, so labels of one character are their own keys.
    are_keys = all(len(value) == 1 and value.isascii() for value in choices)
    keys = "" if is_many else "".join(choices).lower() if are_keys else "1234567890"
    return {
        "heading": f"{part} {position - start + 1} of {end - start}",
        "position": position,
        "done": position - start,
        "total": end - start,
        "kind": kind,
        "content": content,
        "choices": list(zip_longest(choices, choices.values(), keys[: len(choices)])),
        "is_many": is_many,
        "shows_keys": not are_keys,
        "is_long": any(len(text) > 24 for text in choices.values()),
    }
