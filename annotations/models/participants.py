import re

from django.db import models
from django.urls import reverse

from annotations.models.accounts import User
from annotations.models.channels import Channel
from annotations.models.items import Item
from annotations.models.studies import Study, new_token


def pseudonym(number: int) -> str:
    """It differs between one person's studies, and is never given out again."""
    return f"P{number}"


def participant_id(name: str) -> int:
    """Undo `pseudonym`. Anything else gives 0, which is nobody's."""
    return int(name[1:]) if re.fullmatch(r"P[0-9]{1,15}", name) else 0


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
        PREVIEW = "preview"

    class State(models.TextChoices):
        WORKING = "working"
        FINISHED = "finished"
        INELIGIBLE = "ineligible", "Turned away"
        SCREENED_OUT = "screened_out", "Screened out"
        DROPPED = "dropped", "Dropped out"
        RETURNED = "returned", "Gave it back"
        WITHDRAWN = "withdrawn", "Withdrew"

    class WritingCheck(models.TextChoices):
        DUE = "due", "not yet decided"
        PASSED = "passed", "in the study's language"
        UNSURE = "unsure", "of unclear language"
        FAILED = "failed", "in another language"
        ACCEPTED = "accepted", "accepted by a researcher"

    class Decision(models.TextChoices):
        INCLUDE = "include"
        EXCLUDE = "exclude"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    token = models.CharField(max_length=40, unique=True, default=new_token)
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    source = models.CharField(max_length=20, choices=Source, default=Source.LINK)
    channel = models.ForeignKey(Channel, models.RESTRICT, null=True, related_name="participants")
    upload = models.ForeignKey(Upload, models.CASCADE, null=True, related_name="participants")
    external_id = models.CharField(max_length=200, blank=True)
    country = models.CharField(max_length=2, blank=True)  # self-declared, as is the rate
    approval_rate = models.FloatField(null=True)

    state = models.CharField(max_length=20, choices=State, default=State.WORKING)
    withdrew_from = models.CharField(max_length=20, choices=State, blank=True)
    detail = models.TextField(blank=True)  # which entry rule, or how screening went
    place = models.PositiveIntegerField(null=True)  # it decides their set or block
    needs_place = models.BooleanField(default=False)
    holds_place = models.BooleanField(default=False)
    # The ids of their practice items, then screening items, then the rest.
    order = models.JSONField(default=list)
    practice_end = models.PositiveIntegerField(default=0)
    screening_end = models.PositiveIntegerField(default=0)
    position = models.PositiveIntegerField(default=0)  # how many of them are answered
    seconds = models.FloatField(default=0)  # spent on those, without breaks
    code = models.CharField(max_length=20, blank=True)  # of completion

    writing = models.TextField(blank=True)
    writing_check = models.CharField(max_length=20, choices=WritingCheck, blank=True)
    writing_tries = models.PositiveSmallIntegerField(default=0)

    decision = models.CharField(max_length=20, choices=Decision, blank=True)  # a researcher's
    reason = models.TextField(blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="one_participant_per_account"),
            models.UniqueConstraint(
                fields=["study", "external_id"],
                condition=~models.Q(external_id=""),
                name="one_participant_per_external_id",
            ),
            models.UniqueConstraint(
                fields=["study", "place"],
                condition=models.Q(holds_place=True),
                name="one_participant_per_place",
            ),
        ]

    def __str__(self) -> str:
        return pseudonym(self.pk)

    def get_absolute_url(self) -> str:
        """The annotator's own, private address."""
        return reverse("annotate", args=[self.token])


class Answer(models.Model):
    # The unique constraint's index already starts with the participant.
    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="answers", db_index=False
    )
    item = models.ForeignKey(Item, models.RESTRICT, related_name="answers")
    value = models.JSONField()  # the label as given; true or false if it was graded elsewhere
    # The rest is unknown for uploads.
    created_at = models.DateTimeField(auto_now_add=True, null=True)
    seconds = models.FloatField(null=True)  # since their last answer, by the server's clock
    copied = models.BooleanField(null=True)
    left_tab = models.BooleanField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "item"], name="one_answer_per_item")
        ]

    def __str__(self) -> str:
        return f"Answer {self.pk}"


class Sheet(models.Model):
    """A copy of one person's answers in one row, for `analysis/sheets.py` to read quickly.

    Answers never change, and each new one moves its person on. So this is right for as long as
    they are at `position`. It holds nothing graded, and is deleted with them.
    """

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True)
    position = models.PositiveIntegerField()
    answers = models.BinaryField()
    values = models.TextField()  # the distinct ones, as a line of JSON each

    def __str__(self) -> str:
        return f"Sheet {self.pk}"


class Report(models.Model):
    """An annotator's word that an item is broken."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="reports")
    item = models.ForeignKey(Item, models.CASCADE, related_name="reports")
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "item"], name="one_report_per_item")
        ]

    def __str__(self) -> str:
        return self.text
