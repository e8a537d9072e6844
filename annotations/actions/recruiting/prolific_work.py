"""Keep assignments in step with Prolific's submissions, and send researchers' decisions."""

from collections.abc import Callable

from django.db import transaction
from django.utils import timezone

from annotations.actions import lock, places
from annotations.actions.recruiting.prolific_api import Client, ProlificError, TryLater, Uncertain
from annotations.models import Assignment, Participant, Prolific
from annotations.models.pay import PROLIFIC_STATUSES

State, Status = Participant.State, Assignment.Status


def read_submissions(channel: Prolific, client: Client, say: Callable[[str], None]) -> None:
    say("Reading the submissions")
    began = timezone.now()
    listed = client.listed("submissions/", study=channel.remote_id, ordering="started_at")
    remote = {each["id"]: each for each in listed}
    with transaction.atomic():
        lock(channel.study_id)
        known = {assignment.remote_id: assignment for assignment in channel.assignments.all()}
        for remote_id, each in remote.items():
            assignment = known.get(remote_id) or channel.assignments.create(
                remote_id=remote_id,
                remote_participant=each.get("participant_id") or "",
                reward=channel.reward,
            )
            _record(assignment, each.get("status") or "UNKNOWN", each.get("study_code") or "")
        gone = [a.pk for a in known.values() if a.remote_id not in remote and a.created_at < began]
        channel.assignments.filter(pk__in=gone).update(remote_status="")


def _record(assignment: Assignment, remote_status: str, code: str) -> None:
    """The study must be locked."""
    code = code.replace("\0", "")[:200]  # people type it
    if (assignment.remote_status, assignment.remote_code) == (remote_status, code):
        return
    assignment.remote_status, assignment.remote_code = remote_status, code
    assignment.status = PROLIFIC_STATUSES.get(remote_status, Status(assignment.status))
    assignment.problem = ""  # it was about how things stood before
    assignment.save(update_fields=["remote_status", "remote_code", "status", "problem"])
    person = Participant.objects.filter(assignment=assignment)
    if assignment.status in (Status.RETURNED, Status.REJECTED):
        places.give_up(assignment.participant_id)
    elif assignment.status == Status.EXPIRED:  # they may yet finish, and be paid by hand
        person.filter(state=State.WORKING).update(state=State.DROPPED, **places.RELEASED)
    elif assignment.status == Status.ACCEPTED:  # a return can be undone there
        person.filter(state=State.RETURNED).update(state=State.DROPPED)


def send_decisions(channel: Prolific, client: Client, say: Callable[[str], None]) -> None:
    """One at a time, since payments that overlap draw 429s."""
    waiting = channel.assignments.exclude(requested="").order_by("pk")
    for pk in waiting.values_list("pk", flat=True):
        if (assignment := waiting.filter(pk=pk).first()) is not None:
            say(f"Sending the decision on {assignment}")
            (_approve if assignment.requested == "approve" else _request_return)(assignment, client)


def _approve(assignment: Assignment, client: Client) -> None:
    """Only Prolific's word makes work approved. Asking twice is harmless."""
    row = Assignment.objects.filter(pk=assignment.pk, requested="approve")
    path = f"submissions/{assignment.remote_id}/"
    try:
        if assignment.status == Status.SUBMITTED:
            client.post(f"{path}transition/", action="APPROVE")
            status = client.get(path)["status"]
            with transaction.atomic():
                lock(assignment.channel.study_id)
                _record(assignment, status, assignment.remote_code)
        if assignment.status == Status.APPROVED:
            row.update(requested="")
        elif assignment.status not in Assignment.OPEN or not assignment.remote_status:
            raise ProlificError(f"Prolific has it as {assignment.remote_status or 'unknown'}.")
    except Uncertain as error:  # it stays asked for, and must not hold up the others
        row.update(problem=f"Not approved yet. {error}")
    except TryLater:
        raise
    except ProlificError as error:
        row.update(requested="", problem=f"Not approved. {error}")


def _request_return(assignment: Assignment, client: Client) -> None:
    """Each request is a message to the person, so it is marked as sent before it is."""
    row, unsure = Assignment.objects.filter(pk=assignment.pk), "The request may not have been sent."
    if not row.filter(requested="return").update(requested="", problem=unsure):
        return
    row = row.filter(requested="")
    try:
        if assignment.status not in Assignment.OPEN:
            raise ProlificError(f"Prolific has it as {assignment.remote_status}.")
        path = f"submissions/{assignment.remote_id}/request-return/"
        client.post(path, request_return_reasons=[assignment.feedback])
    except Uncertain:
        return
    except TryLater:
        row.update(requested="return", problem="")
        raise
    except ProlificError as error:
        row.update(problem=f"No return was requested. {error}")
    else:
        row.update(problem="")
