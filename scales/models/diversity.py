from functools import cached_property

from django.db import models
from django.urls import reverse
from pydantic import TypeAdapter

from annotations.models import Job, User
from scalewright.evaluation.diversity import Profile, Settings
from scalewright.evaluation.diversity.results import Result

OUTCOME, SETTINGS = TypeAdapter(Result), TypeAdapter(Settings)


class ComparisonQuerySet(models.QuerySet["Comparison"]):
    def visible_to(self, user: User) -> ComparisonQuerySet:
        if user.is_admin:
            return self
        return self.filter(owner=user) if user.is_researcher else self.none()

    def for_listing(self) -> ComparisonQuerySet:
        return self.select_related("job", "owner").defer("result").order_by("-pk")


class Comparison(models.Model):
    """The diversity of some recommenders. Its result can be ranked under any profile."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="comparisons")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    title = models.CharField(max_length=200)
    settings = models.JSONField()
    studies = models.JSONField()  # by feature, the id of the study that labelled it
    meanings = models.JSONField()  # by feature, what its labels stand for
    profile = models.CharField(max_length=20)
    goals = models.JSONField(default=dict)  # edits to the profile
    created_at = models.DateTimeField(auto_now_add=True)
    result = models.TextField(blank=True)  # JSON, as text: PostgreSQL's own would reorder keys

    objects = ComparisonQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("diversity", args=[self.pk])

    @cached_property
    def outcome(self) -> Result | None:
        return OUTCOME.validate_json(self.result) if self.result else None

    @property
    def edited_profile(self) -> Profile:
        return Profile.named(self.profile).edited(self.goals)


class ComparisonFile(models.Model):
    """An upload on its way to the worker, which deletes it: it says what people have read."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="files")
    role = models.CharField(max_length=20)  # news, behaviors, predictions or features
    name = models.CharField(max_length=255)
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.name
