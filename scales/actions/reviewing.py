"""An admin's decisions on a finished build."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from django.db import transaction

from annotations.actions import Refused, audit, lock_study, note, require_admin, storable
from annotations.actions.keys import correct_gold
from annotations.models import Study, User
from annotations.models.items import current_key
from scales.actions.builds import rebuild
from scales.models import Build
from scalewright.errors import some_of
from scalewright.irt import building, rules
from scalewright.irt.records import Overrule

_DONE = {"keep": "kept", "remove": "removed", "reset": "left to the loop", "relabel": "relabelled"}


@dataclass(frozen=True)
class Decision:
    item: str
    action: Literal["keep", "remove", "relabel", "reset"]  # `reset` undoes `keep` and `remove`
    reason: str
    label: str = ""  # for `relabel`


def finished(build: Build) -> building.Build:
    if build.outcome is None:
        raise Refused(f"{build} has not finished.")
    return build.outcome


@transaction.atomic
def overrule(build: Build, decisions: Sequence[Decision], *, actor: User) -> Build:
    """Start a new build of the same answers, with these decisions added to those of `build`."""
    require_admin(actor)
    study, outcome = lock_study(build.study, actor), finished(build)
    if not decisions:
        raise Refused("Give at least one decision.")
    standing = {(o.item, o.action == "relabel"): o for o in build.overrules}
    excluded, log = list(build.excluded), []
    for decision in decisions:
        item, action, reason = decision.item, decision.action, note(decision.reason, "reason")
        if (fate := outcome.fates.get(item)) is None:
            raise Refused(f"{build} has no item {some_of([item])}.")
        if bool(decision.label) != (action == "relabel"):
            raise Refused("Give a new gold label when correcting one, and only then.")
        if action == "keep" and fate.removal and fate.removal.reason == rules.CONSTANT:
            raise Refused(
                f"'{item}' has no curve, so it cannot be kept. {fate.removal.explanation}"
            )
        label = _relabel(build, study, item, decision.label, actor) if decision.label else ""
        earlier = standing.pop((item, bool(label)), None)
        if not label and item in excluded:
            excluded.remove(item)
        elif action == "reset" and not earlier:
            raise Refused(f"Nobody has kept or removed '{item}', so there is nothing to undo.")
        is_restored = label and build.key and build.key.as_key().given.get(item) == label
        if action != "reset" and not is_restored:
            standing[item, bool(label)] = Overrule(item, action, reason, label)
        log.append((action, f"{_DONE[action]} '{item}'{label and f' as {label}'}", reason))

    known = set(study.builds.values_list("pk", flat=True))
    new = rebuild(build, overrules=list(standing.values()), excluded=excluded, actor=actor)
    for action, done, reason in log if new.pk not in known else ():
        audit(study, actor, f"item.{action}", f"{done} for build {new.pk}: {reason}")
    return new


def _relabel(build: Build, study: Study, item: str, label: str, actor: User) -> str:
    """Correct the study's key too, so that later builds do not bring the fault back."""
    key = build.corrected_key()
    if key is None or not build.answers.can_regrade(item):
        raise Refused(
            f"{build} holds only right and wrong for '{item}', so it cannot be graded again. If "
            "the study has the labels, build again from today's answers first."
        )
    if current_key(study).given.get(item) != label:
        correct_gold(study, {item: storable(label, "label")}, actor=actor)
    if (label := current_key(study).gold[item]) not in key.labels:
        raise Refused(f"'{label}' was not a label when {build} was made.")
    if label == key.given.get(item):
        raise Refused(f"'{label}' is already the gold label of '{item}' in {build}.")
    return label


@transaction.atomic
def decline(build: Build, reason: str, *, actor: User) -> None:
    """Take a build off the queue, telling its researchers why. It can still be published."""
    require_admin(actor)
    study, reason = lock_study(build.study, actor), note(reason, "reason")
    finished(build)
    if not Build.objects.filter(pk=build.pk, publication=None).exists():
        raise Refused(f"{build} is published. Withdraw the scale instead.")
    if Build.objects.filter(pk=build.pk).exclude(declined=reason).update(declined=reason):
        audit(study, actor, "build.declined", f"declined build {build.pk}: {reason}")
