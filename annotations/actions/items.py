"""A study's items: uploading, sampling, giving roles and excluding. Each is all or nothing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction

from annotations.actions import Refused, audit, lock_draft, lock_study, note, places
from annotations.actions.keys import require_labels, save_key
from annotations.analysis.languages import SAMPLE, label_languages, other_languages
from annotations.models import Item, StagedFile, Study, User
from annotations.models.items import ItemQuerySet, current_key
from scalewright.errors import count, some_of
from scalewright.formats.files import Source, name_of
from scalewright.formats.items import ItemTable, item_table, read_items
from scalewright.tasks.items import MAX_ID_LENGTH, MAX_ITEMS, Columns, Items, Role
from scalewright.tasks.key import Key
from scalewright.tasks.sampling import stratified_sample

_STORED = ("content", "role", "set", "feedback", "tags", "excluded", "other_language")


@dataclass(frozen=True)
class Reading:
    """How to read a file of items."""

    columns: Columns = field(default_factory=dict)  # those not named are guessed
    labels: Sequence[str] = ()  # what annotators choose from, in order; by default the gold labels
    role: Role = Role.TEST  # for rows that state none
    add: bool = False  # to the study's items, instead of replacing them
    skip_bad_rows: bool = False


def preview_items(study: Study, table: ItemTable, how: Reading) -> Items:
    """Read the table as an upload would, and store nothing."""
    in_use = how.add or study.annotators.exists()
    numbered = study.items.filter(name__regex=r"^(row-)?[0-9]{1,9}$") if how.add else ()
    items = read_items(
        table,
        study.item_kind,
        how.columns,
        labels=how.labels or (study.labels if in_use else ()),
        role=how.role,
        first_number=max((int(item.name.removeprefix("row-")) for item in numbered), default=0) + 1,
    )
    return with_languages(study, items, add=how.add)


def with_languages(study: Study, items: Items, *, add: bool = False) -> Items:
    """Flag those in another language, unless telling languages apart is the study's task."""
    if label_languages(items.labels):
        return items
    beside = list(study.items.values_list("content", flat=True)[:SAMPLE]) if add else []
    found = other_languages(study, [row.content for row in items.rows], beside)
    rows = [
        replace(row, other_language=code) if code else row
        for row, code in zip(items.rows, found, strict=True)
    ]
    return replace(items, rows=rows)


def flag_languages_again(study: Study) -> None:
    items = [] if label_languages(study.labels) else list(study.items.only("content"))
    found = other_languages(study, [item.content for item in items])
    study.items.exclude(other_language="").update(other_language="")
    flagged = [
        Item(pk=item.pk, other_language=code)
        for item, code in zip(items, found, strict=True)
        if code
    ]
    Item.objects.bulk_update(flagged, ["other_language"], batch_size=500)


def upload_items(study: Study, file: Source, how: Reading | None = None, *, actor: User) -> str:
    table, how = item_table(file), how or Reading()
    return accept_items(study, preview_items(study, table, how), how, table.name, actor=actor)


def accept_items(study: Study, items: Items, how: Reading, origin: str, *, actor: User) -> str:
    """Replace a draft's items with those previewed, or add them, and return what was done."""
    if not how.skip_bad_rows or not items.rows:
        items.require_sound()
    with transaction.atomic():
        study = lock_draft(study, actor, "Items can be changed")
        if not (how.add or items.columns["item"]) and study.annotators.exists():
            raise Refused("These items have answers, so the file needs ids to match them by.")
        replaced = 0 if how.add else study.items.count()
        store_items(study, items, add=how.add)
        study.staged_files.filter(user=actor).delete()
        done = f"{'added' if how.add else 'uploaded'} {count(len(items.rows), 'item')}"
        if replaced:
            done += f" in place of {replaced:,}"
        if items.problems:
            done += f", leaving out {count(len(items.problems), 'row')}"
        if flagged := sum(bool(row.other_language) for row in items.rows):
            done += f", and flagged {flagged:,} in another language"
        audit(study, actor, "items.uploaded", f"{done} from {origin}")
    return done


def store_items(study: Study, items: Items, *, add: bool = False) -> None:
    names = {row.name for row in items.rows}
    present = set(study.items.values_list("name", flat=True))
    if present and (add or study.has_text) and any(r.content for r in items.rows) != study.has_text:
        raise Refused(
            "Either every item has its text or none has. To give only gold labels to the present "
            "items, correct the gold labels instead."
        )
    if add or study.annotators.exists():
        require_labels(items.labels, in_use=study.labels)
    study.previews.delete()
    if add:
        if again := sorted(names & present):
            raise Refused(f"The study already has the items {some_of(again)}.")
        if len(names | present) > MAX_ITEMS:
            raise Refused(f"A study holds at most {MAX_ITEMS:,} items.")
    else:
        answered = dict(study.items.exclude(answers=None).values_list("name", "content"))
        if missing := sorted(answered.keys() - names):
            raise Refused(f"The file leaves out items that have answers: {some_of(missing)}.")
        if reworded := [
            r.name for r in items.rows if (answered.get(r.name) or r.content) != r.content
        ]:
            raise Refused(
                f"The file changes the text of items that have answers: {some_of(reworded)}."
            )
        study.items.filter(answers=None).delete()
    Item.objects.bulk_create(
        (
            Item(study=study, name=row.name, **{name: getattr(row, name) for name in _STORED})
            for row in items.rows
        ),
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["study", "name"],
        update_fields=[name for name in _STORED if name != "excluded"],
    )
    kept = current_key(study).only(present if add else ())
    gold = kept.gold | {row.name: row.gold for row in items.rows if row.gold}
    save_key(study, Key(gold, items.labels, kept.by_crowd))


@transaction.atomic
def stage_file(study: Study, name: str, data: bytes, *, actor: User) -> StagedFile:
    study = lock_draft(study, actor, "Items can be changed")
    study.staged_files.filter(user=actor).delete()
    return study.staged_files.create(user=actor, name=name_of(name), data=data)


def sample_pool(study: Study) -> dict[str, dict[str, str]]:
    """The items that a sample is drawn from, each with the columns that it can be drawn by."""
    gold = {} if study.item_kind.form else current_key(study).gold
    pool = study.items.in_use(Role.TEST, Role.SPARE)
    return {
        name: ({"gold": gold[name]} if name in gold else {}) | tags
        for name, tags in pool.values_list("name", "tags")
    }


@transaction.atomic
def draw_sample(
    study: Study,
    *,
    strata: Mapping[str, Sequence[str]],
    size: int,
    seed: int,
    sets_by: str = "",
    actor: User,
) -> str:
    """Make a stratified sample the test items, and the rest spare. It can be drawn again."""
    study = lock_draft(study, actor, "A sample can be drawn")
    if sets_by and sets_by not in strata:
        raise Refused(f"To make sets by {some_of([sets_by])}, draw the sample by it too.")
    pool = sample_pool(study)
    drawn = stratified_sample(pool, strata, size, seed)
    study.items.in_use(Role.TEST, Role.SPARE).update(role=Role.SPARE, set="")
    study.items.filter(name__in=drawn).update(role=Role.TEST)
    for value in {pool[name][sets_by] for name in drawn} if sets_by else ():
        study.items.filter(name__in=[n for n in drawn if pool[n][sets_by] == value]).update(
            set=value
        )
    done = f"drew {count(len(drawn), 'item')} of {len(pool):,}"
    groups = " × ".join(f"{c} ({', '.join(values) or 'all'})" for c, values in strata.items())
    audit(study, actor, "items.sampled", f"{done}: {size} per {groups or 'study'}, seed {seed}")
    return done


@transaction.atomic
def edit_items(
    study: Study,
    names: Collection[str],
    *,
    role: Role | None = None,
    set: str | None = None,
    feedback: str | None = None,
    actor: User,
) -> str:
    study = lock_draft(study, actor, "An item's role, set and feedback can be changed")
    items = _named(study, names)
    key = current_key(study)
    if (
        role
        and Role(role).needs_gold
        and (bare := [name for name in names if name not in key.given])
    ):
        raise Refused(f"A {role} item needs a gold label, and {some_of(bare)} has none.")
    if len(set or "") > MAX_ID_LENGTH:
        raise Refused(f"A set's name has at most {MAX_ID_LENGTH} characters.")
    if role and set is None:  # a check taken from one set is meant for everyone
        set = ""
    given = {"role": role, "set": set, "feedback": feedback}
    changes = {k: note(v, k, required=False) for k, v in given.items() if v is not None}
    done = f"changed {count(items.update(**changes) if changes else 0, 'item')}"
    audit(study, actor, "items.edited", f"set the {', '.join(changes)} of {some_of(names)}")
    return done


@transaction.atomic
def exclude_items(study: Study, names: Collection[str], reason: str, *, actor: User) -> str:
    """Stop dealing these out, and leave them out of builds and exports. Their answers are kept."""
    study = lock_study(study, actor)
    items, reason = _named(study, names), note(reason, "reason")
    if study.state != Study.State.DRAFT and items.filter(role=Role.SCREENING).exists():
        raise Refused("A screening item stays, so that everyone takes the same test.")
    done = f"excluded {count(items.update(excluded=reason), 'item')}"
    places.settle(study)  # an excluded check fails nobody
    audit(study, actor, "items.excluded", f"excluded {some_of(names, 20)}: {reason}")
    return done


@transaction.atomic
def restore_items(study: Study, names: Collection[str], *, actor: User) -> str:
    study = lock_study(study, actor)
    items = _named(study, names).exclude(excluded="")
    never_shown = items.filter(is_dealt=False, answers=None).exclude(role=Role.CHECK)
    if study.state != Study.State.DRAFT and never_shown:
        raise Refused(f"The study opened without {some_of(never_shown)}, so they stay out.")
    done = f"restored {count(items.update(excluded=''), 'item')}"
    places.settle(study)
    audit(study, actor, "items.restored", f"restored {some_of(names, 20)}")
    if study.state != Study.State.DRAFT:
        done += ", though people who joined meanwhile will not have answered them"
    return done


def _named(study: Study, names: Collection[str]) -> ItemQuerySet:
    if not names:
        raise Refused("Choose at least one item.")
    present = frozenset(study.items.values_list("name", flat=True))
    if unknown := [name for name in names if name not in present]:
        raise Refused(f"The study has no item {some_of(unknown)}.")
    return study.items.filter(name__in=names)
