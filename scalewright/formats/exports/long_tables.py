"""Long tables with fixed names: Crowd-Kit's, and the Item Response Warehouse's."""

import pandas as pd

from scalewright.formats.exports.choosing import Chooser
from scalewright.formats.exports.export import Export
from scalewright.formats.tables import ANSWER, ITEM, RESPONDENT, Table, heading
from scalewright.tasks.answers import is_missing


def long_export(table: Table, chooser: Chooser) -> Export | None:
    names = set(table.headings)
    # Beside `item` or `answer`, `task` is the kind of work and `label` is the gold.
    is_plain = names.intersection(map(heading, ITEM + ANSWER)) != {"task", "label"}
    if not is_plain and names & {"worker", "performer"}:
        who = table.column("worker", "performer")
        rows = _rows(table, who, table.column("task"), "label")
        return Export("a Crowd-Kit table", rows, False)
    # Beside a column such as `worker`, an `id` numbers the rows.
    who_else = names.intersection(map(heading, RESPONDENT)) - {"id", "rater"}
    if {"id", "item", "resp"} <= names and not who_else:
        return _warehouse(table, chooser)
    return None


def _warehouse(table: Table, chooser: Chooser) -> Export:
    who, items = table.column("id"), table.column("item")
    if not is_missing(table.column("rater").to_numpy(), None).all():
        # Either the raters are measured, on what they rated, or those whom they rated are.
        offered = ["id", "rater"]
        chosen = chooser.named("respondent_column", offered)
        if (chosen or chooser.only("respondent_column", offered)) == "rater":
            who, items = table.column("rater"), who + "/" + items if items.nunique() > 1 else who
        chooser.note(f"Respondent ids: '{chosen}'.")
    rows = _rows(table, who, items, "resp")
    rows["time"] = pd.to_numeric(table.column("wave", "date"), errors="coerce")
    return Export("an Item Response Warehouse table", rows, None)


def _rows(table: Table, who: "pd.Series[str]", items: "pd.Series[str]", given: str) -> pd.DataFrame:
    rows = pd.DataFrame({"respondent": who, "item": items})
    return rows.assign(answer=table.column(given), place=table.places())
