from django.db import models
from django.urls import reverse
from django.utils.text import slugify

import scalewright
from annotations.models import User
from scales.models.builds import Build
from scalewright.irt.scale import Scale


class Publication(models.Model):
    """A scale that anyone can download and be scored on. It never changes."""

    build = models.OneToOneField(Build, models.PROTECT, related_name="publication")
    title = models.CharField(max_length=200)
    version = models.PositiveIntegerField()  # counted within the study
    scale_file = models.FileField(max_length=200)
    items_file = models.FileField(max_length=200)
    sha256 = models.CharField(max_length=64)  # of the scale file
    summary = models.JSONField()  # enough for the list of scales, without opening their files
    published_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    published_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.title}, version {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("scale", args=[self.pk])

    @property
    def stem(self) -> str:
        return f"{slugify(self.title) or 'scale'}-v{self.version}"

    def load(self) -> Scale:
        with self.scale_file.open("rb") as file:
            return scalewright.load(file)
