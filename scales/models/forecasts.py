from functools import cached_property

from django.db import models
from pydantic import TypeAdapter

from annotations.models import Job, Study
from scalewright.irt import forecasting

OUTCOME = TypeAdapter(forecasting.Forecast)


class Forecast(models.Model):
    """How many more annotators a study needed, by a provisional fit of its answers at the time."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="forecasts")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    precision = models.FloatField()
    by_label = models.BooleanField()
    created_at = models.DateTimeField(auto_now_add=True)
    result = models.TextField(blank=True)  # JSON, as text: PostgreSQL's own would reorder keys

    def __str__(self) -> str:
        return f"Forecast {self.pk}"

    @cached_property
    def outcome(self) -> forecasting.Forecast | None:
        return OUTCOME.validate_json(self.result) if self.result else None
