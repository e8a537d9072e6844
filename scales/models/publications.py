import hashlib
import io
import json
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.db import models
from django.urls import reverse
from django.utils.text import slugify

import scalewright
from annotations.models import Study, User
from scales.models.builds import Build
from scalewright.irt.scale import Scale


class Withdrawn(scalewright.InputError):
    """The scale is no longer served."""


class PublicationQuerySet(models.QuerySet["Publication"]):
    def current(self) -> PublicationQuerySet:
        return self.filter(superseded_by=None, withdrawn_at=None)


class Publication(models.Model):
    """One version of a scale, open to anyone. Only its standing ever changes."""

    build = models.OneToOneField(Build, models.PROTECT, related_name="publication")
    title = models.CharField(max_length=200)
    version = models.PositiveIntegerField()  # counted within the study
    hidden = models.BooleanField(default=False)  # whether the key stays on the server
    scale_file = models.CharField(max_length=200)  # a name in the default storage
    sha256 = models.CharField(max_length=64)
    items_file = models.CharField(max_length=200)
    items_sha256 = models.CharField(max_length=64, blank=True)
    summary = models.JSONField()  # enough for the list of scales, without opening their files
    published_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    published_at = models.DateTimeField(auto_now_add=True)

    superseded_by = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    withdrawn_at = models.DateTimeField(null=True)
    withdrawal_reason = models.TextField(blank=True)

    objects = PublicationQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.title}, version {self.version}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A published version never changes.")
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("scale", args=[self.pk])

    @property
    def status(self) -> str:
        if self.withdrawn_at:
            return "withdrawn"
        return "superseded" if self.superseded_by_id else "current"

    @property
    def stem(self) -> str:
        return f"{slugify(self.title) or 'scale'}-v{self.version}"

    def is_managed_by(self, user: User | AnonymousUser) -> bool:
        return (
            isinstance(user, User)
            and Study.objects.managed_by(user).filter(builds=self.build_id).exists()
        )

    def require_served(self) -> None:
        if self.withdrawn_at:
            raise Withdrawn(f"{self} was withdrawn: {self.withdrawal_reason}")

    def require_files(self, user: User | AnonymousUser, *, with_key: bool) -> None:
        """The one rule of access to its files. Those who manage the study know the key anyway."""
        if self.is_managed_by(user):
            return
        self.require_served()
        if with_key and self.hidden:
            raise PermissionDenied(
                "This scale's key is hidden, so it is scored only on the server."
            )

    def load(self) -> Scale:
        return _scale(self.scale_file, self.sha256)

    def texts(self) -> dict[str, dict[str, str]]:
        lines = read_checked(self.items_file, self.items_sha256).splitlines()
        return {str(item.pop("item")): item for item in map(json.loads, lines)}


@lru_cache(maxsize=16)
def read_checked(name: str, sha256: str) -> bytes:
    with default_storage.open(name) as file:
        content: bytes = file.read()
    if sha256 and hashlib.sha256(content).hexdigest() != sha256:
        raise RuntimeError(f"The stored file {name} is not the one that was published.")
    return content


@lru_cache(maxsize=16)
def _scale(name: str, sha256: str) -> Scale:
    return scalewright.load(io.BytesIO(read_checked(name, sha256)))
