"""The job that carries a channel's wishes to Prolific, and brings back how things stand there.

It can be cut off anywhere and run again: every step first reads what has already happened.
"""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Q
from django.utils import timezone

from annotations.actions import jobs
from annotations.actions.recruiting import prolific_study, prolific_work
from annotations.actions.recruiting.prolific import expected_cost
from annotations.actions.recruiting.prolific_api import Client, ProlificError, TryLater, Uncertain
from annotations.dealing import Deck
from annotations.models import Assignment, Channel, Participant, Prolific, Study

State = Channel.State

OFTEN, SELDOM = timedelta(minutes=1), timedelta(minutes=30)
# A request that got no reply may still be under way there, and its draft not yet listed.
GIVE_UP_ON_A_DRAFT = timedelta(minutes=15)

STATES = {
    # One that awaits review is full, and recruits again if someone returns their place.
    **dict.fromkeys(["PUBLISHING", "SCHEDULED", "ACTIVE", "AWAITING REVIEW"], State.LIVE),
    "UNPUBLISHED": State.DRAFT,
    "PAUSED": State.PAUSED,
    "COMPLETED": State.STOPPED,
}
STARTS_FROM = {
    "PUBLISH": ["UNPUBLISHED"],
    "PAUSE": ["ACTIVE"],
    "START": ["PAUSED"],
    "STOP": ["ACTIVE", "PAUSED"],
}
NOT_RECRUITING = ("UNPUBLISHED", "AWAITING REVIEW", "COMPLETED")


def carry_out(job_id: int, run: jobs.Run) -> None:
    if channel := Prolific.objects.filter(job=job_id).first():
        _Sync(channel, run).run()


class _Sync:
    def __init__(self, channel: Prolific, run: jobs.Run) -> None:
        self.channel, self.client, self.say = channel, Client(channel.account), run.report
        self.row = Prolific.objects.filter(pk=channel.pk)

    def _set(self, **fields: Any) -> None:
        """This also picks up any wish that has come in since."""
        self.row.update(**fields)
        self.channel.refresh_from_db()

    def run(self) -> None:
        # Set first, so that a wish which arrives meanwhile brings the next run forward again.
        self._set(due_at=(planned := timezone.now() + OFTEN))
        channel = self.channel
        try:
            if exists := (channel.remote_id or self._create()) and self._read_study():
                self._steer()
                if channel.remote_status != "UNPUBLISHED":
                    prolific_work.read_submissions(channel, self.client, self.say)
                    prolific_work.send_decisions(channel, self.client, self.say)
        except ProlificError as error:
            self._set(problem=str(error))
            return
        self._set(problem="", synced_at=timezone.now())
        pause = self._pause() if exists else None
        self.row.filter(due_at=planned).update(due_at=pause and timezone.now() + pause)

    def _pause(self) -> timedelta | None:
        """Until the next run. While the study here is open, Prolific's can always be reopened."""
        channel, status = self.channel, Assignment.Status
        listed = channel.assignments.exclude(remote_status="")
        under_way = listed.filter(Q(status=status.ACCEPTED) | ~Q(requested=""))
        if channel.state == State.LIVE or channel.requested or under_way.exists():
            return OFTEN
        is_over = channel.study.state == Study.State.CLOSED
        return None if is_over and not listed.filter(status=status.SUBMITTED).exists() else SELDOM

    def _end(self, **more: str) -> None:
        self._set(state=State.STOPPED, is_ended=True, requested="", **more)

    def _create(self) -> bool:
        """Find or make the draft. Returns False if there is to be none."""
        channel = self.channel
        if channel.is_ended:
            self._end()
            return False
        self.say("Creating the draft")
        name = prolific_study.internal_name(channel)
        ours = (s for s in self.client.listed("studies/") if s.get("internal_name") == name)
        try:
            found = (channel.create_sent_at and next(ours, None)) or self._send_draft()
        except ProlificError as error:
            if error.status != 400:
                raise
            self._end(refusal=f"No draft could be made, so set this up afresh. {error}")
            return False
        self._set(remote_id=found["id"])
        return True

    def _send_draft(self) -> Any:
        draft, now = prolific_study.draft(self.channel, self.client), timezone.now()
        unsent = Q(create_sent_at=None) | Q(create_sent_at__lt=now - GIVE_UP_ON_A_DRAFT)
        if not self.row.filter(unsent).update(create_sent_at=now):
            raise Uncertain("Prolific has not confirmed the draft. It is being looked for.")
        try:
            return self.client.post("studies/", **draft)
        except ProlificError as error:
            if not isinstance(error, Uncertain):
                self.row.update(create_sent_at=self.channel.create_sent_at)
            raise

    def _read_study(self) -> bool:
        """Adopt what Prolific has, since it can be changed there too. False if it is deleted."""
        channel = self.channel
        self.say("Reading the study")
        try:
            remote = self.client.get(f"studies/{channel.remote_id}/")
        except ProlificError as error:
            if error.status != 404 or channel.remote_status != "UNPUBLISHED":
                raise
            self._end(refusal="The draft has been deleted on Prolific.")
            return False
        status, terms = remote["status"], prolific_study.terms_of(remote)
        has_changed = any(getattr(channel, name) != value for name, value in terms.items())
        cost = self._cost(remote) if has_changed or not channel.cost else channel.cost
        state = STATES.get(status, channel.state)
        if channel.is_ended and status in NOT_RECRUITING:
            state = State.STOPPED
        self._set(**terms, cost=cost, remote_status=status, state=state)
        return True

    def _cost(self, remote: dict[str, Any]) -> Decimal | None:
        """Without it the page gives an estimate, and calls it one."""
        terms = {name: remote[name] for name in ("reward", "total_available_places")}
        try:
            cents = self.client.post("study-cost-calculator/", **terms).get("total_cost")
        except ProlificError:
            return None
        return Decimal(round(cents)) / 100 if cents else None

    def _steer(self) -> None:
        channel = self.channel
        wish, (action, remark) = channel.requested, self._next_action()
        if channel.remote_status in STARTS_FROM.get(action, ()):
            self.say(f"Asking Prolific to {action.lower()}")
            try:
                self.client.post(f"studies/{channel.remote_id}/transition/", action=action)
            except TryLater:
                raise
            except ProlificError as error:
                remark = f"Could not {action.lower()}. {error}"
            self._set(refusal=remark)
            self._read_study()
        elif action in ("PAUSE", "STOP") and channel.remote_status not in (
            *NOT_RECRUITING,
            "PAUSED",
        ):
            raise ProlificError(
                f"Cannot {action.lower()} yet: Prolific has it as {channel.remote_status}."
            )
        elif wish and remark:
            self._set(refusal=remark)
        self.row.filter(requested=wish).update(requested="")

    def _next_action(self) -> tuple[str, str]:
        """The transition to make, and anything that the researcher should know about it."""
        channel, study = self.channel, self.channel.study
        if channel.is_ended or study.state == Study.State.CLOSED:
            return "STOP", ""
        # Nobody who is sent to a study that lets nobody in can earn their reward.
        if study.state == Study.State.PAUSED:
            return "PAUSE", ""
        done = study.participants.filter(holds_place=True, state=Participant.State.FINISHED)
        if study.answers_per_item and done.count() >= (Deck(study).places or 0):
            return "PAUSE", "The study's quota is met, so Prolific is to send nobody more."
        if channel.requested == "PUBLISH" and expected_cost(channel) > (channel.confirmed or 0):
            return "", "The cost is now higher than you confirmed. Confirm its new cost."
        return channel.requested, ""
