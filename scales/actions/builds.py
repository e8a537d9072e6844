"""Ask for a build."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction

from annotations.actions import Refused, audit, jobs, lock_study
from annotations.models import Answer, Job, KeyVersion, Study, User
from annotations.models.items import current_key
from scales.models.builds import Build
from scalewright import Policy
from scalewright.errors import some_of
from scalewright.irt.records import Overrule
from scalewright.irt.splitting import check_split
from scalewright.tasks.items import Role

NO_GOLD = "No test item has a gold label. Set some, or key the items by the crowd."
_WITH_THE_SNAPSHOT = ("snapshot", "sources", "screening", "people_left_out", "items_left_out")


@transaction.atomic
def start_build(
    study: Study,
    *,
    by_label: bool,
    exclude: Sequence[str] = (),
    policy: Policy | None = None,
    actor: User,
) -> Build:
    """Queue a build of today's answers."""
    study = lock_study(study, actor)
    require_answers(study)
    names = set(study.items.filter(role=Role.TEST).values_list("name", flat=True))
    if unknown := [name for name in exclude if name not in names]:
        raise Refused(f"Cannot exclude {some_of(unknown)}: the study has no such item.")
    request = {"by_label": by_label, "excluded": sorted(set(exclude)), "decisions": []}
    return _queue(study, None, policy or Policy(), actor, key=study.keys.last(), **request)


@transaction.atomic
def rebuild(
    parent: Build,
    *,
    by_label: bool | None = None,
    policy: Policy | None = None,
    overrules: Sequence[Overrule] | None = None,
    excluded: Sequence[str] | None = None,
    fresh: bool = False,
    actor: User,
) -> Build:
    """Queue a build like `parent` but for what is given, on its snapshot unless `fresh`."""
    study = lock_study(parent.study, actor)
    overrules = parent.overrules if overrules is None else overrules
    if fresh:
        require_answers(study)
        gold = current_key(study).gold
        overrules = [o for o in overrules if o.label in ("", gold.get(o.item))]
        answers: dict[str, Any] = {"key": study.keys.last()}
    elif parent.snapshot is None:
        raise Refused(f"{parent} has no snapshot of answers. Build from today's answers instead.")
    else:
        answers = {name: getattr(parent, name) for name in ("key", *_WITH_THE_SNAPSHOT)}
    return _queue(
        study,
        parent,
        policy or Policy(**parent.policy),
        actor,
        by_label=parent.by_label if by_label is None else by_label,
        excluded=parent.excluded if excluded is None else list(excluded),
        decisions=[asdict(overrule) for overrule in overrules],
        **answers,
    )


def require_answers(study: Study) -> None:
    if not Answer.objects.filter(participant__in=study.annotators).exists():
        raise Refused("There are no answers to build from yet.")


def require_labels(key: KeyVersion | None) -> None:
    if not (key and key.gold):
        raise Refused("Splitting by label needs gold labels. Upload a key, or key by the crowd.")
    check_split(key.as_key(), "label")


def _queue(
    study: Study, parent: Build | None, policy: Policy, actor: User, **request: Any
) -> Build:
    """Asking again for a build that is under way returns it."""
    if request["by_label"]:
        require_labels(request["key"])
    if request["by_label"] and policy.benchmark:
        raise Refused("A benchmark makes one scale, and cannot be split by label.")
    request |= {"parent": parent, "policy": asdict(policy), "is_fresh": "snapshot" not in request}
    asked = {name: value for name, value in request.items() if name not in _WITH_THE_SNAPSHOT}
    for other in study.builds.filter(job__state__in=Job.PENDING).defer("snapshot"):
        if all(getattr(other, name) == value for name, value in asked.items()):
            return other
    build = study.builds.create(job=jobs.enqueue("scales.tasks.run_build"), **request)
    done = f"started build {build.pk}"
    if parent:
        done += f" from build {parent.pk}, on {'new' if build.is_fresh else 'the same'} answers"
    elif build.excluded:
        done += f", without {some_of(build.excluded, 20)}"
    done += "; by label" if build.by_label else "; all items together"
    done += "; as a benchmark of models" * (policy.benchmark and not parent)
    for change in policy.changes(Policy(**parent.policy) if parent else None):
        done += f"; {change.name} {change.before} → {change.after}"
    audit(study, actor, "build.started", done)
    return build
