"""Read what systems answered: labels, a probability per label, or 0/1."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.files import Source, stem_of
from scalewright.formats.keys import GOLD
from scalewright.formats.responses import wide_answers
from scalewright.formats.tables import ITEM, ITEM_OR_ID, Table, heading, read_table
from scalewright.irt.scale import Scale
from scalewright.tasks.answers import Answers, Cells
from scalewright.tasks.key import MISSING, Key, plain

PREDICTION = ("prediction", "predicted", "predicted_label", "pred_label", "pred", "y_pred")
SYSTEM = ("system", "model", "respondent")
_GOLD = {heading(name) for name in GOLD} - {"label", "answer"}
_PROBABILITY = re.compile(r"^(?:p|prob|probability)[\W_]+|[\W_]+(?:p|prob|probability)$|\)$")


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
    table.require(*ITEM_OR_ID, "")
    named = [at for name in (*ITEM_OR_ID, "") if (at := table.find(name)) is not None]
    items = table.cells[:, max(named, key=lambda at: len(ids.intersection(table.cells[:, at])))]
    if (system := table.find(*SYSTEM)) is not None:
        systems = table.cells[:, system]
    else:
        systems = np.full(len(items), stem_of(source), dtype=object)

    correct = table.find("correct", "is_correct")
    others = [at for at in range(len(table.header)) if at not in (*named, system)]
    if key and (labels := _labels(table, others, correct, items, key)) is not None:
        return Answers.from_long(systems, items, labels, key, False, table.place)
    if correct is not None:
        return Answers.from_long(systems, items, table.cells[:, correct], key, True, table.place)
    if key:
        raise InputError(
            f"{table.name} needs a 'label' column, a probability column for each of "
            f"{some_of(key.labels, 12)}, or a 'correct' column. It has {some_of(table.header, 8)}."
        )
    raise InputError(
        f"{table.name} needs a 'correct' column of 1 and 0: this scale was built without "
        "a key, so it cannot grade labels."
    )


def _labels(
    table: Table, columns: list[int], correct: int | None, items: Cells, key: Key
) -> Cells | None:
    """Find the predicted labels. Files often hold the gold ones too, which must not be scored."""
    if (named := table.find(*PREDICTION)) is not None:
        return table.cells[:, named]
    if probabilities := _probability_columns(table, columns, key):
        return _most_probable(table, probabilities, key)

    matched = {at: _each(key.match, table.cells[:, at]) for at in columns if at != correct}
    found = [
        at
        for at, labels in matched.items()
        if at == table.find("label") or labels.notna().mean() > 0.5
    ]
    if len(table.header) > 2:
        found = [at for at in found if table.headings[at] not in _GOLD]
    if not found:
        return None
    cure = "Name the system's column 'prediction', or delete the gold one."
    if any(not matched[at].equals(matched[found[0]]) for at in found):
        names = some_of(table.header[at] for at in found)
        raise InputError(f"{table.name} has labels in each of {names}. {cure}")
    gold = _each(lambda item: key.match(key.gold.get(item, "")), items)
    if gold.count() >= 10 and (matched[found[0]] == gold)[gold.notna()].all():
        for at in set(columns) - set(found):
            numbers = pd.to_numeric(pd.Series(table.cells[:, at]), errors="coerce")
            if numbers.notna().all() and (numbers != 1).any():
                raise InputError(
                    f"In {table.name}, '{table.header[found[0]]}' is the gold label on every row, "
                    f"and the system's output may be '{table.header[at]}'. {cure}"
                )
    return table.cells[:, found[0]]


def _each(position_of: Callable[[str], int | None], cells: Cells) -> "pd.Series[float]":
    return pd.Series(cells).map({cell: position_of(cell) for cell in set(cells)}).astype(float)


def _probability_columns(table: Table, columns: list[int], key: Key) -> list[int] | None:
    """One column for each label in turn, if the table has them all."""
    labels = {at: key.match(_PROBABILITY.sub("", plain(table.header[at]))) for at in columns}
    found = sorted((label, at) for at, label in labels.items() if label is not None)
    complete = [label for label, _ in found] == list(range(len(key.labels)))
    return [at for _, at in found] if complete and len(found) > 1 else None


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
