from django.db import models
from django.urls import reverse

from annotations.models.accounts import User
from annotations.models.studies import Study
from scalewright.language import LANGUAGES
from scalewright.tasks.items import Role
from scalewright.tasks.key import Key

UNKNOWN_LANGUAGE = "und"  # ISO 639-2's code for that


def language_name(code: str) -> str:
    return LANGUAGES.get(code, "an unknown script")


class ItemQuerySet(models.QuerySet["Item"]):
    def in_use(self, *roles: Role) -> ItemQuerySet:
        return self.filter(role__in=roles, excluded="")


class Item(models.Model):
    """What an annotator sees. The gold label is kept apart, in the key."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    name = models.CharField(max_length=200)  # the researcher's id, which may give the label away
    content = models.JSONField(default=dict)  # empty if the answers were collected elsewhere
    role = models.CharField(max_length=20, default=Role.TEST.value)
    set = models.CharField(max_length=200, blank=True)
    feedback = models.TextField(blank=True)  # shown after a practice answer
    tags = models.JSONField(default=dict)
    excluded = models.TextField(blank=True)  # the reason
    other_language = models.CharField(max_length=3, blank=True)  # than the study's
    # Blocks are cut from the items in use at opening, and must not shift if one is excluded later.
    is_dealt = models.BooleanField(default=False)

    objects = ItemQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_item_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("item", args=[self.study_id, self.pk])

    @property
    def other_language_name(self) -> str:
        return language_name(self.other_language)

    @property
    def texts(self) -> dict[str, str]:
        return self.study.item_kind.in_full(self.content)


class KeyVersion(models.Model):
    """A study's gold labels at one time. A change adds a version, and touches no answer."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="keys")
    gold = models.JSONField()  # item name → label, for the items that have one
    labels = models.JSONField()
    by_crowd = models.JSONField(default=list)  # the items whose label is the crowd's majority
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Key {self.pk}"

    def as_key(self) -> Key:
        form = self.study.item_kind.form
        return Key(self.gold, self.labels, self.by_crowd, form.name if form else None)


def current_key(study: Study) -> Key:
    return (study.keys.last() or KeyVersion(study=study, gold={}, labels=[])).as_key()


class StagedFile(models.Model):
    """An uploaded file of items, held while its preview is looked over."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="staged_files")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.TextField()
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.name
