from functools import cached_property

from django.db import models

from annotations.models import Job, Study
from scalewright.language import tuning


class Tuning(models.Model):
    """A TextCat profile, tuned on the languages that a study's crowd gave its items."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="tunings")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    target_precision = models.FloatField(null=True)
    per_language = models.BooleanField()
    created_at = models.DateTimeField(auto_now_add=True)
    result = models.TextField(blank=True)  # JSON, as text: PostgreSQL's own would reorder keys
    answers = models.JSONField(default=dict)  # by each item's text, from profiles that never saw it

    def __str__(self) -> str:
        return f"Tuning {self.pk}"

    @cached_property
    def outcome(self) -> tuning.Tuning | None:
        return tuning.Tuning.model_validate_json(self.result) if self.result else None
