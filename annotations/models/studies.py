import secrets
from functools import cached_property

from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django_countries import countries as iso_3166

from annotations.models.accounts import User
from scalewright.language import LANGUAGES
from scalewright.tasks.kinds import KINDS, Kind
lazy from annotations.models.channels import Channel
lazy from annotations.models.participants import Participant, Report

MAX_TEXT = 20_000
CONSENT = """Taking part is voluntary, and you can stop at any time.

Your answers are stored for research, and may be shared without your name or ID. You can withdraw \
and ask for them to be erased, from any page of the study."""
WRITING_PROMPT = "In three or four sentences, describe a place that you like, and say why."

# What a researcher sets. Pages, the API and the study file all take their fields from here.
SETTINGS = {
    "Study": ("title", "kind", "instructions"),
    "Consent": ("consent", "watches"),
    "Who sees what": ("design", "answers_per_item", "block_size", "idle_minutes"),
    "Who may enter": ("asks_id", "countries", "min_approval_rate", "not_after", "only_after"),
    "Language": ("language", "asks_writing", "writing_prompt"),
    "Screening and checks": ("screening_pass", "checks_each", "checks_allowed"),
}
SETTING_NAMES = tuple(name for names in SETTINGS.values() for name in names)
STUDY_RULES = ("not_after", "only_after")
# The others decide what an answer means, so everyone must meet the same ones.
ADJUSTABLE = {"title", "answers_per_item", "idle_minutes", *SETTINGS["Who may enter"]}


def new_token() -> str:
    return secrets.token_urlsafe(18)


def kind_choices() -> list[tuple[str, str]]:
    """A function, so that a new kind of item needs no migration."""
    return [(kind.name, kind.title) for kind in KINDS.values()]


def language_choices() -> list[tuple[str, str]]:
    return sorted(LANGUAGES.items(), key=lambda pair: pair[1])


def between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class StudyQuerySet(models.QuerySet["Study"]):
    def managed_by(self, user: User) -> StudyQuerySet:
        """The one rule of access to a study, and to its answers, key and builds."""
        if user.is_admin:
            return self
        mine = models.Q(owner=user) | models.Q(pk__in=user.shared_studies.values("pk"))
        return self.filter(mine) if user.is_researcher else self.none()


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Design(models.TextChoices):
        SETS = "sets", "Everyone answers one whole set of items"
        BLOCKS = "blocks", "Everyone answers a block of items, and the blocks overlap"

    owner = models.ForeignKey(User, models.PROTECT, related_name="studies")
    collaborators = models.ManyToManyField(User, related_name="shared_studies", blank=True)
    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    token = models.CharField(max_length=40, unique=True, default=new_token)
    created_at = models.DateTimeField(auto_now_add=True)
    # Nothing else is stored about people who have not consented.
    visits = models.PositiveIntegerField(default=0)
    declines = models.PositiveIntegerField(default=0)

    title = models.CharField(max_length=200)
    kind = models.CharField("kind of item", max_length=20, choices=kind_choices, default="pair")
    instructions = models.TextField(
        blank=True,
        max_length=MAX_TEXT,
        help_text="In Markdown. Annotators read these first, and can open them beside any item.",
    )
    consent = models.TextField(
        "consent form",
        max_length=MAX_TEXT,
        default=CONSENT,
        help_text="In Markdown. A list of what the site records is added to it.",
    )
    watches = models.BooleanField(
        "record copying and leaving the tab",
        default=True,
        help_text="Either can mean that a language model is answering. The consent form says so.",
    )
    design = models.CharField(
        max_length=20,
        choices=Design,
        default=Design.SETS,
        help_text="Items without a set form one. Several sets get equally many annotators.",
    )
    answers_per_item = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=between(1, 100_000),
        help_text="The quota: nobody more is let in once it is met. Blank for none. A scale needs "
        "200, and 500 are better.",
    )
    block_size = models.PositiveIntegerField(
        "items in a block", default=30, validators=between(2, 5000), help_text="For blocks only."
    )
    idle_minutes = models.PositiveIntegerField(
        "minutes until a place is released",
        default=30,
        validators=between(1, 525_600),
        help_text="After this long without an answer, someone's place goes to a newcomer if no "
        "other is free.",
    )
    asks_id = models.BooleanField(
        "ask for a participant ID",
        default=False,
        help_text="Unless the link carries one, as ?id=… An ID lets someone resume in any browser, "
        "and stops them from counting twice.",
    )
    countries = models.JSONField(
        default=list,
        blank=True,
        help_text="Codes or names, such as US, GB. Blank for any. Annotators declare their own.",
    )
    min_approval_rate = models.PositiveSmallIntegerField(
        "lowest approval rate, in percent",
        null=True,
        blank=True,
        validators=between(0, 100),
        help_text="On the platform that sent them. Annotators declare their own.",
    )
    not_after = models.ManyToManyField(
        "self",
        symmetrical=False,
        related_name="+",
        blank=True,
        verbose_name="turn away people who started",
        help_text="People are recognised by their ID, which is then asked for.",
    )
    only_after = models.ManyToManyField(
        "self",
        symmetrical=False,
        related_name="+",
        blank=True,
        verbose_name="admit only people who finished",
    )
    language = models.CharField(
        max_length=2,
        choices=language_choices,
        blank=True,
        help_text="Items surely in another are flagged. Screening by writing needs it set.",
    )
    asks_writing = models.BooleanField(
        "screen by a few written sentences",
        default=False,
        help_text="Someone who surely writes in another language is screened out. If it is "
        "unclear, they are asked for more, and then go on while you are asked to read it.",
    )
    writing_prompt = models.TextField(
        "what to write about", max_length=MAX_TEXT, default=WRITING_PROMPT, help_text="In Markdown."
    )
    screening_pass = models.PositiveSmallIntegerField(
        "right answers needed to pass screening",
        null=True,
        blank=True,
        validators=between(1, 5000),
        help_text="Of the study's screening items. Blank for all of them.",
    )
    checks_each = models.PositiveSmallIntegerField(
        "attention checks for each annotator",
        null=True,
        blank=True,
        validators=between(0, 5000),
        help_text="Drawn at random from the study's checks. Blank for all of them.",
    )
    checks_allowed = models.PositiveSmallIntegerField(
        "failed checks allowed",
        default=0,
        validators=between(0, 5000),
        help_text="Someone who fails more is left out, and their place is released.",
    )

    objects = StudyQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    def clean(self) -> None:
        if self.design == self.Design.BLOCKS and not self.answers_per_item:
            raise ValidationError({"answers_per_item": "Blocks need a number of answers per item."})
        if self.asks_writing and not self.language:
            raise ValidationError({"language": "Choose the language that annotators must write."})
        codes = {name: country_code(name.strip()) for name in self.countries or []}
        if unknown := [name for name, code in codes.items() if not code]:
            raise ValidationError(
                {"countries": f"'{unknown[0]}' is not known. Use a two-letter code, such as GB."}
            )
        self.countries = sorted(set(codes.values()))

    def get_join_url(self) -> str:
        return reverse("join", args=[self.token])

    def is_owned_by(self, user: User) -> bool:
        return user.is_admin or user.pk == self.owner_id

    @property
    def item_kind(self) -> Kind:
        return KINDS[self.kind]

    @property
    def annotators(self) -> models.QuerySet[Participant]:
        """The participants, without researchers' previews."""
        return self.participants.exclude(source="preview")

    @property
    def previews(self) -> models.QuerySet[Participant]:
        return self.participants.filter(source="preview")

    @property
    def reports(self) -> models.QuerySet[Report]:
        reports = apps.get_model("annotations", "Report").objects
        return reports.filter(participant__in=self.annotators)

    @property
    def troubled_channels(self) -> models.QuerySet[Channel]:
        """Those on which something has failed in the background."""
        failed = models.Q(prolific__job__state="failed") | models.Q(assignments__problem__gt="")
        refused = models.Q(prolific__problem__gt="") | models.Q(prolific__refusal__gt="")
        return self.channels.filter(failed | refused).distinct()

    @property
    def has_study_rules(self) -> bool:
        return self.not_after.exists() or self.only_after.exists()

    @property
    def screens(self) -> bool:
        return self.asks_writing or self.items.filter(role="screening", excluded="").exists()

    @property
    def needs_id(self) -> bool:
        return self.asks_id or self.has_study_rules

    @property
    def has_text(self) -> bool:
        """False if there are no items, or only the ids of items answered elsewhere."""
        return bool(self.items.values_list("content", flat=True).first())

    @cached_property
    def labels(self) -> list[str]:
        """What annotators choose from. Reading them does not load the gold labels."""
        return self.keys.values_list("labels", flat=True).last() or []


def country_code(name: str) -> str:
    code = {"UK": "GB", "UNITED STATES": "US"}.get(name.upper(), name)
    return iso_3166.alpha2(code) or str(iso_3166.by_name(name))
