"""Gold labels, from a researcher or from the crowd. Every change is a new version of the key."""

from collections.abc import Iterable, Mapping, Sequence

from django.db import transaction

from annotations.actions import (
    Refused,
    audit,
    lock_draft,
    lock_study,
    places,
    require_manager,
    storable,
)
from annotations.analysis.languages import label_languages
from annotations.analysis.tally import Tally
from annotations.models import Answer, Study, User
from annotations.models.items import current_key
from scalewright.errors import InputError, count, some_of
from scalewright.evaluation.agreement import CROWD_KEY_VOTES
from scalewright.formats.clue_studies import submission_in
from scalewright.formats.files import Source, name_of, read_bytes
from scalewright.formats.keys import gold_in
from scalewright.formats.tables import table_in
from scalewright.tasks.items import check_labels
from scalewright.tasks.key import Key


def save_key(study: Study, key: Key) -> None:
    """Answers uploaded as 1 and 0 were graded by the old label, and cannot follow a new one."""
    changed = {name for name, old in current_key(study).gold.items() if key.gold.get(name) != old}
    graded = Answer.objects.filter(participant__upload__in=study.uploads.filter(is_graded=True))
    if changed and (stuck := changed & set(graded.values_list("item__name", flat=True).distinct())):
        raise Refused(
            f"The answers to {some_of(sorted(stuck))} were uploaded as 1 and 0, so they cannot be "
            "graded again. Exclude such an item, or remove that upload first."
        )
    study.keys.create(gold=key.gold, labels=key.labels, by_crowd=key.by_crowd)


def require_labels(labels: Sequence[str], *, in_use: Iterable[str]) -> None:
    if lost := sorted(set(in_use) - set(labels)):
        raise Refused(f"The labels must still include {some_of(lost)}, which are in use.")


@transaction.atomic
def correct_gold(study: Study, gold: Mapping[str, str], *, actor: User) -> str:
    """Set these items' gold labels. Stored answers are graded by them from now on."""
    study, kind = lock_study(study, actor), study.item_kind
    old, contents = current_key(study), dict(study.items.values_list("name", "content"))
    if not contents:
        raise Refused("Upload the items first.")
    # A key that covers the whole study may cover more. In a partial one, a strange id is a typo.
    if (unknown := gold.keys() - contents.keys()) and contents.keys() - gold.keys():
        raise Refused(f"The study has no item {some_of(sorted(unknown))}.")
    names = [name for name in gold if name in contents]
    labels = old.labels or ([] if kind.form else Key.of({}, gold.values()).labels)
    check_labels(labels)
    read = kind.read_golds([contents[n] for n in names], [gold[n] for n in names], labels)
    new = {}
    for name, label in zip(names, read, strict=True):
        if isinstance(label, InputError):
            raise Refused(f"Item '{name}': {label}.")
        new[name] = label
    save_key(study, Key(old.gold | new, labels, [n for n in old.by_crowd if n not in new]))
    places.settle(study)  # a corrected check can change who failed
    changed = [name for name, label in new.items() if old.gold.get(name) != label]
    done = f"set {count(len(changed), 'gold label')}"
    audit(study, actor, "key.corrected", f"{done}: {some_of(changed, 20)}".rstrip(": "))
    return done


def upload_gold(study: Study, file: Source, *, actor: User) -> str:
    require_manager(study, actor)
    name, data = name_of(file), read_bytes(file)
    items = list(study.items.values_list("name", flat=True))
    table = submission_in(name, data, current_key(study), items) or table_in(name, data)
    return correct_gold(study, gold_in(table), actor=actor)


@transaction.atomic
def set_labels(study: Study, labels: Sequence[str], *, actor: User) -> str:
    """Say what annotators choose from, and in which order."""
    study = lock_draft(study, actor, "The labels can be changed")
    if not study.has_text or study.item_kind.has_own_labels:
        raise Refused("Labels are listed for items that have text, and no options of their own.")
    old, labels = current_key(study), [storable(label, "label").strip() for label in labels]
    check_labels(labels)
    require_labels(labels, in_use=old.labels if study.annotators.exists() else _in_gold(old))
    study.previews.delete()
    save_key(study, Key(old.gold, labels, old.by_crowd))
    if label_languages(labels):
        study.items.update(other_language="")
    audit(study, actor, "labels.set", f"set the labels to {some_of(labels, 12)}")
    return f"set {count(len(labels), 'label')}"


def _in_gold(key: Key) -> Iterable[str]:
    golds, form = key.gold.values(), key.form
    return (span.type for gold in golds for span in form.spans(gold)) if form else golds


def key_by_crowd(study: Study, *, actor: User) -> str:
    """Give each item without a gold label its clear majority. Doing it again counts afresh."""
    # Outside the transaction, since on SQLite every annotator waits for it.
    tally = Tally(study)
    majority = tally.votes.crowd_key().gold if tally.has_votes else {}
    with transaction.atomic():
        study = lock_study(study, actor)
        old = current_key(study)
        wanted = [name for name in tally.test_items["name"] if name not in old.given]
        new = {name: majority[name] for name in wanted if name in majority}
        if not wanted:
            raise Refused("Every test item has a gold label already.")
        if not new and not old.by_crowd:
            raise Refused(
                f"No item without a gold label has {CROWD_KEY_VOTES} votes and a clear majority."
            )
        save_key(study, Key(old.given | new, old.labels, list(new)))
        done = f"keyed {len(new):,} of {count(len(wanted), 'item')} by the crowd"
        audit(study, actor, "key.by_crowd", done)
    return done
