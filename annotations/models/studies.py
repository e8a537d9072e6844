import secrets
from functools import cached_property

from django.db import models
from django.urls import reverse

from annotations.models.accounts import User
from scalewright.tasks.key import Key
from scalewright.tasks.kinds import KINDS


def new_token() -> str:
    return secrets.token_urlsafe(18)


def kind_choices() -> list[tuple[str, str]]:
    """A function, so that a new kind of item needs no migration."""
    return [(kind.name, kind.title) for kind in KINDS.values()]


class StudyQuerySet(models.QuerySet["Study"]):
    def managed_by(self, user: User) -> "StudyQuerySet":
        """The one rule of access to a study, and to its answers, key and builds."""
        if user.is_admin:
            return self
        return self.filter(owner=user) if user.is_researcher else self.none()


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"

    owner = models.ForeignKey(User, models.PROTECT, related_name="studies")
    title = models.CharField(max_length=200)
    instructions = models.TextField(blank=True, max_length=20_000)
    kind = models.CharField(max_length=20, choices=kind_choices, default="pair")
    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    token = models.CharField(max_length=40, unique=True, default=new_token)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = StudyQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    def get_join_url(self) -> str:
        return reverse("join", args=[self.token])

    @property
    def has_text(self) -> bool:
        """False if there are no items, or only the ids of items answered elsewhere."""
        return bool(self.items.values_list("content", flat=True).first())

    @cached_property
    def labels(self) -> list[str]:
        """What annotators choose from. Reading them does not load the gold labels."""
        return self.keys.values_list("labels", flat=True).last() or []


class Item(models.Model):
    """What an annotator sees. The gold label is kept apart, where their pages never look."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    name = models.CharField(max_length=200)  # the researcher's id, which may give the label away
    content = models.JSONField(default=dict)  # empty if the answers were collected elsewhere
    is_check = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_item_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def texts(self) -> dict[str, str]:
        """The content in reading order, which PostgreSQL's JSON does not keep."""
        fields = KINDS[self.study.kind].fields
        return {field.name: self.content[field.name] for field in fields if self.content}


class KeyVersion(models.Model):
    """A study's gold labels at one time. A change adds a version, and touches no answer."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="keys")
    gold = models.JSONField()  # item name → label
    labels = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Key {self.pk}"

    def as_key(self) -> Key:
        return Key(self.gold, self.labels)


class AuditEntry(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="history")
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    verb = models.CharField(max_length=40)
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.text
