"""A channel's assignments as a reviewer needs them, for the page and the API alike."""

from dataclasses import dataclass, field
from decimal import Decimal

from annotations.analysis.flags import flags
from annotations.analysis.pay import mismatch
from annotations.analysis.standing import fails_checks
from annotations.analysis.tally import Tally
from annotations.models import Assignment, Channel, Prolific
from annotations.models.channels import NOTHING
from annotations.models.pay import GROUNDS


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


def work_of(channel: Channel) -> list[Work]:
    """The newest first."""
    related = channel.assignments.select_related("worker", "participant").prefetch_related(
        "entries"
    )
    if not (assignments := list(related.order_by("-pk"))):
        return []
    tally = Tally(channel.study)
    people = tally.people[["failed_checks", "checks", "left_out"]].to_dict("index")
    signs, found = flags(tally, without="misfit"), []
    for assignment in assignments:
        found.append(work := _work(assignment, channel.specific))
        if (person := assignment.participant) and person.pk in people:
            work.person_id, work.respondent = person.pk, str(person)
            work.failed_checks, work.checks, work.left_out = people[person.pk].values()
            work.flags = signs.get(person.pk, {})
            is_for_checks = work.status == "rejected" and work.feedback.startswith(
                GROUNDS["checks"]
            )
            if is_for_checks and not fails_checks(channel.study, work.failed_checks):
                work.problems.append("By the corrected key, they passed the attention checks.")
            if person.finished_at:
                work.minutes = round(
                    (person.finished_at - person.created_at).total_seconds() / 60, 1
                )
    return found


def _work(assignment: Assignment, channel: Channel) -> Work:
    differs = mismatch(assignment, channel) if isinstance(channel, Prolific) else ""
    return Work(
        id=assignment.pk,
        worker=str(assignment),
        status=assignment.status,
        status_text=assignment.get_status_display(),
        feedback=assignment.feedback,
        earned=sum((entry.amount for entry in assignment.entries.all()), NOTHING),
        requested=assignment.requested,
        problems=[text for text in (assignment.problem, differs) if text],
    )
