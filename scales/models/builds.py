from functools import cached_property

from django.db import models
from django.urls import reverse
from pydantic import TypeAdapter

from annotations.models import Job, KeyVersion, Study, User
from scalewright.irt import building

OUTCOME = TypeAdapter(building.Build)


class BuildQuerySet(models.QuerySet["Build"]):
    def managed_by(self, user: User) -> "BuildQuerySet":
        return self.filter(study__in=Study.objects.managed_by(user))

    def for_listing(self) -> "BuildQuerySet":
        related = self.select_related("job", "study", "publication")
        return related.defer(
            "snapshot", "result", "people_left_out", "items_left_out", "job__log"
        ).order_by("-pk")


class Build(models.Model):
    """One run of the retention loop on a study's answers."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="builds")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    key = models.ForeignKey(KeyVersion, models.PROTECT, null=True, related_name="+")
    by_label = models.BooleanField()
    excluded = models.JSONField(default=list)
    policy = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    # The worker fills in the rest.
    snapshot = models.BinaryField(null=True)
    sources = models.JSONField(default=dict)  # respondents, by Participant.Source
    # By reason. The pseudonyms say who is missing from the snapshot, and nothing of who is in it.
    people_left_out = models.JSONField(default=dict)
    items_left_out = models.JSONField(default=dict)
    verdict = models.CharField(max_length=40, blank=True)
    result = models.TextField(blank=True)  # JSON, as text: PostgreSQL's own would reorder keys

    objects = BuildQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Build {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("build", args=[self.pk])

    @cached_property
    def outcome(self) -> building.Build | None:
        return OUTCOME.validate_json(self.result) if self.result else None

    @property
    def n_respondents(self) -> int:
        return int(sum(self.sources.values()))

    @property
    def is_simulated(self) -> bool:
        return "simulated" in self.sources

    def texts(self) -> dict[str, dict[str, str]]:
        return {item.name: item.texts for item in self.study.items.exclude(role="spare")}
