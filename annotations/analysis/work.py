"""A channel's assignments as a reviewer needs them, for the page and the API alike."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

import pandas as pd
from django.db.models import Q

from annotations.analysis.flags import flags
from annotations.analysis.memory import remembered
from annotations.analysis.pay import mismatch
from annotations.analysis.standing import fails_checks
from annotations.analysis.tally import Tally
from annotations.models import Assignment, Channel, LedgerEntry, Participant, Prolific, Study
from annotations.models.channels import NOTHING
from annotations.models.pay import GROUNDS

STATUS_TEXTS = dict(Assignment.Status.choices)
EVERY = Q()
_NEEDED = (
    *("channel", "status", "feedback", "requested", "problem", "has_arrived", "worker__username"),
    *("remote_id", "remote_participant", "remote_status", "remote_code"),
    *("participant__state", "participant__created_at", "participant__finished_at"),
)


@dataclass
class Work:
    """It has the evidence on effort, and nothing on accuracy, which is no ground for pay."""

    id: int
    worker: str
    status: str
    status_text: str
    feedback: str
    earned: Decimal  # in the ledger, which on Prolific holds only bonuses
    requested: str  # a decision on its way to Prolific
    problems: list[str]
    person_id: int | None = None
    respondent: str | None = None
    minutes: float | None = None
    failed_checks: int = 0
    checks: int = 0
    left_out: str = ""  # why their answers do not count, if they do not
    flags: dict[str, str] = field(default_factory=dict)


@remembered
def _effort(tally: Tally) -> tuple[dict[int, dict[str, str]], pd.DataFrame]:
    return flags(tally, without="misfit"), tally.people[["failed_checks", "checks", "left_out"]]


class Review:
    def __init__(self, channel: Channel) -> None:
        self.channel = channel.specific

    @cached_property
    def _evidence(self) -> tuple[dict[int, dict[str, str]], pd.DataFrame]:
        return _effort(Tally(self.channel.study))

    def work(self, which: Q = EVERY) -> list[Work]:
        """The newest first."""
        chosen, found = self.channel.assignments.filter(which), []
        related = chosen.select_related("worker", "participant").only(*_NEEDED)
        if not (assignments := list(related.order_by("-pk"))):
            return []
        earned: dict[int, Decimal] = defaultdict(lambda: NOTHING)
        entries = LedgerEntry.objects.filter(assignment__in=chosen)
        for pk, amount in entries.values_list("assignment", "amount"):
            earned[pk] += amount
        signs, table = self._evidence
        people = table[table.index.isin([a.participant_id for a in assignments])].to_dict("index")
        for assignment in assignments:
            found.append(work := _work(assignment, self.channel, earned[assignment.pk]))
            if (person := assignment.participant) and person.pk in people:
                work.failed_checks, work.checks, work.left_out = people[person.pk].values()
                work.flags = signs.get(person.pk, {})
                _add_person(work, person, self.channel.study)
        return found

    def troubled(self) -> set[int]:
        """The ids of those with problems. Only Prolific's need all be looked at."""
        may_be = Q(problem__gt="") | Q(status=Assignment.Status.REJECTED)
        found = self.work(EVERY if isinstance(self.channel, Prolific) else may_be)
        return {work.id for work in found if work.problems}


def work_of(channel: Channel) -> list[Work]:
    return Review(channel).work()


def _add_person(work: Work, person: Participant, study: Study) -> None:
    work.person_id, work.respondent = person.pk, str(person)
    is_for_checks = work.status == "rejected" and work.feedback.startswith(GROUNDS["checks"])
    if is_for_checks and not fails_checks(study, work.failed_checks):
        work.problems.append("By the corrected key, they passed the attention checks.")
    if person.finished_at:
        work.minutes = round((person.finished_at - person.created_at).total_seconds() / 60, 1)


def _work(assignment: Assignment, channel: Channel, earned: Decimal) -> Work:
    differs = mismatch(assignment, channel) if isinstance(channel, Prolific) else ""
    return Work(
        id=assignment.pk,
        worker=str(assignment),
        status=assignment.status,
        status_text=STATUS_TEXTS[assignment.status],
        feedback=assignment.feedback,
        earned=earned,
        requested=assignment.requested,
        problems=[text for text in (assignment.problem, differs) if text],
    )
