from dataclasses import replace
from functools import cached_property

from django.db import models
from django.urls import reverse
from pydantic import TypeAdapter

from annotations.models import Job, KeyVersion, Study, User
from scales.snapshots import Snapshot
from scalewright.irt import building
from scalewright.irt.records import Overrule, Subset, Verdict
from scalewright.tasks.key import Key

OUTCOME, SUBSET = TypeAdapter(building.Build), TypeAdapter(Subset)


class BuildQuerySet(models.QuerySet["Build"]):
    def managed_by(self, user: User) -> BuildQuerySet:
        return self.filter(study__in=Study.objects.managed_by(user))

    def awaiting_review(self) -> BuildQuerySet:
        """Finished, and not yet published, declined or overtaken by a build that follows it."""
        later = Build.objects.filter(study=models.OuterRef("study"), pk__gte=models.OuterRef("pk"))
        published = later.exclude(publication=None)
        rebuilt = later.filter(parent=models.OuterRef("pk")).exclude(job__state=Job.State.FAILED)
        # A trial that lost the scale is no reason to forget the build that had one.
        rebuilt = rebuilt.filter(verdict__in=["", Verdict.USABLE, models.OuterRef("verdict")])
        finished = self.filter(declined="").exclude(verdict="")
        return finished.filter(~models.Exists(published), ~models.Exists(rebuilt))

    def for_listing(self) -> BuildQuerySet:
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
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="rebuilds")
    is_fresh = models.BooleanField(default=True)  # false if it has its parent's snapshot
    decisions = models.JSONField(default=list)  # the overrules of this build and its ancestors
    declined = models.TextField(blank=True)  # why an admin will not publish it
    created_at = models.DateTimeField(auto_now_add=True)

    # The worker fills in the rest.
    snapshot = models.BinaryField(null=True)
    sources = models.JSONField(default=dict)  # respondents, by Participant.Source
    # By reason. The pseudonyms say who is missing from the snapshot, and nothing of who is in it.
    people_left_out = models.JSONField(default=dict)
    items_left_out = models.JSONField(default=dict)
    screening = models.JSONField(default=list)  # sentences, as true when the snapshot was taken
    software = models.CharField(max_length=200, blank=True)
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

    @cached_property
    def answers(self) -> Snapshot:
        return Snapshot.loads(self.snapshot)

    @cached_property
    def successors(self) -> list[Build]:
        return list(self.rebuilds.only("parent").order_by("pk"))

    @property
    def overrules(self) -> list[Overrule]:
        return [Overrule(**decision) for decision in self.decisions]

    def overruled(self, action: str) -> list[str]:
        return [overrule.item for overrule in self.overrules if overrule.action == action]

    def corrected_key(self) -> Key | None:
        if not (self.key and self.key.gold):
            return None
        key, new = self.key.as_key(), {o.item: o.label for o in self.overrules if o.label}
        return replace(key, gold=key.gold | new, by_crowd=[i for i in key.by_crowd if i not in new])

    @property
    def n_respondents(self) -> int:
        return int(sum(self.sources.values()))

    @property
    def is_simulated(self) -> bool:
        return "simulated" in self.sources

    def texts(self, **only: str) -> dict[str, dict[str, str]]:
        return {item.name: item.texts for item in self.study.items.filter(role="test", **only)}


class Part(models.Model):
    """One set of a build's items, while it is being pruned. Any worker may take it."""

    build = models.ForeignKey(Build, models.CASCADE, related_name="parts")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    name = models.TextField()
    result = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name
