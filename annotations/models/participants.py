from django.db import models
from django.urls import reverse

from annotations.models.accounts import User
from annotations.models.studies import Item, Study, new_token


class Upload(models.Model):
    """A batch of responses that were collected elsewhere."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads")
    name = models.TextField()
    is_graded = models.BooleanField()  # it held 1 and 0, not labels
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Participant(models.Model):
    """One person in one study. Whoever holds the token is that person; no account is needed."""

    class Source(models.TextChoices):
        LINK = "link"
        UPLOAD = "upload"
        SIMULATED = "simulated"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    token = models.CharField(max_length=40, unique=True, default=new_token)
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    source = models.CharField(max_length=20, choices=Source, default=Source.LINK)
    upload = models.ForeignKey(Upload, models.CASCADE, null=True, related_name="participants")
    external_id = models.CharField(max_length=200, blank=True)
    order = models.JSONField(default=list)  # the ids of the items, as this person meets them
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="one_participant_per_account"),
            models.UniqueConstraint(
                fields=["study", "external_id"],
                condition=~models.Q(external_id=""),
                name="one_participant_per_external_id",
            ),
        ]

    def __str__(self) -> str:
        return f"Participant {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("annotate", args=[self.token])


class Answer(models.Model):
    # The unique constraint's index already starts with the participant.
    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="answers", db_index=False
    )
    item = models.ForeignKey(Item, models.RESTRICT, related_name="answers")
    value = models.JSONField()  # the label as given; true or false if it was graded elsewhere
    created_at = models.DateTimeField(auto_now_add=True, null=True)  # unknown for uploads

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "item"], name="one_answer_per_item")
        ]

    def __str__(self) -> str:
        return f"Answer {self.pk}"
