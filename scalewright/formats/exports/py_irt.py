"""py-irt's JSON Lines: a line per respondent."""

import pandas as pd

from scalewright.errors import InputError
from scalewright.formats.exports.export import COLUMNS, Export
from scalewright.formats.tables import as_text, json_records


def read_subjects(name: str, text: str) -> Export:
    rows: list[tuple[str, ...]] = []
    for number, record in json_records(name, text):
        place, responses = f"{name}, line {number}", record.get("responses")
        if not isinstance(responses, dict):
            raise InputError(f"{place} needs 'responses', an object from item ids to 1 or 0.")
        who = as_text(record.get("subject_id"))
        rows += [(who, item.strip(), as_text(value), place) for item, value in responses.items()]
    return Export("py-irt responses", pd.DataFrame(rows, columns=COLUMNS, dtype=object), True)
