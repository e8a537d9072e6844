"""Read what systems answered: labels, a probability per label, or 0/1."""

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.files import Source, stem_of
from scalewright.formats.responses import CORRECT, wide_answers
from scalewright.formats.tables import ITEM, Table, read_table
from scalewright.irt.scale import Scale
from scalewright.tasks.answers import Answers, Cells
from scalewright.tasks.key import MISSING, Key, plain

# `label` comes last, even after probabilities: beside a prediction it is usually the gold label.
LABEL = ("prediction", "predicted", "predicted_label", "pred", "answer", "response", "label")
SYSTEM = ("system", "model", "respondent")


def read_predictions(source: Source, scale: Scale) -> Answers:
    """Read an item column and `label`, a probability per label, or `correct`.

    The system is named by a `system` column, or else by the file. A row per
    system with a column per item works too.
    """
    table, key = read_table(source), scale.key
    ids = {str(item) for item in scale.pool}
    if table.find(*ITEM) is None:
        if len(table.header) == 2 and table.header[0] in ids and table.header[1] not in ids:
            table = table.under(["item", "label"])
        elif ids.intersection(table.header):
            return wide_answers(table, key, None, ())
    if not len(table.cells):
        raise InputError(f"{table.name} has a header and no predictions.")
    items = table.cells[:, table.require(*ITEM, "id", "")]
    if (column := table.find(*SYSTEM)) is not None:
        systems = table.cells[:, column]
    else:
        systems = np.full(len(items), stem_of(source), dtype=object)

    label, correct = table.find(*LABEL), table.find(*CORRECT[:2])
    probabilities = _probability_columns(table, key) if key else None
    if key and probabilities and label in (None, table.find("label")):
        cells, coded = _most_probable(table, probabilities, key), False
    elif key and label is not None:
        cells, coded = table.cells[:, label], False
    elif correct is not None:
        cells, coded = table.cells[:, correct], True
    elif key:
        raise InputError(
            f"{table.name} needs a 'label' column, a probability column for each of "
            f"{some_of(key.labels, 12)}, or a 'correct' column. It has {some_of(table.header, 8)}."
        )
    else:
        raise InputError(
            f"{table.name} needs a 'correct' column of 1 and 0: this scale was built without "
            "a key, so it cannot grade labels."
        )
    return Answers.from_long(systems, items, cells, key, coded, table.place)


def _probability_columns(table: Table, key: Key) -> list[int] | None:
    columns = []
    for label in key.labels:
        names = {plain(f"{prefix}{label}") for prefix in ("", "p_", "prob_", "probability_")}
        found = [
            at
            for at, name in enumerate(table.header)
            if plain(name) in names or key.match(name) == key.labels.index(label)
        ]
        if len(found) != 1:
            return None
        columns += found
    return columns if len(columns) > 1 else None


def _most_probable(table: Table, columns: list[int], key: Key) -> Cells:
    """Choose each row's most probable label; on a tie, the first in alphabetical order."""
    text = table.cells[:, columns]
    flat = pd.Series(text.ravel()).str.replace(",", ".").str.removesuffix("%").str.strip()
    numbers = pd.to_numeric(flat, errors="coerce").to_numpy(dtype=float).reshape(text.shape)
    blank = flat.str.lower().isin(MISSING).to_numpy().reshape(text.shape).all(axis=1)
    total = np.where(numbers >= 0, numbers, np.nan).sum(axis=1)
    slack = 0.02 + 0.005 * len(columns)  # for probabilities rounded to two places
    sound = np.isclose(total, 1, rtol=slack) | np.isclose(total, 100, rtol=slack)
    if not (sound | blank).all():
        row = int((sound | blank).argmin())
        raise InputError(
            f"{table.place(row)}: {some_of(text[row])} are not probabilities that add up to 1."
        )
    return np.where(blank, "", np.array(key.labels, dtype=object)[numbers.argmax(axis=1)])
