"""Recruiting on Prolific, as pages see it. They record wishes, for `prolific_sync`."""

import re
from collections.abc import Mapping
from decimal import Decimal
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from annotations.actions import Refused, jobs, new_code
from annotations.actions.entering import Arrival, NoEntry, sound_id
from annotations.actions.recruiting.base import Outcome, Recruiter, WayOut
from annotations.actions.recruiting.prolific_api import Client, ProlificError, TryLater, seal
from annotations.models import (
    Assignment,
    Channel,
    Job,
    Participant,
    Prolific,
    ProlificAccount,
    User,
)
from annotations.models.channels import CENT

State, Status = Channel.State, Assignment.Status

COMPLETE = "https://app.prolific.com/submissions/complete?cc="
LEAST_HOURLY = {"GBP": Decimal(6), "USD": Decimal(8)}
HIGHEST_FEE = Decimal("0.428")
MAY_ENTER = ("RESERVED", "ACTIVE")
NOT_KNOWN = (
    "Prolific does not know this visit. Open the study from Prolific, not from a copied link."
)


@sensitive_variables()
def save_token(token: str, *, actor: User) -> None:
    """Keep a token that Prolific accepts. A blank one removes it."""
    if not actor.is_researcher:
        raise PermissionDenied
    if (token := token.strip()) and not re.fullmatch(r"[!-~]{8,500}", token):
        raise Refused("That is not a Prolific token: it has no spaces, and 8 characters or more.")
    sealed = token and seal(token)
    if sealed:
        Client(ProlificAccount(user=actor, sealed_token=sealed), hurried=True).get("users/me/")
    elif (
        running := Prolific.objects.filter(account__user=actor).exclude(state=State.STOPPED).first()
    ):
        raise Refused(f"Stop {running}, of “{running.study}”, first. That takes the token.")
    ProlificAccount.objects.update_or_create(user=actor, defaults={"sealed_token": sealed})


def expected_cost(channel: Prolific) -> Decimal:
    """Prolific's own figure or, failing that, one at its highest fee and without tax."""
    places = channel.cost or channel.reward * channel.places * (1 + HIGHEST_FEE)
    screening = channel.screen_out_reward * channel.screen_out_slots * (1 + HIGHEST_FEE)
    return (places + screening).quantize(CENT)


def sync_soon(channel: Prolific) -> None:
    Prolific.objects.filter(pk=channel.pk).update(due_at=timezone.now())
    queue_if_due(channel.pk)


@transaction.atomic
def queue_if_due(channel_id: int) -> None:
    """A channel has one job at a time, so its calls to Prolific never overlap."""
    channel = Prolific.objects.select_for_update().get(pk=channel_id)
    if (
        channel.due_at
        and channel.due_at <= timezone.now()
        and not (channel.job and channel.job.is_pending)
    ):
        Job.objects.filter(pk=channel.job_id or 0).delete()
        Prolific.objects.filter(pk=channel_id).update(job=jobs.enqueue("annotations.tasks.sync"))


def queue_those_due() -> None:
    due = Prolific.objects.filter(due_at__lte=timezone.now()).exclude(job__state__in=Job.PENDING)
    for pk in due.values_list("pk", flat=True):
        queue_if_due(pk)


def _is_local(address: str) -> bool:
    return urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


class ProlificRecruiter(Recruiter[Prolific]):
    def prepare(self, actor: User) -> None:
        channel = self.channel
        if channel.pk:
            raise Refused("A Prolific study cannot be changed here. Stop it, and make another.")
        if (account := ProlificAccount.of(actor)) is None:
            raise Refused("Enter your Prolific token first.")
        if (least := LEAST_HOURLY.get(channel.currency)) is None:
            raise Refused("currency: A Prolific account is in GBP or USD.")
        if channel.reward * 60 < least * channel.minutes:
            raise Refused(f"reward: Prolific requires at least {channel.in_words(least)} an hour.")
        if _is_local(channel.site_address) and not _is_local(settings.PROLIFIC_API):
            raise Refused("site_address: Participants cannot reach this computer's own address.")
        channel.account, channel.due_at = account, timezone.now()
        channel.screen_out_slots = channel.places if channel.screen_out_reward else 0
        channel.codes = {outcome.value: new_code() for outcome in Outcome}

    def move(self, state: Channel.State, confirmed: Decimal | None, actor: User) -> None:
        channel = self.channel
        is_unpublished = channel.state == State.DRAFT
        if state == State.LIVE and actor != channel.account.user:
            raise Refused(f"This spends from {channel.account}, so only they can do it.")
        if state == State.LIVE and is_unpublished:
            if not channel.synced_at:
                raise Refused("Prolific has no draft of this yet.")
            if confirmed != (cost := expected_cost(channel)):
                raise Refused(f"To publish, confirm the cost of {channel.in_words(cost)}.")
        start = "PUBLISH" if is_unpublished else "START"
        action = {State.LIVE: start, State.PAUSED: "PAUSE", State.STOPPED: "STOP"}[state]
        if channel.is_ended and action != "STOP":
            raise Refused("This is being stopped.")
        Prolific.objects.filter(pk=channel.pk).update(
            requested=action, confirmed=confirmed, is_ended=action == "STOP", refusal=""
        )
        sync_soon(channel)

    def recognise(self, query: Mapping[str, object], user: User | None) -> Arrival:
        """Anyone can type these parameters, so Prolific has to know them too."""
        who, session = (sound_id(query.get(name)) for name in ("PROLIFIC_PID", "SESSION_ID"))
        if not (who and re.fullmatch(r"[\w-]{1,64}", session) and self.channel.remote_id):
            raise NoEntry(NOT_KNOWN)
        known = self.channel.assignments.filter(remote_id=session, remote_participant=who)
        if not known.exclude(participant=None).exists():
            self._verify(who, session)
        return Arrival(
            external_id=who,
            channel=self.channel,
            reference=session,
            is_verified=True,
            is_vetted=True,
        )

    def _verify(self, who: str, session: str) -> None:
        try:
            found = Client(self.channel.account, hurried=True).get(f"submissions/{session}/")
        except ProlificError as error:
            if isinstance(error, TryLater) or error.status not in (400, 403, 404):
                raise NoEntry(
                    "Prolific could not confirm your place. Reload in a moment."
                ) from None
            raise NoEntry(NOT_KNOWN) from None
        if (found.get("participant"), found.get("study_id")) != (who, self.channel.remote_id):
            raise NoEntry(NOT_KNOWN)
        if found.get("status") not in MAY_ENTER:
            raise NoEntry("Your place on Prolific is no longer active.")
        if self.channel.state != State.LIVE:  # it may be recruiting after all
            sync_soon(self.channel)

    def require_entry(self, arrival: Arrival) -> None:
        """Prolific has given them a place, which holds though its study has since been paused."""

    def admitted(self, participant: Participant, arrival: Arrival) -> None:
        arrived = {"participant": participant, "has_arrived": True}
        new = {"remote_participant": arrival.external_id, "reward": self.channel.reward}
        self.channel.assignments.update_or_create(
            remote_id=arrival.reference,
            defaults=arrived,
            create_defaults=arrived | new | {"remote_status": "ACTIVE"},
        )

    def way_out(self, outcome: Outcome, external_id: str) -> WayOut:
        code = self.channel.codes[outcome]
        text = "" if outcome.is_final else "If you cannot carry on, Prolific will free your place."
        return WayOut(text, code, COMPLETE + code, "Return to Prolific", outcome.is_final)

    def decide(self, assignment: Assignment, decision: str, reason: str, actor: User) -> bool:
        if decision not in ("approve", "return"):
            raise Refused("From here, work on Prolific is approved, or its return is requested.")
        if decision == "approve":
            is_repeat = assignment.requested == decision or assignment.status == Status.APPROVED
        else:
            is_repeat = assignment.feedback == reason and not assignment.problem
        if is_repeat:
            return False
        has_finished = assignment.participant and assignment.participant.finished_at
        if decision == "approve" and assignment.status == Status.ACCEPTED and not has_finished:
            raise Refused(f"Cannot approve the work of {assignment}: it is still in progress.")
        if assignment.status not in Assignment.OPEN:
            raise Refused(f"Prolific has the work of {assignment} as {assignment.remote_status}.")
        feedback = reason if decision == "return" else ""  # an approval carries no message
        row = Assignment.objects.filter(pk=assignment.pk)
        row.update(requested=decision, feedback=feedback, problem="")
        sync_soon(self.channel)
        return True
