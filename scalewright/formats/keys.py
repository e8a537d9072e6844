"""Read a key: each item's gold label."""

from collections.abc import Iterable

from scalewright.errors import InputError
from scalewright.formats.files import Source
from scalewright.formats.tables import ITEM_OR_ID, Table, read_table
from scalewright.tasks.key import Key, plain

GOLD = (
    "gold",
    "gold_label",
    "true_label",
    "truth",
    "y_true",
    "target",
    "correct_answer",
    "label",
    "key",
    "answer",
)


def read_key(source: Source, labels: Iterable[str] = ()) -> Key:
    """Read two columns, with or without a header, or any table with `item` and `gold` columns.

    `labels` adds valid answers that are no item's gold label.
    """
    return Key.of(gold_in(read_table(source)), labels)


def gold_in(table: Table) -> dict[str, str]:
    table = with_key_header(table)
    items, golds = table.require(*ITEM_OR_ID), table.require(*GOLD)
    gold: dict[str, str] = {}
    for row, (item, label) in enumerate(table.cells[:, [items, golds]]):
        if not item or not label:
            raise InputError(
                f"{table.place(row)}: the {'gold label' if item else 'item'} is blank."
            )
        if plain(gold.setdefault(item, label)) != plain(label):
            raise InputError(
                f"{table.place(row)}: item '{item}' has two gold labels, "
                f"'{gold[item]}' and '{label}'."
            )
    if not gold:
        raise InputError(f"{table.name} has a header and no items.")
    return gold


def with_key_header(table: Table) -> Table:
    """Name the columns of a two-column key, whether it has another header or none."""
    item, gold = table.find(*ITEM_OR_ID), table.find(*GOLD)
    if len(table.header) != 2 or (item is not None and gold is not None):
        return table
    if item is None and gold is None and table.header[0]:
        return table.under(["item", "gold"])
    header = ["gold", "item"] if item == 1 or gold == 0 else ["item", "gold"]
    return Table(table.name, header, table.cells, table.row_numbers)
