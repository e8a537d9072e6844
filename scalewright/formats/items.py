"""Read a study's items: an id, the text, the gold label, and whether it is an attention check."""

from dataclasses import dataclass

from scalewright.errors import InputError
from scalewright.formats.files import Source
from scalewright.formats.keys import GOLD, with_key_header
from scalewright.formats.tables import ITEM_OR_ID, Table, read_table
from scalewright.tasks.key import CODES, plain
from scalewright.tasks.kinds import KINDS, Kind

CHECK = ("check", "attention_check", "is_check")
_FLAGS = {**CODES, "yes": 1, "y": 1, "x": 1, "no": 0, "n": 0, "": 0}


@dataclass(frozen=True)
class ItemRow:
    id: str | None  # None if the file has no id column
    content: dict[str, str]  # empty if the file is only a key
    gold: str
    is_check: bool
    place: str


def read_items(source: Source, kind: Kind) -> list[ItemRow]:
    """Read a table with the kind's text columns and `gold`, or a bare key."""
    table = read_table(source)
    found = [
        other
        for other in KINDS.values()
        if any(table.find(field.name, *field.aliases) is not None for field in other.fields)
    ]
    if found and kind not in found:
        raise InputError(
            f"{table.name} has the columns for the kind of item '{found[0].title}', and the "
            f"study's is '{kind.title}'. Edit the study, or rename the columns."
        )
    texts = {}
    if found or len(table.header) - (table.find(*CHECK) is not None) != 2:
        texts = {field.name: table.require(field.name, *field.aliases) for field in kind.fields}
    else:
        table = with_key_header(table)
    if not len(table.cells):
        raise InputError(f"{table.name} has a header and no items.")
    gold, id_column = table.require(*GOLD), table.find(*ITEM_OR_ID)
    ids = None if id_column is None else table.ids(id_column, "item")
    items = []
    for row, (cells, is_check) in enumerate(zip(table.cells, _checks(table), strict=True)):
        for name, column in {**texts, "gold label": gold}.items():
            if not cells[column]:
                raise InputError(f"{table.place(row)}: the {name} is blank.")
        content = {name: cells[column] for name, column in texts.items()}
        items.append(
            ItemRow(ids[row] if ids else None, content, cells[gold], is_check, table.place(row))
        )
    return items


def _checks(table: Table) -> list[bool]:
    if (column := table.find(*CHECK)) is None:
        return [False] * len(table.cells)
    flags = [_FLAGS.get(plain(cell)) for cell in table.cells[:, column]]
    if None in flags:
        row = flags.index(None)
        raise InputError(
            f"{table.place(row)}: check must be yes or no, not '{table.cells[row, column]}'."
        )
    return list(map(bool, flags))
