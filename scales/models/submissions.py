import json
from typing import cast

from django.contrib.auth.models import AnonymousUser
from django.db import models
from django.urls import reverse

from annotations.models import Study, User
from scales.models.publications import Publication
from scalewright.evaluation.results import Result, without_feedback


class SubmissionQuerySet(models.QuerySet["Submission"]):
    def visible_to(self, user: User | AnonymousUser) -> SubmissionQuerySet:
        """The one rule of access: not even an admin sees what its owner has not listed."""
        listed = models.Q(listed=True, publication__withdrawn_at=None)
        return self.filter(listed | models.Q(owner=user) if isinstance(user, User) else listed)

    def for_listing(self) -> SubmissionQuerySet:
        return self.select_related("owner", "publication").defer("graded")


class Submission(models.Model):
    """One system's predictions on a published scale, as the server graded them."""

    publication = models.ForeignKey(Publication, models.PROTECT, related_name="submissions")
    owner = models.ForeignKey(User, models.CASCADE, related_name="submissions")
    name = models.CharField(max_length=200)
    family = models.CharField(max_length=200, blank=True)
    training_size = models.FloatField(null=True)
    listed = models.BooleanField(default=False)
    had_key = models.BooleanField(default=False)  # a hidden one, by managing its study
    graded = models.TextField()  # the whole result as JSON, which a hidden key must keep back
    headline = models.JSONField()  # the few figures of `result` that lists show
    created_at = models.DateTimeField(auto_now_add=True)

    objects = SubmissionQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("system", args=[self.pk])

    def result_with_key(self) -> Result:
        tags = {"family": self.family or None, "training_size": self.training_size}
        return cast(Result, json.loads(self.graded) | tags | {"system": self.name})

    def result(self) -> Result:
        """As much of it as may be shown."""
        result = self.result_with_key()
        return without_feedback(result) if self.publication.hidden else result


class Attempt(models.Model):
    """A use of a hidden key. It outlasts its submission, and counts for every version."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="attempts")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Attempt {self.pk}"
