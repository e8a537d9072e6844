"""Mark one annotator's screening test and attention checks, by the present key."""

from annotations.analysis.standing import fails_checks
from annotations.models import Participant
from annotations.models.items import current_key
from scalewright.tasks.items import Role


def _marks(participant: Participant, role: Role) -> list[bool]:
    study, gold = participant.study, current_key(participant.study).gold
    given = participant.answers.filter(item__role=role, item__excluded="")
    pairs = given.values_list("value", "item__name")
    return [study.item_kind.is_right(value, gold[name]) for value, name in pairs]


def mark_screening(participant: Participant) -> tuple[bool, str]:
    """Whether they pass, and their score."""
    marks = _marks(participant, Role.SCREENING)
    needed = participant.study.screening_pass or len(marks)
    return sum(marks) >= needed, f"{sum(marks)} of {len(marks)} right"


def has_failed_checks(participant: Participant) -> bool:
    return fails_checks(participant.study, _marks(participant, Role.CHECK).count(False))
