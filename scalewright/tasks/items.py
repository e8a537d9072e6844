"""A study's items before they are stored, and what makes one sound, wherever it came from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from scalewright.errors import InputError, count, is_storable, some_of
from scalewright.tasks.key import CODES, MISSING, plain
from scalewright.tasks.kinds import Content, Kind
from scalewright.tasks.open_answers import EXCERPT

type Columns = Mapping[str, Sequence[str]]  # a field's name → the headers that hold it

MAX_ITEMS = 50_000
MAX_LABELS = 200
MAX_ID_LENGTH = 200
NO_GOLD = {*MISSING, "-"}  # SNLI writes a dash where its annotators had no majority


class Role(StrEnum):
    TEST = "test"  # what the study is about
    CHECK = "check"
    SCREENING = "screening"
    PRACTICE = "practice"
    SPARE = "spare"  # kept, but shown to nobody

    @property
    def needs_gold(self) -> bool:
        return self not in (Role.TEST, Role.SPARE)


_FLAGS = {**CODES, "yes": 1, "y": 1, "x": 1, "no": 0, "n": 0}
_ROLES = {role.value: role for role in Role} | {"attention check": Role.CHECK}
_ROLES |= {flag: Role.CHECK if value else Role.TEST for flag, value in _FLAGS.items()}


@dataclass(frozen=True)
class ItemRow:
    place: str
    name: str
    content: Content  # empty if the file is only a key. Before `check_items`, each field's cells.
    gold: str = ""
    role: str = ""
    set: str = ""
    feedback: str = ""
    excluded: str = ""
    tags: dict[str, str] = field(default_factory=dict)  # columns that a sample can be drawn by
    other_language: str = ""  # than the study's
    overflows: bool = False  # it has cells beyond the header


@dataclass(frozen=True)
class Items:
    rows: list[ItemRow]  # those without a problem
    labels: list[str]
    problems: list[str]  # one for each other row
    columns: Columns = field(default_factory=dict)  # that they were read from

    def require_sound(self) -> None:
        if self.problems:
            more = len(self.problems) - 5
            rest = f" And {count(more, 'more row')}." if more > 0 else ""
            raise InputError(" ".join(self.problems[:5]) + rest)


def check_items(rows: Sequence[ItemRow], kind: Kind, labels: Sequence[str] = ()) -> Items:
    """Settle each row's content, role and gold label, or say what is wrong with it."""
    problems: dict[int, str] = {}
    sound: dict[int, ItemRow] = {}
    places: dict[str, str] = {}
    listed = set(map(plain, labels)) | ({"-"} if any(row.gold == "+" for row in rows) else set())
    has_text = any(row.content for row in rows)
    for at, row in enumerate(rows):
        try:
            if places.setdefault(row.name, row.place) != row.place and row.name:
                raise InputError(f"item '{row.name}' is also on {places[row.name].split(', ')[-1]}")
            content = kind.content(row.content) if has_text else {}
            own = content.get("options", ())
            if kind.form is EXCERPT and plain(row.gold) in NO_GOLD:  # such as Na, for sodium
                own = re.findall(r"\w+", content.get("passage", ""))
            sound[at] = _settled(row, content, listed | set(map(plain, own)))
        except InputError as error:
            problems[at] = str(error)

    contents, golds = [r.content for r in sound.values()], [r.gold for r in sound.values()]
    if not labels or (kind.has_own_labels and has_text):
        labels = max(kind.labels(contents, golds), list(labels), key=len)
    check_labels(labels)
    good = []
    for (at, row), gold in zip(
        sound.items(), kind.read_golds(contents, golds, labels), strict=True
    ):
        if not row.gold:
            good.append(row)
        elif isinstance(gold, InputError):
            problems[at] = f"{'in the gold answer,' if kind.form else 'the gold label'} {gold}"
        else:
            good.append(replace(row, gold=gold))
    reports = [f"{rows[at].place}: {problem}." for at, problem in sorted(problems.items())]
    return Items(good, list(labels), reports)


def _settled(row: ItemRow, content: Content, answers: set[str]) -> ItemRow:
    if row.overflows:
        raise InputError("it has more cells than the header, so a text may need quotation marks")
    if not row.name:
        raise InputError("the item id is blank")
    if max(len(row.name), len(row.set)) > MAX_ID_LENGTH:
        raise InputError(f"an id has at most {MAX_ID_LENGTH} characters")
    if not is_storable(content):
        raise InputError("the text has a NUL, or half of a character")
    if (role := _ROLES.get(plain(row.role))) is None:
        raise InputError(f"the role must be one of {some_of(Role)}, not {some_of([row.role])}")
    gold = "" if plain(row.gold) in NO_GOLD - answers else row.gold
    if role.needs_gold and not gold:
        raise InputError(f"a {role} item needs a gold label")
    return replace(row, content=content, gold=gold, role=role)


def check_labels(labels: Sequence[str]) -> None:
    if len(labels) > MAX_LABELS:
        raise InputError(f"A study has at most {MAX_LABELS} labels, and this has {len(labels):,}.")
    if len(set(filter(None, map(plain, labels)))) < len(labels):
        raise InputError("List each label once, and leave none blank.")
