import hashlib

from django.contrib.auth.models import AbstractUser
from django.db import models

from annotations.models.jobs import Job


class User(AbstractUser):
    class Role(models.TextChoices):
        ANNOTATOR = "annotator"
        RESEARCHER = "researcher"
        ADMIN = "admin"

    role = models.CharField(max_length=20, choices=Role, default=Role.ANNOTATOR)
    # Anyone can sign up for the task board, as often as they like. So such an account gets nothing
    # that is rationed by account, such as tries at a hidden key.
    is_invited = models.BooleanField(default=True)
    country = models.CharField(max_length=2, blank=True)  # self-declared
    pay_to = models.CharField(max_length=200, blank=True)
    mail_job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")

    @property
    def is_admin(self) -> bool:
        return self.role == self.Role.ADMIN or self.is_superuser

    @property
    def is_researcher(self) -> bool:
        """Admins can do whatever researchers can."""
        return self.role == self.Role.RESEARCHER or self.is_admin


class ApiToken(models.Model):
    """Only a hash is kept, so reading the database gives nobody a way in."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()


class Try(models.Model):
    """A recent try at something that is limited. The digest hides who tried."""

    digest = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"Try {self.pk}"
