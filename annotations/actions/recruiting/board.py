"""The site's own task board. It keeps count of what is owed, and moves no money."""

from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from annotations.actions import Refused, lock, places
from annotations.actions.entering import FULL, Arrival, NoEntry, require_room, unmet_rule
from annotations.actions.recruiting.base import Outcome, Recruiter, WayOut
from annotations.dealing import Deck
from annotations.models import Assignment, Board, Channel, LedgerEntry, Participant, Study, User
from annotations.models.channels import NOTHING
from annotations.models.pay import ledger, total
from scalewright.errors import count

Status = Assignment.Status

NOT_QUALIFIED = "This study is looking for other people."


class NeedsProfile(NoEntry):
    """They have not signed in, or not said where they live."""


class Record(NamedTuple):
    """Returned, expired and screened-out assignments count neither way."""

    approved: int
    rejected: int

    @classmethod
    def of(cls, worker: User) -> Record:
        counts = {name: Count("pk", filter=Q(status=name)) for name in cls._fields}
        return cls(**worker.assignments.aggregate(**counts))

    @property
    def rate(self) -> float | None:
        return self.approved / sum(self) if sum(self) else None

    def meets(self, board: Board) -> bool:
        # The allowance lasts until the rate can bear a rejection, or good work would lock them out.
        is_forgiven = board.admits_newcomers and self.rejected <= 1
        if self.approved < board.min_approved:
            return is_forgiven
        has_rate = 100 * self.approved >= board.needed_rate * sum(self)
        return has_rate or (is_forgiven and board.needed_rate < 100)


def committed(board: Channel) -> Decimal:
    """What has been earned, and what work under way or awaiting review may earn."""
    promised = total(board.assignments.filter(status__in=Assignment.OPEN), "reward")
    return total(ledger(board)) + promised


def has_funds(board: Board) -> bool:
    return committed(board) + board.reward <= board.budget


class BoardRecruiter(Recruiter[Board]):
    def prepare(self, actor: User) -> None:
        board = self.channel
        if board.pk and board.budget < (used := committed(board)):
            raise Refused(f"budget: {board.in_words(used)} is already earned or promised.")
        if board.budget < board.reward:
            raise Refused("budget: This is less than one reward.")

    def recognise(self, query: Mapping[str, object], user: User | None) -> Arrival:
        if user is None or not user.country:
            raise NeedsProfile("Sign in, and say where you live.")
        return Arrival(
            user=user, country=user.country, channel=self.channel, is_verified=True, is_vetted=True
        )

    def require_entry(self, arrival: Arrival) -> None:
        super().require_entry(arrival)
        board, study, worker = self.channel, self.channel.study, arrival.user
        # Approving one's own work would be a way to a good record.
        if worker is None or Study.objects.managed_by(worker).contains(study):
            raise NoEntry("You manage this study, so you cannot take it. Use its preview.")
        # By their assignments, which remain when their answers are erased.
        if worker.assignments.filter(channel__study=study).exists():
            raise NoEntry("You have already taken this study.")
        if (
            study.owner.blocks.filter(worker=worker).exists()
            or worker.assignments.filter(channel__study__in=study.not_after.all()).exists()
            or (study.countries and worker.country not in study.countries)
            or not Record.of(worker).meets(board)
            or unmet_rule(study, arrival)
        ):
            raise NoEntry(NOT_QUALIFIED)
        if not has_funds(board):
            raise NoEntry(FULL)

    def terms(self) -> list[str]:
        board = self.channel
        days = board.approve_after_days
        when = f"within {count(days, 'day')} unless it is rejected" if days else "at once"
        terms = [
            f"It pays {board.in_words(board.reward)}. Your last answer submits your work, which "
            f"is approved {when}. {board.study.owner} pays you, not this site.",
            "You can return it at any time, unpaid and with no harm to your approval rate. It "
            f"expires if you are away for {count(board.expire_after_hours, 'hour')}.",
        ]
        if board.study.screens:
            pay = board.in_words(board.screen_out_reward) if board.screen_out_reward else "nothing"
            terms.append(f"If you do not qualify, it pays {pay}.")
        return terms

    def admitted(self, participant: Participant, arrival: Arrival) -> None:
        self.channel.assignments.create(
            participant=participant,
            worker=arrival.user,
            reward=self.channel.reward,
            screen_out_reward=self.channel.screen_out_reward,
            approve_after_days=self.channel.approve_after_days,
        )

    def concluded(self, participant: Participant) -> None:
        if participant.state == Participant.State.SCREENED_OUT:
            _close(participant.assignment, Status.SCREENED_OUT, None)
        else:
            _submit(participant.assignment)

    def way_out(self, outcome: Outcome, external_id: str) -> WayOut:
        if outcome in (Outcome.COMPLETED, Outcome.FAILED_CHECKS):
            return WayOut("Your work is submitted.", url=reverse("work"), button="See your work")
        return WayOut(url=reverse("board"), button="Back to the task board")

    def decide(self, assignment: Assignment, decision: str, reason: str, actor: User) -> bool:
        if (
            status := {"approve": Status.APPROVED, "reject": Status.REJECTED}.get(decision)
        ) is None:
            raise Refused("On the board, work is approved or rejected.")
        if assignment.status == status:
            return False
        if assignment.status == Status.REJECTED:  # a change of mind, whose money was let go
            self.require_funds(assignment.reward)
        elif assignment.status != Status.SUBMITTED:
            state = assignment.get_status_display().lower()
            raise Refused(f"Cannot {decision} the work of {assignment}: it is {state}.")
        assignment.feedback = reason
        _close(assignment, status, actor)
        return True

    def require_funds(self, amount: Decimal) -> None:
        if amount > (left := self.channel.budget - committed(self.channel)):
            need, have = map(self.channel.in_words, (amount, left))
            raise Refused(f"That takes {need}, and the budget has {have} left. Raise it first.")


def _submit(assignment: Assignment) -> None:
    if days := assignment.approve_after_days:
        assignment.status = Status.SUBMITTED
        assignment.approve_at = timezone.now() + timedelta(days=days)
        assignment.save()
    else:
        _close(assignment, Status.APPROVED, None)


def _close(assignment: Assignment, status: Status, actor: User | None) -> None:
    assignment.status, assignment.approve_at = status, None
    assignment.save()
    kind, amount = {
        Status.APPROVED: (LedgerEntry.Kind.REWARD, assignment.reward),
        Status.SCREENED_OUT: (LedgerEntry.Kind.SCREEN_OUT, assignment.screen_out_reward),
    }.get(status, ("", NOTHING))
    if amount:
        assignment.entries.create(kind=kind, amount=amount, actor=actor)


def live_boards() -> list[Board]:
    boards = Board.objects.filter(state=Channel.State.LIVE, study__state=Study.State.OPEN)
    return list(boards.select_related("study__owner").order_by("-pk"))


def is_open_to(board: Board, worker: User) -> bool:
    recruiter = BoardRecruiter(board)
    try:
        recruiter.require_entry(recruiter.recognise({}, worker))
        require_room(Deck(board.study))
    except NoEntry:
        return False
    return not board.study.annotators.filter(user=worker).exists()


@transaction.atomic
def give_back(assignment: Assignment, status: Status = Status.RETURNED) -> None:
    """Free its place and its share of the budget. Work that is submitted stays so."""
    if lock(assignment.channel.study_id).state == Study.State.CLOSED:
        return
    if Assignment.objects.filter(pk=assignment.pk, status=Status.ACCEPTED).update(status=status):
        places.give_up(assignment.participant_id)


@transaction.atomic
def _settle_cut_off(study_id: int, assignments: QuerySet[Assignment]) -> None:
    """Closing was not their doing, so what they did is submitted. Whose answers count stays."""
    lock(study_id)
    for assignment in assignments.filter(
        participant__state=Participant.State.WORKING, participant__position__gt=0
    ):
        _submit(assignment)
    assignments.update(status=Status.EXPIRED)


def settle_overdue() -> None:
    """Approve what nobody has reviewed in time, and end what has been abandoned."""
    now = timezone.now()
    overdue = Assignment.objects.filter(status=Status.SUBMITTED, approve_at__lte=now)
    for pk, study_id in overdue.values_list("pk", "channel__study"):
        with transaction.atomic():
            lock(study_id)
            if assignment := overdue.filter(pk=pk).first():
                _close(assignment, Status.APPROVED, None)
    under_way = Assignment.objects.filter(status=Status.ACCEPTED).exclude(worker=None)
    cut_off = under_way.filter(channel__study__state=Study.State.CLOSED)
    for study_id in set(cut_off.values_list("channel__study", flat=True)):
        _settle_cut_off(study_id, cut_off.filter(channel__study=study_id))
    for assignment in under_way.exclude(pk__in=cut_off).select_related(
        "participant", "channel__board"
    ):
        seen = assignment.participant and assignment.participant.seen_at
        if not seen or now - seen > timedelta(hours=assignment.channel.board.expire_after_hours):
            give_back(assignment, Status.EXPIRED)
