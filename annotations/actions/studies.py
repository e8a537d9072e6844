"""A study's settings, its people, and its life: draft, open, paused, closed."""

import math
import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import ProtectedError, QuerySet
from django.utils import timezone

from annotations.actions import (
    Refused,
    audit,
    lock_draft,
    lock_study,
    places,
    set_checked,
    storable,
)
from annotations.actions.items import flag_languages_again
from annotations.actions.keys import save_key
from annotations.dealing import Deck
from annotations.models import Prolific, Study, User
from annotations.models.items import current_key
from annotations.models.studies import ADJUSTABLE, SETTING_NAMES, STUDY_RULES
from scalewright.errors import count, some_of
from scalewright.tasks.items import Role
from scalewright.tasks.kinds import KINDS

MAX_ITEMS_EACH = 5000

State = Study.State


@transaction.atomic
def create_study(*, actor: User, **settings: Any) -> Study:
    if not actor.is_researcher:
        raise PermissionDenied
    study = Study(owner=actor)
    _apply(study, settings, actor)
    audit(study, actor, "study.created", "created the study")
    return study


@transaction.atomic
def edit_study(study: Study, *, actor: User, **settings: Any) -> Study:
    """Change the given settings. Once the study has opened, only some can change."""
    study = lock_study(study, actor)
    before = settings_of(study)
    had_text = study.has_text
    _apply(study, settings, actor)
    changed = [name for name, value in settings_of(study).items() if value != before[name]]
    if study.state != State.DRAFT and (locked := [n for n in changed if n not in ADJUSTABLE]):
        raise Refused(
            f"Only a draft can change {some_of(locked)}: everyone must meet the same study. "
            "To start afresh, copy it."
        )
    forms = {KINDS[before["kind"]].form, study.item_kind.form}
    if "kind" in changed and (had_text or (len(forms) > 1 and study.items.exists())):
        raise Refused("The kind cannot change, now that items of this kind are uploaded.")
    if study.answers_per_item and study.answers_per_item < (before["answers_per_item"] or math.inf):
        places.shrink(study)
    if "language" in changed:
        flag_languages_again(study)
    if changed:
        audit(study, actor, "study.edited", f"changed {some_of(changed, 20)}")
    return study


def settings_of(study: Study) -> dict[str, Any]:
    values = {name: getattr(study, name) for name in SETTING_NAMES}
    return values | {rule: sorted(s.pk for s in values[rule].all()) for rule in STUDY_RULES}


def _apply(study: Study, settings: Mapping[str, Any], actor: User) -> None:
    set_checked(study, {name: v for name, v in settings.items() if name not in STUDY_RULES})
    study.save()
    for rule in settings.keys() & STUDY_RULES:
        # A rule would tell its author who took part in a study that is not theirs to see.
        if unknown := set(settings[rule]) - set(
            rule_choices(study, actor).values_list("pk", flat=True)
        ):
            raise Refused(f"{rule}: You manage no other study {some_of(sorted(unknown))}.")
        getattr(study, rule).set(settings[rule])
    if both := study.not_after.all() & study.only_after.all():
        raise Refused(f"Nobody could enter: {some_of(both)} is both required and ruled out.")


def rule_choices(study: Study, actor: User) -> QuerySet[Study]:
    """The studies that an entry rule may name: the actor's own, and those it names already."""
    named = [other.pk for rule in STUDY_RULES for other in getattr(study, rule).all()]
    usable = Study.objects.managed_by(actor) | Study.objects.filter(pk__in=named)
    return usable.exclude(pk=study.pk).order_by("-pk")


def obstacle(deck: Deck) -> str | None:
    """Why annotators could not take the study as it stands, if there is a reason."""
    study = deck.study
    if not deck.n_items:
        return "Upload items before opening the study. At least one must be a test item."
    if not study.items.in_use(Role.TEST).exists():
        return "Every test item is excluded."
    if not study.has_text:
        return "These items have no text to show. Upload them again, with their text."
    if len(study.labels) < (fewest := study.item_kind.fewest_labels):
        wanted = "two labels" if fewest == 2 else "one label"
        return f"Annotators need at least {wanted}. List them under Items."
    if deck.most_tests > MAX_ITEMS_EACH:
        return (
            f"One annotator can be given at most {MAX_ITEMS_EACH:,} items. Draw a sample, or "
            "choose blocks in the settings."
        )
    if len(deck.sets) > 1 and "" in deck.sets:
        loose = study.items.in_use(Role.TEST).filter(set="")
        return f"Some test items have a set, and these have none: {some_of(loose)}."
    others = study.items.in_use(Role.PRACTICE, Role.SCREENING, Role.CHECK)
    if not deck.has_blocks and (lost := others.exclude(set__in=["", *deck.sets])):
        return f"Nobody would see {some_of(lost)}: no test item is in the set '{lost[0].set}'."
    fewest = min(len(deck.others(Role.SCREENING, name)) for name in deck.sets)
    if (study.screening_pass or 0) > fewest:
        return (
            f"Passing takes {count(study.screening_pass or 0, 'right answer')}, and there are "
            f"only {count(fewest, 'screening item')}."
        )
    return None


def lacks_checks(deck: Deck) -> bool:
    """Whether some annotator would get none, though checks are wanted."""
    each_has_one = all(deck.others(Role.CHECK, name) for name in deck.sets)
    return deck.study.checks_each != 0 and not each_has_one


@transaction.atomic
def open_study(study: Study, *, actor: User) -> None:
    """Start or resume letting people in. A draft that lacks an attention check is given one."""
    study = lock_study(study, actor)
    if study.state == State.CLOSED:
        raise Refused("This study is already closed. To run it again, copy it.")
    if study.state == State.DRAFT:
        deck = Deck(study)
        if reason := obstacle(deck):
            raise Refused(reason)
        if lacks_checks(deck):
            _add_check(study)
        study.items.in_use(Role.TEST).update(is_dealt=True)
        study.staged_files.all().delete()
    _move(study, State.OPEN, "opened", actor)


def _add_check(study: Study) -> None:
    content, label = study.item_kind.attention_check(study.labels)
    name, key = f"check-{secrets.token_hex(3)}", current_key(study)
    study.items.create(name=name, content=content, role=Role.CHECK)
    save_key(study, replace(key, gold=key.gold | {name: label}))


@transaction.atomic
def pause_study(study: Study, *, actor: User) -> None:
    """Let nobody new in. Those who have started can finish."""
    study = lock_study(study, actor)
    if study.state not in (State.OPEN, State.PAUSED):
        raise Refused("Only an open study can be paused.")
    _move(study, State.PAUSED, "paused", actor)


@transaction.atomic
def close_study(study: Study, *, actor: User) -> None:
    """Stop collecting answers, for good."""
    _move(lock_study(study, actor), State.CLOSED, "closed", actor)


def _move(study: Study, state: State, verb: str, actor: User) -> None:
    if study.state != state:  # so that a double click does no more than one
        study.state = state
        study.save()
        audit(study, actor, f"study.{verb}", f"{verb} the study")
        if state != State.OPEN:  # the next look at Prolific pauses or stops it there too
            there = Prolific.objects.filter(study=study)
            there.filter(requested__in=["PUBLISH", "START"]).update(requested="")
            there.update(due_at=timezone.now())


MOVES = {"open": open_study, "pause": pause_study, "close": close_study}


@transaction.atomic
def delete_draft(study: Study, *, actor: User) -> None:
    study = lock_draft(study, actor, "A study can be deleted")
    if not study.is_owned_by(actor):
        raise PermissionDenied
    if study.annotators.exists():
        raise Refused("This study has responses, so it is kept.")
    try:
        study.delete()
    except ProtectedError as error:
        raise Refused("This study has builds, so it is kept.") from error


@transaction.atomic
def set_collaborator(study: Study, username: str, *, wanted: bool, actor: User) -> None:
    """Collaborators can do all that the owner can, except this and deleting the study."""
    study = lock_study(study, actor)
    if not study.is_owned_by(actor):
        raise PermissionDenied
    user = User.objects.filter(username__iexact=storable(username, "username").strip()).first()
    if user is None or (wanted and not user.is_researcher):
        raise Refused(f"There is no researcher {some_of([username])}. An admin can invite them.")
    if user == study.owner or study.collaborators.contains(user) == wanted:
        return
    if wanted:
        study.collaborators.add(user)
    else:
        study.collaborators.remove(user)
        study.previews.delete()  # an address of one would still show them items
    verb = "added" if wanted else "removed"
    audit(study, actor, f"collaborator.{verb}", f"{verb} {user} as a collaborator")
