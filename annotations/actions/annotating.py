"""What an annotator does: join a study, and answer its items in turn."""

import random

from django.db import transaction
from django.utils import timezone

from annotations.actions import Refused
from annotations.models import Answer, Participant, Study, User


def join(study: Study, *, user: User | None = None) -> Participant:
    """Start someone on their own random order. An account always gets the same place back."""
    _require_open(study)
    chance = random.SystemRandom()
    items = list(study.items.values_list("pk", "is_check"))
    order = [pk for pk, is_check in items if not is_check]
    chance.shuffle(order)
    for check in (pk for pk, is_check in items if is_check):
        order.insert(chance.randint(1, len(order)), check)  # not first, when everyone is alert
    if user is None:
        return study.participants.create(order=order)
    return study.participants.get_or_create(user=user, defaults={"order": order})[0]


@transaction.atomic
def answer(participant: Participant, position: int, label: str) -> None:
    """Store the answer to the item at `position`. A second one, from any tab, changes nothing."""
    _require_open(participant.study)
    if label not in participant.study.labels:
        raise Refused("Choose one of the labels.")
    if position != participant.answers.count() or position >= len(participant.order):
        return
    given = Answer(participant=participant, item_id=participant.order[position], value=label)
    Answer.objects.bulk_create([given], ignore_conflicts=True)
    if position + 1 == len(participant.order):
        unfinished = Participant.objects.filter(pk=participant.pk, finished_at=None)
        unfinished.update(finished_at=timezone.now())


def _require_open(study: Study) -> None:
    if study.state != Study.State.OPEN:
        raise Refused("This study is not collecting answers.")
