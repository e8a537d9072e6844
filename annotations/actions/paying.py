"""What a researcher decides about pay. It never changes whose answers count, nor they it."""

from collections import defaultdict
from collections.abc import Collection
from decimal import Decimal

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Max

from annotations.actions import Refused, audit, lock_study, note, storable
from annotations.actions.channels import lock_channel
from annotations.actions.marking import has_failed_checks
from annotations.actions.recruiting import recruiter_of
from annotations.models import Assignment, Channel, LedgerEntry, Payout, Study, User
from annotations.models.channels import CENT
from annotations.models.pay import GROUNDS, ledger, paid_out_through, total
from scalewright.errors import count, some_of

MAX_BONUS = Decimal(1000)
_DONE = {"approve": "approved", "reject": "rejected", "return": "asked for the return of"}


def _chosen(channel: Channel, ids: Collection[int]) -> list[Assignment]:
    found = list(channel.assignments.filter(pk__in=ids).select_related("worker", "participant"))
    if not found or len(found) < len(set(ids)):
        raise Refused("Choose assignments from this list.")
    return found


@transaction.atomic
def decide(
    channel: Channel,
    ids: Collection[int],
    decision: str,
    *,
    reason: str = "",
    ground: str = "",
    actor: User,
) -> str:
    """Approve, reject or ask for the return of every one, or of none. They are told the reason."""
    channel = lock_channel(channel, actor)
    reason = note(reason, "reason", required=decision != "approve")
    assignments = _chosen(channel, ids)
    if decision == "reject":
        _require_ground(assignments, ground)
        reason = f"{GROUNDS[ground]}. {reason}"
    recruiter = recruiter_of(channel)
    changed = sum(recruiter.decide(each, decision, reason, actor) for each in assignments)
    done = f"{_DONE[decision]} {count(changed, 'assignment')}"
    if channel.kind == Channel.Kind.PROLIFIC and decision == "approve":
        done = f"asked Prolific to approve {count(changed, 'assignment')}"
    if changed:
        audit(channel.study, actor, f"pay.{decision}", f"{done} of {channel}")
    return done


def _require_ground(assignments: list[Assignment], ground: str) -> None:
    if ground not in GROUNDS:
        raise Refused("Choose the ground for rejecting. Low accuracy is none.")
    if ground == "checks" and (
        passed := [
            a for a in assignments if not (a.participant and has_failed_checks(a.participant))
        ]
    ):
        raise Refused(f"{some_of(passed)} did not fail the attention checks.")


@transaction.atomic
def add_bonus(
    channel: Channel,
    ids: Collection[int],
    amount: Decimal,
    *,
    reason: str,
    reference: str,
    actor: User,
) -> str:
    """Give each the amount. Sending the same `reference` again adds nothing."""
    channel, reason = lock_channel(channel, actor), note(reason, "reason")
    if not (amount.is_finite() and CENT <= amount <= MAX_BONUS and amount == amount.quantize(CENT)):
        raise Refused(f"A bonus is from 0.01 to {MAX_BONUS:,}, in whole cents.")
    if not 0 < len(storable(reference, "reference")) <= 100:
        raise Refused("A reference has 1 to 100 characters.")
    entry = {"kind": LedgerEntry.Kind.BONUS, "reference": reference}
    earlier = ledger(channel).filter(**entry, assignment__in=ids)
    if earlier.exclude(amount=amount).exists():
        raise Refused("This request has already given another amount. Reload, and try again.")
    had = set(earlier.values_list("assignment", flat=True))
    due = [each for each in _chosen(channel, ids) if each.pk not in had]
    recruiter_of(channel).require_funds(amount * len(due))
    LedgerEntry.objects.bulk_create(
        LedgerEntry(assignment=each, amount=amount, note=reason, actor=actor, **entry)
        for each in due
    )
    done = f"added a bonus of {channel.in_words(amount)} to {count(len(due), 'assignment')}"
    if due:
        audit(channel.study, actor, "pay.bonus", f"{done} of {channel}")
    return done


@transaction.atomic
def make_payout(channel: Channel, *, actor: User) -> Payout:
    """Put all that is in no payout yet into a new one."""
    channel = lock_channel(channel, actor)
    fresh = ledger(channel).filter(pk__gt=(after := paid_out_through(channel)))
    if (through := fresh.aggregate(last=Max("pk"))["last"]) is None:
        raise Refused("Everything earned is in a payout already.")
    owed: dict[Assignment, Decimal] = defaultdict(Decimal)
    for entry in fresh.select_related("assignment__worker"):
        owed[entry.assignment] += entry.amount
    lines = [[str(a), a.worker.pay_to if a.worker else "", str(n)] for a, n in owed.items()]
    payout = channel.payouts.create(after=after, through=through, amount=total(fresh), lines=lines)
    done = f"made {payout}, of {channel.in_words(payout.amount)}, for {channel}"
    audit(channel.study, actor, "pay.payout", done)
    return payout


@transaction.atomic
def set_blocked(study: Study, usernames: Collection[str], *, blocked: bool, actor: User) -> str:
    """For all of the owner's studies on the board. Work that is under way goes on."""
    study = lock_study(study, actor)
    if not study.is_owned_by(actor):
        raise PermissionDenied("The block list is the owner's, and covers their other studies too.")
    for name in usernames:
        if not (
            worker := User.objects.filter(username__iexact=storable(name, "name").strip()).first()
        ):
            raise Refused(f"There is no account {some_of([name])}.")
        if blocked:
            study.owner.blocks.get_or_create(worker=worker)
        else:
            study.owner.blocks.filter(worker=worker).delete()
    done = f"{'blocked' if blocked else 'unblocked'} {count(len(usernames), 'account')}"
    audit(study, actor, "board.blocks", done)
    return done
