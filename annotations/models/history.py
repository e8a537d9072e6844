from django.db import models

from annotations.models.accounts import User
from annotations.models.participants import Participant
from annotations.models.studies import Study


class AuditEntry(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="history")
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    verb = models.CharField(max_length=40)
    text = models.TextField()
    # What a researcher wrote about someone is erased with them.
    about = models.ForeignKey(Participant, models.CASCADE, null=True, related_name="history")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.text
