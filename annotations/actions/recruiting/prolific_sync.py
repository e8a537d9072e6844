"""The job that carries a channel's wishes to Prolific, and brings back how things stand there.

It can be cut off anywhere and run again: every step first reads what has already happened.
"""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotations.actions import jobs, lock, places
from annotations.actions.recruiting import prolific_study
from annotations.actions.recruiting.prolific_api import Client, ProlificError, TryLater, Uncertain
from annotations.models import Assignment, Channel, Participant, Prolific, Study
from annotations.models.pay import PROLIFIC_STATUSES

State, Status = Channel.State, Assignment.Status

OFTEN, SELDOM = timedelta(minutes=1), timedelta(minutes=15)
# A request that got no reply may still be under way there, and its draft not yet listed.
GIVE_UP_ON_A_DRAFT = timedelta(minutes=15)

STATES = {
    **dict.fromkeys(["PUBLISHING", "SCHEDULED", "ACTIVE"], State.LIVE),
    **dict.fromkeys(["AWAITING REVIEW", "COMPLETED"], State.STOPPED),
    "PAUSED": State.PAUSED,
}
STARTS_FROM = {
    "PUBLISH": ["UNPUBLISHED"],
    "PAUSE": ["ACTIVE"],
    "START": ["PAUSED"],
    "STOP": ["ACTIVE", "PAUSED"],
}


def carry_out(job_id: int, run: jobs.Run) -> None:
    if channel := Prolific.objects.filter(job=job_id).first():
        _Sync(channel, run).run()


class _Sync:
    def __init__(self, channel: Prolific, run: jobs.Run) -> None:
        self.channel, self.client, self.say = channel, Client(channel.account), run.report
        self.row = Prolific.objects.filter(pk=channel.pk)

    def _set(self, **fields: Any) -> None:
        self.row.update(**fields)
        self.channel.refresh_from_db()

    def run(self) -> None:
        # Set first, so that a wish which arrives meanwhile brings the next run forward again.
        self._set(due_at=(planned := timezone.now() + OFTEN))
        channel = self.channel
        try:
            if channel.remote_id or self._create():
                self._steer()
                self._read_submissions()
                self._send_decisions()
        except ProlificError as error:
            self._set(problem=str(error))
            return
        self._set(problem="", synced_at=timezone.now())
        waiting = channel.assignments.filter(status__in=Assignment.OPEN)
        is_busy = channel.state == State.LIVE or channel.requested
        if not (is_busy or waiting.filter(Q(status=Status.ACCEPTED) | ~Q(requested="")).exists()):
            is_over = channel.state == State.STOPPED and not waiting.exists()
            self.row.filter(due_at=planned).update(due_at=None if is_over else planned + SELDOM)

    def _create(self) -> bool:
        """Find or make the draft. Returns False if it is no longer wanted."""
        channel, now = self.channel, timezone.now()
        if channel.requested == "STOP" or channel.state == State.STOPPED:
            self._set(state=State.STOPPED, requested="")
            return False
        self.say("Creating the draft")
        name = prolific_study.internal_name(channel)
        ours = (s for s in self.client.listed("studies/") if s.get("internal_name") == name)
        if (found := next(ours, None) if channel.create_sent_at else None) is None:
            draft = prolific_study.draft(channel, self.client)
            unsent = Q(create_sent_at=None) | Q(create_sent_at__lt=now - GIVE_UP_ON_A_DRAFT)
            if not self.row.filter(unsent).update(create_sent_at=now):
                raise Uncertain("Prolific has not confirmed the draft. It is being looked for.")
            try:
                found = self.client.post("studies/", **draft)
            except ProlificError as error:
                if not isinstance(error, Uncertain):
                    self.row.update(create_sent_at=channel.create_sent_at)
                raise
        self._set(remote_id=found["id"])
        return True

    def _steer(self) -> None:
        channel, path = self.channel, f"studies/{self.channel.remote_id}/"
        self.say("Reading the study")
        self._take(self.client.get(path))
        wish = channel.requested
        # Nobody who is sent to a study that lets nobody in can earn their reward.
        forced = {Study.State.PAUSED.value: "PAUSE", Study.State.CLOSED.value: "STOP"}
        action = "STOP" if wish == "STOP" else forced.get(channel.study.state, wish)
        if action in ("PAUSE", "STOP") and channel.remote_status in ("PUBLISHING", "SCHEDULED"):
            return  # it cannot be, yet
        if channel.remote_status in STARTS_FROM.get(action, ()) and channel.state != State.STOPPED:
            self.say(f"Asking Prolific to {action.lower()}")
            try:
                self.client.post(f"{path}transition/", action=action)
            except TryLater:
                raise
            except ProlificError as error:
                self._set(refusal=f"Could not {action.lower()}. {error}")
            self._take(self.client.get(path))
        elif action == "STOP":
            self._set(state=State.STOPPED)
        self.row.filter(requested=wish).update(requested="")

    def _take(self, remote: dict[str, Any]) -> None:
        """Adopt what Prolific has, since the study can be changed there too."""
        channel, status = self.channel, remote["status"]
        terms = {
            "reward": Decimal(remote["reward"]) / 100,
            "places": remote["total_available_places"],
        }
        has_changed = any(getattr(channel, name) != value for name, value in terms.items())
        if has_changed or not channel.remote_status:
            self._set(**terms, cost=self._cost(remote))
        if has_changed and channel.requested == "PUBLISH" and status == "UNPUBLISHED":
            self._set(
                requested="", refusal="The draft was changed on Prolific. Confirm its new cost."
            )
        self._set(remote_status=status, state=STATES.get(status, channel.state))

    def _cost(self, remote: dict[str, Any]) -> Decimal | None:
        terms = {name: remote[name] for name in ("reward", "total_available_places")}
        try:
            return (
                Decimal(round(self.client.post("study-cost-calculator/", **terms)["total_cost"]))
                / 100
            )
        except ProlificError:
            return None  # the page then gives an estimate, and calls it one

    def _read_submissions(self) -> None:
        channel, began = self.channel, timezone.now()
        if channel.remote_status == "UNPUBLISHED":
            return
        self.say("Reading the submissions")
        listed = self.client.listed("submissions/", study=channel.remote_id, ordering="started_at")
        remote = {each["id"]: each for each in listed}
        with transaction.atomic():
            lock(channel.study_id)
            known = {a.remote_id: a for a in channel.assignments.all()}
            for remote_id, each in remote.items():
                assignment = known.get(remote_id) or channel.assignments.create(
                    remote_id=remote_id,
                    remote_participant=each["participant_id"],
                    reward=channel.reward,
                )
                _record(assignment, each["status"], each.get("study_code") or "")
            gone = [
                a.pk for a in known.values() if a.remote_id not in remote and a.created_at < began
            ]
            channel.assignments.filter(pk__in=gone).update(remote_status="")

    def _send_decisions(self) -> None:
        """One at a time, since payments that overlap draw 429s."""
        for assignment in self.channel.assignments.exclude(requested="").order_by("pk"):
            self.say(f"Sending the decision on {assignment}")
            row = Assignment.objects.filter(pk=assignment.pk, requested=assignment.requested)
            send = self._approve if assignment.requested == "approve" else self._request_return
            if not row.exists():  # the researcher has thought again
                continue
            try:
                if send(assignment):
                    row.update(requested="")
            except ProlificError as error:
                # Approving twice is harmless, but a second request would be a second message.
                is_spent = isinstance(error, Uncertain) and assignment.requested == "return"
                if isinstance(error, TryLater) and not is_spent:
                    raise
                what = (
                    "Not approved."
                    if assignment.requested == "approve"
                    else "The request may not have been sent."
                )
                row.update(requested="", problem=f"{what} {error}")

    def _approve(self, assignment: Assignment) -> bool:
        """Returns False if they have yet to submit. Only Prolific's word makes work approved."""
        path = f"submissions/{assignment.remote_id}/"
        if assignment.status == Status.ACCEPTED:
            return False
        if assignment.status == Status.SUBMITTED:
            self.client.post(f"{path}transition/", action="APPROVE")
            status = self.client.get(path)["status"]
            with transaction.atomic():
                lock(self.channel.study_id)
                _record(assignment, status, assignment.remote_code)
        if assignment.status not in (Status.APPROVED, Status.SUBMITTED):
            raise ProlificError(f"Prolific has it as {assignment.remote_status}.")
        return bool(assignment.status == Status.APPROVED)

    def _request_return(self, assignment: Assignment) -> bool:
        path = f"submissions/{assignment.remote_id}/request-return/"
        self.client.post(path, request_return_reasons=[assignment.feedback])
        return True


def _record(assignment: Assignment, remote_status: str, code: str) -> None:
    code = code.replace("\0", "")[:200]  # people type it
    if (assignment.remote_status, assignment.remote_code) == (remote_status, code):
        return
    assignment.remote_status, assignment.remote_code = remote_status, code
    assignment.status = PROLIFIC_STATUSES.get(remote_status, Status(assignment.status))
    assignment.save(update_fields=["remote_status", "remote_code", "status"])
    if assignment.status in (Status.RETURNED, Status.REJECTED):
        places.give_up(assignment.participant_id)
    elif assignment.status == Status.EXPIRED:  # they may yet finish, and be paid by hand
        slow = Participant.objects.filter(assignment=assignment, state=Participant.State.WORKING)
        slow.update(state=Participant.State.DROPPED, **places.RELEASED)
