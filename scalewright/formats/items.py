"""Read a study's items from a table, reporting every row that cannot be used."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from string import ascii_lowercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scalewright.errors import InputError, some_of
from scalewright.formats.clue import task_of
from scalewright.formats.clue_studies import items_in, kind_and_labels
from scalewright.formats.files import Source, name_of, read_bytes
from scalewright.formats.keys import GOLD
from scalewright.formats.tables import ITEM_OR_ID, Table, heading, table_in
from scalewright.tasks.items import MAX_ITEMS, Columns, ItemRow, Items, Role, check_items
from scalewright.tasks.key import plain
from scalewright.tasks.kinds import KINDS, Field, Kind
from scalewright.tasks.open_answers import ENTITIES

MAX_TAG_VALUES = 50
_PLAIN_TASKS = ("afqmc", "cmnli")  # whose layout many other files have too

ITEM = Field("item", ("item_id", "id", "uid", *ITEM_OR_ID), optional=True)
ABOUT = (
    Field("gold", (*GOLD, "answer_key", "answers.text", "answers"), optional=True),
    Field("role", ("check", "attention_check", "is_check"), optional=True),
    Field("set", (), optional=True),
    Field("feedback", (), optional=True),
)


def fields_of(kind: Kind) -> tuple[Field, ...]:
    return (ITEM, *kind.fields, *ABOUT)


@dataclass(frozen=True, eq=False)
class ItemTable(Table):
    verbatim: NDArray[Any]  # the cells with any spaces at their start
    task: str | None  # of CLUE's, if it is that task's own file
    has_long_breaks: bool  # a line break in a cell was two characters, and is now one


def item_table(source: Source) -> ItemTable:
    name, data = name_of(source), read_bytes(source)
    task = task_of(name, data)
    try:
        raw = items_in(task, name, data) if task else _any_table(name, data)
    except InputError:
        if task not in _PLAIN_TASKS and not (task == "chid" and b"#idiom" not in data):
            raise
        task, raw = None, _any_table(name, data)
    header, cells = list(map(str.strip, raw.header)), np.frompyfunc(str.strip, 1, 1)(raw.cells)
    # Spaces that the header has too are the file's padding, and no part of a text.
    padding = [text[: len(text) - len(text.lstrip())] for text in raw.header]
    verbatim = np.frompyfunc(str.removeprefix, 2, 1)(raw.cells, np.array(padding, dtype=object))
    has_long_breaks = not task and data.count(b"\r\n") > raw.row_numbers[-1] and ".json" not in name
    return ItemTable(name, header, cells, raw.row_numbers, verbatim, task, has_long_breaks)


def _any_table(name: str, data: bytes) -> Table:
    """A key with no header starts with a numbered id, or a label that recurs."""
    texts = {
        heading(n) for kind in KINDS.values() for f in kind.fields for n in (f.name, *f.aliases)
    }
    table = table_in(name, data, lone_headings=texts, strip=str.rstrip)
    if (
        len(table.header) != 2
        or table.headings[0] in texts
        or table.find(*GOLD, *ITEM.aliases) is not None
    ):
        return table
    item, label = table.header
    is_key = re.search(r"\d", item) or plain(label) in map(plain, table.cells[:, 1])
    return table.under(["item", "gold"]) if is_key else table


def guess_columns(table: Table, kind: Kind) -> Columns:
    return {field.name: _guess(table, field) for field in fields_of(kind)}


def _guess(table: Table, field: Field) -> list[str]:
    """Nested JSON gives headers like `example.premise`, which match by their last part."""
    for names in (table.headings, [heading(text.rpartition(".")[2]) for text in table.header]):
        for wanted in map(heading, (field.name, *field.aliases)):
            if names.count(wanted) == 1:
                return [table.header[names.index(wanted)]]
    spread = [h for h in table.header if field.pattern and re.fullmatch(field.pattern, heading(h))]
    # A column X is an option only if A to W are there too.
    run = "".join(takewhile(table.headings.__contains__, ascii_lowercase))
    spread = [text for text in spread if len(heading(text)) > 1 or heading(text) in run]
    return spread if len(spread) > 1 else []


def _in_order(headers: Sequence[str], field: Field) -> Sequence[str]:
    """Column B is the second option wherever it stands, and option 10 follows option 9."""
    if not all(re.fullmatch(field.pattern, heading(text)) for text in headers):
        return headers
    return sorted(headers, key=lambda text: (len(heading(text)), heading(text)))


def read_items(
    table: ItemTable,
    kind: Kind,
    columns: Columns | None = None,
    *,
    labels: Sequence[str] = (),
    role: Role = Role.TEST,
    first_number: int = 1,
) -> Items:
    """Read the named `columns`, and guess the others. `role` is for rows that state none.

    Items without an id are numbered from `first_number`.
    """
    if not len(table.cells):
        raise InputError(f"{table.name} has a header and no items.")
    if len(table.cells) > MAX_ITEMS:
        raise InputError(
            f"A study holds at most {MAX_ITEMS:,} items, and {table.name} has {len(table.cells):,}."
        )
    if table.task:
        its_kind, its_labels = kind_and_labels(table.task)
        if kind.name == its_kind:
            labels = labels or its_labels
        elif table.task not in _PLAIN_TASKS:
            raise InputError(
                f"{table.name} is a file of CLUE's {table.task.upper()}. In the study's settings, "
                f"first change the kind of item to '{KINDS[its_kind].title}'."
            )
    verbatim = {field.name for field in kind.fields if field.verbatim}
    columns = {**guess_columns(table, kind), **(columns or {})}
    at = _positions(table, kind, columns)
    tags = _tag_columns(table, used={column for found in at.values() for column in found})
    votes = [c for c, h in enumerate(table.headings) if re.fullmatch(r"annotatorlabels|label\d", h)]
    width = max(column for column, header in enumerate(table.header) if header) + 1
    rows = []
    for number, cells in enumerate(table.cells):
        mine = {
            name: list((table.verbatim[number] if name in verbatim else cells)[found])
            for name, found in at.items()
            if found
        }
        name = mine.pop("item", [str(first_number + number)])[0]
        about = {field.name: mine.pop(field.name, [""])[0] for field in ABOUT}
        about["role"] = about["role"] or role
        offsets = mine.get("spans", [""])[0] or (
            kind.form is ENTITIES and about["gold"].strip("[]")
        )
        if table.has_long_breaks and offsets and "\n" in mine["text"][0]:
            raise InputError(
                f"{table.place(number)}: the text has a Windows line break, which its offsets may "
                "count as one character or as two. Save the file as JSON Lines."
            )
        if mine and not name:  # a key's row is of no use without its id
            name = f"row-{first_number + number}"
        found = {table.header[column]: cells[column] for column in tags if cells[column]}
        found |= _agreement(cells[votes], about["gold"]) if votes else {}
        found |= {"set": about["set"]} if about["set"] else {}
        rows.append(
            ItemRow(
                table.place(number), name, mine, tags=found, overflows=any(cells[width:]), **about
            )
        )
    return replace(check_items(rows, kind, labels), columns=columns)


def _positions(table: Table, kind: Kind, columns: Columns) -> dict[str, list[int]]:
    fields = {field.name: field for field in fields_of(kind)}
    if unknown := columns.keys() - fields.keys():
        raise InputError(f"There is no field {some_of(unknown)}. There are {some_of(fields, 9)}.")
    for name, headers in columns.items():
        if len(headers) > 1 and not fields[name].pattern:
            raise InputError(f"The {name} is read from one column, not from {some_of(headers)}.")
        for header in headers:
            if table.header.count(header) != 1:
                many = "more than one" if header in table.header else "no"
                raise InputError(f"{table.name} has {many} '{header}' column.")
    is_key = len(table.header) <= 3 and all(columns[name] for name in ("item", "gold"))
    is_key &= len(table.header) == sum(map(len, columns.values()))
    if not is_key or any(columns[field.name] for field in kind.fields):
        for text in kind.fields:
            if not (columns[text.name] or text.optional):
                raise InputError(
                    f"{table.name} needs a column for the {text.name} of each item, since the "
                    f"study's kind is '{kind.title}'. It has {some_of(table.header, 8)}."
                )
    if shown := [f.name for f in kind.fields if set(columns[f.name]) & set(columns["gold"])]:
        raise InputError(f"The gold label's column cannot be shown as the {shown[0]} too.")
    return {
        name: [table.header.index(header) for header in _in_order(headers, fields[name])]
        for name, headers in columns.items()
    }


def _tag_columns(table: Table, used: set[int]) -> list[int]:
    """Other columns are kept only if they sort the items into a few groups."""
    values = {c: set(table.cells[:, c]) for c in range(len(table.header)) if c not in used}
    return [
        column
        for column, found in values.items()
        if table.header[column] not in ("", "gold")
        and len(found) <= MAX_TAG_VALUES
        and not any(len(text) > 60 or text.startswith("[") for text in found)
    ]


def _agreement(cells: Iterable[str], gold: str) -> dict[str, str]:
    """How many of SNLI's own annotators gave the gold label: "4 of 5"."""
    votes = [v for cell in cells for part in cell.split(",") if (v := part.strip("[]\"' "))]
    return {"agreement": f"{votes.count(gold)} of {len(votes)}"} if gold in votes else {}
