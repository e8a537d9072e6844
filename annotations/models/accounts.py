from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    class Role(models.TextChoices):
        ANNOTATOR = "annotator"
        RESEARCHER = "researcher"
        ADMIN = "admin"

    role = models.CharField(max_length=20, choices=Role, default=Role.ANNOTATOR)

    @property
    def is_admin(self) -> bool:
        return self.role == self.Role.ADMIN or self.is_superuser

    @property
    def is_researcher(self) -> bool:
        """Admins can do whatever researchers can."""
        return self.role == self.Role.RESEARCHER or self.is_admin
