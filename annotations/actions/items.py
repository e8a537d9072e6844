"""A study's items and gold labels. Each upload is all or nothing."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from annotations.actions import Refused, audit, lock_study
from annotations.models import Answer, Item, Study, User
from scalewright.errors import count, some_of
from scalewright.formats.files import Source, name_of
from scalewright.formats.items import ItemRow, read_items
from scalewright.tasks.key import Key
from scalewright.tasks.kinds import KINDS

MAX_ITEMS = 50_000
MAX_LABELS = 200
MAX_ID_LENGTH = 200


def upload_items(study: Study, file: Source, *, labels: Sequence[str] = (), actor: User) -> str:
    """Replace a draft's items or, given only a key, correct gold labels. Returns what was done.

    `labels` is what annotators choose from, in order. By default it is the gold labels.
    """
    rows = read_items(file, KINDS[study.kind])
    if len(rows) > MAX_ITEMS:
        raise Refused(f"A study holds at most {MAX_ITEMS:,} items, and this has {len(rows):,}.")
    by_name = {row.id or str(number): row for number, row in enumerate(rows, start=1)}
    require_short(by_name)
    with transaction.atomic():
        study = lock_study(study, actor)
        in_use = study.state != Study.State.DRAFT or study.participants.exists()
        if in_use and study.labels and labels and list(labels) != study.labels:
            raise Refused(f"The labels are in use, and stay {some_of(study.labels, 12)}.")
        before = study.keys.last()
        old = before.gold if before else {}
        if not rows[0].content and study.items.exists() and (in_use or study.has_text):
            _require_no_new_checks(study, by_name)
            key = _corrected(study, old, _key_of(by_name, labels or study.labels))
            changed = sum(old.get(name) != label for name, label in key.gold.items())
            done = f"set {count(changed, 'gold label')}"
        elif study.state != Study.State.DRAFT:
            raise Refused(
                "Items can be changed only while the study is a draft. To correct gold labels, "
                "upload just the item and gold columns."
            )
        else:
            key = _key_of(by_name, labels or (study.labels if in_use else ()))
            _replace(study, by_name)
            done = f"uploaded {count(len(rows), 'item')}"
        _require_regradable(
            study, [n for n, label in key.gold.items() if old.get(n, label) != label]
        )
        study.keys.create(gold=key.gold, labels=key.labels)
        audit(study, actor, "items.uploaded", f"{done} from {name_of(file)}")
    return done


def require_short(ids: Iterable[str]) -> None:
    if long := [text for text in ids if len(text) > MAX_ID_LENGTH]:
        raise Refused(f"An id has at most {MAX_ID_LENGTH} characters: {some_of(long, 1)} has more.")


def _key_of(rows: dict[str, ItemRow], labels: Sequence[str]) -> Key:
    labels = list(labels) or Key.of({name: row.gold for name, row in rows.items()}).labels
    if len(labels) > MAX_LABELS:
        raise Refused(f"A study has at most {MAX_LABELS} labels, and this has {len(labels):,}.")
    key = Key({}, labels)
    for name, row in rows.items():
        if (position := key.match(row.gold)) is None:
            raise Refused(f"{row.place}: '{row.gold}' is not one of {some_of(labels, 12)}.")
        key.gold[name] = labels[position]
    return key


def _require_no_new_checks(study: Study, rows: dict[str, ItemRow]) -> None:
    ordinary = study.items.filter(is_check=False).values_list("name", flat=True)
    if marked := [name for name in ordinary if name in rows and rows[name].is_check]:
        raise Refused(
            f"Correcting gold labels cannot make {some_of(marked)} an attention check. "
            "Mark checks when you first upload the items, before any responses."
        )


def _corrected(study: Study, old: dict[str, str], corrections: Key) -> Key:
    names = list(study.items.values_list("name", flat=True))
    # A key that covers the whole study may cover more. In a partial one, a strange id is a typo.
    if (unknown := corrections.gold.keys() - set(names)) and set(names) - corrections.gold.keys():
        raise Refused(f"The study has no item {some_of(sorted(unknown))}.")
    key = Key(old | corrections.gold, corrections.labels).only(names)
    if lacking := [name for name in names if key.gold.get(name) not in key.labels]:
        raise Refused(f"The key needs a gold label for {some_of(lacking)} too.")
    return key


def _replace(study: Study, rows: dict[str, ItemRow]) -> None:
    answered = set(study.items.exclude(answers=None).values_list("name", flat=True))
    if answered and any(row.id is None for row in rows.values()):
        raise Refused(
            "These items have answers, so the file needs an item column to match them by."
        )
    if lost := sorted(answered - rows.keys()):
        raise Refused(f"The file leaves out items that have answers: {some_of(lost)}.")
    study.items.filter(answers=None).delete()
    Item.objects.bulk_create(
        [
            Item(study=study, name=n, content=r.content, is_check=r.is_check)
            for n, r in rows.items()
        ],
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["study", "name"],
        update_fields=["content", "is_check"],
    )


def _require_regradable(study: Study, changed: list[str]) -> None:
    """Answers uploaded as 1 and 0 were graded by the old label, and cannot follow a new one."""
    graded = Answer.objects.filter(item__study=study, participant__upload__is_graded=True)
    if (
        stuck := graded.filter(item__name__in=changed)
        .values_list("item__name", flat=True)
        .distinct()
    ):
        raise Refused(
            f"The answers to {some_of(stuck)} were uploaded as 1 and 0, so they cannot be graded "
            "again. Leave such an item out of the build, or remove that upload first."
        )
