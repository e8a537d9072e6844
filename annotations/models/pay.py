"""Paid work, and what is owed for it. None of this decides whose answers count."""

from decimal import Decimal
from typing import Any, NoReturn

from django.db import models

from annotations.models.accounts import User
from annotations.models.channels import CENT, NOTHING, Channel, money
from annotations.models.participants import Participant

# For rejecting. Wrong answers are none: a scale needs its weaker respondents too.
GROUNDS = {
    "checks": "Failed the attention checks",
    "speed": "Too fast to have read the items",
    "effort": "No effort at the task",
    "rules": "Broke the study's stated rules",
}


def total(rows: models.QuerySet[Any], column: str = "amount") -> Decimal:
    """SQLite adds in floating point, but errs by far less than a cent."""
    return Decimal(rows.aggregate(sum=models.Sum(column))["sum"] or NOTHING).quantize(CENT)


class Assignment(models.Model):
    """One person's turn at a paid study. It outlives their answers, if those are erased."""

    class Status(models.TextChoices):
        ACCEPTED = "accepted", "In progress"
        SUBMITTED = "submitted", "Awaiting review"
        APPROVED = "approved"
        REJECTED = "rejected"
        RETURNED = "returned"
        EXPIRED = "expired"
        SCREENED_OUT = "screened_out", "Screened out"

    OPEN = (Status.ACCEPTED, Status.SUBMITTED)

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="assignments")
    participant = models.OneToOneField(Participant, models.SET_NULL, null=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.ACCEPTED, db_index=True)
    reward = money("reward")  # as promised when it was accepted
    feedback = models.TextField(blank=True)  # from the researcher, for the annotator
    created_at = models.DateTimeField(auto_now_add=True)

    # On the board.
    worker = models.ForeignKey(User, models.PROTECT, null=True, related_name="assignments")
    screen_out_reward = money("screen-out reward", default=NOTHING)
    approve_after_days = models.PositiveSmallIntegerField(default=0)
    approve_at = models.DateTimeField(null=True)

    # On Prolific.
    remote_id = models.CharField(max_length=64, blank=True)
    remote_participant = models.CharField(max_length=64, blank=True)
    remote_status = models.CharField(max_length=40, blank=True)  # blank while it is not listed
    remote_code = models.TextField(blank=True)
    has_arrived = models.BooleanField(default=False)
    requested = models.CharField(max_length=20, blank=True)  # a decision still to be sent
    problem = models.TextField(blank=True)  # why the last one came to nothing

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["channel", "worker"], name="one_assignment_per_worker"),
            models.UniqueConstraint(
                fields=["channel", "remote_id"],
                condition=~models.Q(remote_id=""),
                name="one_assignment_per_submission",
            ),
        ]

    def __str__(self) -> str:
        return str(self.worker or self.remote_participant or self.remote_id)


PROLIFIC_STATUSES = {
    **dict.fromkeys(["RESERVED", "ACTIVE"], Assignment.Status.ACCEPTED),
    **dict.fromkeys(["APPROVED", "PARTIALLY APPROVED"], Assignment.Status.APPROVED),
    "AWAITING REVIEW": Assignment.Status.SUBMITTED,
    "REJECTED": Assignment.Status.REJECTED,
    "RETURNED": Assignment.Status.RETURNED,
    "TIMED-OUT": Assignment.Status.EXPIRED,
    "SCREENED OUT": Assignment.Status.SCREENED_OUT,
}


def _unchangeable(*_: Any, **__: Any) -> NoReturn:
    raise TypeError("The ledger is append-only.")


class LedgerQuerySet(models.QuerySet["LedgerEntry"]):
    update = delete = bulk_update = _unchangeable


class LedgerEntry(models.Model):
    """Money that someone has earned."""

    class Kind(models.TextChoices):
        REWARD = "reward"
        SCREEN_OUT = "screen_out", "Screening"
        BONUS = "bonus"

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="entries")
    kind = models.CharField(max_length=20, choices=Kind)
    amount = money("amount", CENT)
    note = models.TextField(blank=True)
    reference = models.CharField(max_length=100, blank=True)  # so that a bonus sent twice is one
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = LedgerQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "ledger entries"
        constraints = [
            models.UniqueConstraint(fields=["assignment", "kind", "reference"], name="paid_once"),
            models.CheckConstraint(condition=models.Q(amount__gt=0), name="amount_is_positive"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} of {self.amount}"

    def save(self, **options: Any) -> None:
        super().save(force_insert=True, using=options.get("using"))

    delete = _unchangeable


def ledger(channel: Channel) -> models.QuerySet[LedgerEntry]:
    return LedgerEntry.objects.filter(assignment__channel=channel)


class Payout(models.Model):
    """A stretch of a channel's ledger, put into one file. Stretches never overlap."""

    channel = models.ForeignKey(Channel, models.PROTECT, related_name="payouts")
    after = models.BigIntegerField()  # ids of entries
    through = models.BigIntegerField()
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    lines = models.JSONField()  # account, way to pay and amount, as they were when it was made
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["channel", "after"], name="paid_out_once")]

    def __str__(self) -> str:
        return f"Payout {self.pk}"


def paid_out_through(channel: Channel) -> int:
    return channel.payouts.values_list("through", flat=True).last() or 0
