"""The ways by which annotators reach a study: the task board, Prolific, and plain links."""

from decimal import Decimal
from typing import Any, ClassVar

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator, RegexValidator, URLValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotations.models.accounts import User
from annotations.models.jobs import Job
from annotations.models.studies import Study, between, new_token

CENT, NOTHING = Decimal("0.01"), Decimal("0.00")
_ON_THE_WEB = URLValidator(["http", "https"])


def money(
    name: str, least: Decimal = NOTHING, **more: Any
) -> models.DecimalField[Decimal, Decimal]:
    validators = [MinValueValidator(least)]
    return models.DecimalField(name, max_digits=9, decimal_places=2, validators=validators, **more)


class Channel(models.Model):
    """One way into one study. Its address says by which way someone came."""

    class Kind(models.TextChoices):
        BOARD = "board", "Task board"
        PROLIFIC = "prolific", "Prolific"
        LINK = "link", "Link"

    class State(models.TextChoices):
        DRAFT = "draft"
        LIVE = "live"
        PAUSED = "paused"
        STOPPED = "stopped"

    # What a researcher sets, for the pages and the API alike, and what of that stays as it was set.
    SETTINGS: ClassVar[tuple[str, ...]] = ()
    FIXED: ClassVar[tuple[str, ...]] = ()

    study = models.ForeignKey(Study, models.CASCADE, related_name="channels")
    kind = models.CharField(max_length=20, choices=Kind)
    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    token = models.CharField(max_length=40, unique=True, default=new_token)
    created_at = models.DateTimeField(auto_now_add=True)

    reward = money("reward", default=NOTHING, help_text="For finishing the study once.")
    currency = models.CharField(
        max_length=3,
        default="USD",
        validators=[RegexValidator(r"^[A-Z]{3}\Z", "Use three capitals, such as USD or GBP.")],
    )
    minutes = models.PositiveSmallIntegerField(
        "estimated minutes", default=10, validators=between(1, 1440)
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("channel", args=[self.study_id, self.pk])

    def get_entry_url(self) -> str:
        return reverse("enter", args=[self.token])

    @property
    def specific(self) -> Channel:
        """This row as its own kind, with that kind's fields."""
        return getattr(self, self.kind) if type(self) is Channel else self

    @property
    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.SETTINGS}

    def in_words(self, amount: Decimal) -> str:
        return f"{amount:,.2f} {self.currency}"


class Paid(Channel):
    """A channel that knows its annotators' records, and by which they are paid."""

    min_approval_rate = models.PositiveSmallIntegerField(
        "lowest approval rate, in percent", default=97, validators=between(0, 100)
    )
    min_approved = models.PositiveIntegerField(
        "fewest approved assignments",
        default=10,
        validators=between(0, 100_000),
        help_text="A rate means little until someone has a record.",
    )
    screen_out_reward = money(
        "pay for being screened out", default=NOTHING, help_text="For the time that screening took."
    )

    class Meta:
        abstract = True

    def clean(self) -> None:
        if isinstance(self.reward, Decimal) and isinstance(self.screen_out_reward, Decimal):
            if not self.reward:
                raise ValidationError({"reward": "Give the reward."})
            if self.screen_out_reward >= self.reward:
                raise ValidationError({"screen_out_reward": "This must be under the reward."})

    @property
    def needed_rate(self) -> int:
        return max(self.min_approval_rate, self.study.min_approval_rate or 0)


_PAID = ("reward", "currency", "minutes", "screen_out_reward", "min_approval_rate", "min_approved")


class Board(Paid):
    SETTINGS = (*_PAID, "admits_newcomers", "budget", "approve_after_days", "expire_after_hours")
    FIXED = ("currency",)

    admits_newcomers = models.BooleanField(
        "admit newcomers",
        default=True,
        help_text="People with fewer approved assignments than that, and at most one rejected.",
    )
    budget = money(
        "budget", CENT, help_text="For rewards and bonuses. Work under way counts against it."
    )
    approve_after_days = models.PositiveSmallIntegerField(
        "days until work is approved automatically", default=3, validators=between(0, 30)
    )
    expire_after_hours = models.PositiveSmallIntegerField(
        "hours without an answer until an assignment expires", default=2, validators=between(1, 720)
    )


class ProlificAccount(models.Model):
    user = models.OneToOneField(User, models.CASCADE, related_name="prolific")
    sealed_token = models.TextField(blank=True)  # encrypted; blank once removed

    def __str__(self) -> str:
        return f"{self.user}'s Prolific account"

    @classmethod
    def of(cls, user: User) -> ProlificAccount | None:
        """None unless it has a token."""
        return cls.objects.filter(user=user).exclude(sealed_token="").first()


class Prolific(Paid):
    """A study on Prolific. Pages record what is wanted, and a job carries it out."""

    SETTINGS = FIXED = ("description", "places", *_PAID, "languages", "site_address")

    account = models.ForeignKey(ProlificAccount, models.PROTECT, related_name="+")
    description = models.TextField(max_length=5000, help_text="What people read on Prolific.")
    places = models.PositiveIntegerField(validators=between(1, 100_000))
    languages = models.CharField(
        "fluent in",
        max_length=200,
        blank=True,
        help_text="Optional: languages by their English names, with commas between.",
    )
    site_address = models.CharField(
        "this site's public address",
        max_length=200,
        validators=[_ON_THE_WEB],
        help_text="Participants' browsers must be able to reach it.",
    )

    codes = models.JSONField(default=dict)  # by outcome
    remote_id = models.CharField(max_length=64, blank=True)
    remote_status = models.CharField(max_length=40, blank=True)
    # By Prolific's own reckoning, with fees and tax.
    cost = models.DecimalField(max_digits=14, decimal_places=2, null=True)
    screen_out_slots = models.PositiveIntegerField(default=0)
    confirmed = models.DecimalField(max_digits=14, decimal_places=2, null=True)  # to publish at
    is_ended = models.BooleanField(default=False)  # if it opens again there, it is stopped again
    create_sent_at = models.DateTimeField(null=True)
    requested = models.CharField(max_length=20, blank=True)  # a transition still to be made
    refusal = models.TextField(blank=True)  # why the last one was not
    problem = models.TextField(blank=True)  # why the last look at Prolific failed
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    due_at = models.DateTimeField(null=True)
    synced_at = models.DateTimeField(null=True)

    @property
    def is_busy(self) -> bool:
        """Whether a job is waiting or running, or is about to be."""
        is_due = self.due_at is not None and self.due_at <= timezone.now()
        return is_due or bool(self.job and self.job.is_pending)

    @property
    def problems(self) -> list[str]:
        return [text for text in (self.refusal, self.problem, self.job and self.job.error) if text]


def _exit_code(outcome: str) -> models.CharField[str, str]:
    return models.CharField(f"code if {outcome}", max_length=100, blank=True)


def _exit_url(outcome: str, help_text: str = "") -> models.CharField[str, str]:
    return models.CharField(
        f"redirect if {outcome}",
        max_length=1000,
        blank=True,
        validators=[_ON_THE_WEB],
        help_text=help_text,
    )


class Link(Channel):
    SETTINGS = (
        *("name", "id_parameter", "completed_code", "completed_url"),
        *("screened_out_code", "screened_out_url", "failed_checks_code", "failed_checks_url"),
        *("reward", "currency", "minutes", "is_personal"),
    )
    FIXED = ("is_personal",)

    name = models.CharField(max_length=100)
    is_personal = models.BooleanField(
        "give each person a link of their own",
        default=False,
        help_text="Nobody else can enter, or guess their way into another's place.",
    )
    id_parameter = models.CharField(
        "parameter that holds the ID",
        max_length=50,
        default="id",
        validators=[RegexValidator(r"^[A-Za-z]\w*\Z", "Use letters, digits and _ only.")],
        help_text="Not for personal links.",
    )
    completed_code = _exit_code("completed")
    completed_url = _exit_url("completed", help_text="In a redirect, {id} stands for their ID.")
    screened_out_code = _exit_code("screened out")
    screened_out_url = _exit_url("screened out")
    failed_checks_code = _exit_code("checks are failed")
    failed_checks_url = _exit_url(
        "checks are failed", help_text="With neither, they leave as if they had passed."
    )

    def __str__(self) -> str:
        return self.name


class Invitation(models.Model):
    """One person's own link."""

    channel = models.ForeignKey(Link, models.CASCADE, related_name="invitations")
    name = models.CharField(max_length=200)  # it becomes their participant ID
    key = models.CharField(max_length=40, unique=True, default=new_token)

    def __str__(self) -> str:
        return self.name


class Block(models.Model):
    """Keeps an account out of every study that a researcher owns on the board."""

    researcher = models.ForeignKey(User, models.CASCADE, related_name="blocks")
    worker = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["researcher", "worker"], name="one_block")]

    def __str__(self) -> str:
        return str(self.worker)


KINDS: dict[str, type[Channel]] = {"board": Board, "prolific": Prolific, "link": Link}
