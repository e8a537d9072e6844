"""What work really pays, where Prolific's records and ours disagree, and the files to pay from."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from statistics import median

from django.utils import timezone

from annotations.analysis.sheets import fetch
from annotations.models import Assignment, Channel, Participant, Payout, Prolific, User
from annotations.models.channels import CENT, NOTHING
from annotations.models.pay import PROLIFIC_STATUSES, paid_out_through
from scalewright.formats.writing import csv_text, json_lines

State, Status = Participant.State, Assignment.Status

ENOUGH_TIMES = 3
TIME_TO_SUBMIT = timedelta(minutes=15)
_UNFINISHED = {
    State.WORKING: "has not finished here",
    State.DROPPED: "has not finished here",
    State.RETURNED: "has not finished here",
    State.WITHDRAWN: "withdrew here",
    State.INELIGIBLE: "was turned away here",
    State.SCREENED_OUT: "was screened out here",
}


@dataclass(frozen=True)
class Pace:
    minutes: float
    hourly: Decimal
    finishers: int  # whose median time this is; 0 if it is still the researcher's estimate


def pace(channel: Channel) -> Pace:
    """From consent to the last answer, breaks and all, as platforms reckon it."""
    finished = fetch(channel.participants.exclude(finished_at=None), "created_at", "finished_at")
    times = [(end - start).total_seconds() / 60 for start, end in finished]
    is_known = len(times) >= ENOUGH_TIMES
    minutes = max(median(times), 1 / 60) if is_known else channel.minutes
    hourly = (channel.reward * 60 / Decimal(minutes)).quantize(CENT)
    return Pace(round(minutes, 1), hourly, len(times) * is_known)


def mismatch(assignment: Assignment, channel: Prolific) -> str:
    """How Prolific's record of a submission differs from what happened here, if it does."""
    there, person, status = assignment.remote_status, assignment.participant, assignment.status
    if not there:
        return "Prolific does not list this submission."
    if there not in PROLIFIC_STATUSES or there == "PARTIALLY APPROVED":
        return f"Prolific has it as {there}. Look at it there."
    is_paid = status in (Status.SUBMITTED, Status.APPROVED, Status.SCREENED_OUT)
    if person is None:
        is_odd = is_paid and not assignment.has_arrived  # otherwise they were erased
        return f"It is {there} on Prolific, and they never started here." * is_odd
    if person.state == State.SCREENED_OUT and status in (Status.SCREENED_OUT, Status.ACCEPTED):
        return ""
    if person.finished_at is None:
        is_owed = person.state == State.SCREENED_OUT and bool(channel.screen_out_reward)
        here = _UNFINISHED[State(person.state)]
        return f"It is {there} on Prolific, but this person {here}." * (is_paid or is_owed)
    if status == Status.ACCEPTED:
        is_late = timezone.now() - person.finished_at > TIME_TO_SUBMIT
        return "They finished here, but have not submitted on Prolific." * is_late
    if status not in (Status.SUBMITTED, Status.APPROVED):
        return (
            f"They finished here, but it is {there} on Prolific, so they have not had the reward."
        )
    codes = channel.codes["completed"], channel.codes["failed_checks"]
    if status == Status.SUBMITTED and assignment.remote_code not in codes:
        return "They finished here, and gave a wrong code or none. That is no reason not to pay."
    return ""


def payout_file(payout: Payout, exact: bool = False) -> Iterator[str]:
    """A line for each person: CSV, or JSON Lines if `exact`. For Prolific, its bulk bonus list."""
    if payout.channel.kind == Channel.Kind.PROLIFIC:
        return (f"{who},{amount}\n" for who, _, amount in payout.lines)
    rows = [[*line, payout.channel.currency] for line in payout.lines]
    return (json_lines if exact else csv_text)(["account", "pay_to", "amount", "currency"], [rows])


@dataclass
class Earnings:
    pending: Decimal = NOTHING  # submitted, and not yet approved
    earned: Decimal = NOTHING
    in_payouts: Decimal = NOTHING  # of that, what researchers have taken into a file to pay from


def earnings(worker: User) -> dict[str, Earnings]:
    """By currency."""
    found: dict[str, Earnings] = defaultdict(Earnings)
    for assignment in worker.assignments.select_related("channel").prefetch_related("entries"):
        own, entries = found[assignment.channel.currency], assignment.entries.all()
        own.pending += assignment.reward * (assignment.status == Status.SUBMITTED)
        through = paid_out_through(assignment.channel) if entries else 0
        own.earned += sum(entry.amount for entry in entries)
        own.in_payouts += sum(entry.amount for entry in entries if entry.pk <= through)
    return dict(found)
