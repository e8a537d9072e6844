"""Read what systems answered: labels, a probability per label, or 0/1."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.files import Source, stem_of
from scalewright.formats.keys import GOLD
from scalewright.formats.responses import wide_answers
from scalewright.formats.tables import ITEM, ITEM_OR_ID, Table, frame_table, heading, read_table
from scalewright.formats.tags import SYSTEM, tag_columns, tags_in
from scalewright.irt.inputs import ResponsesLike, as_given
from scalewright.irt.responses import Floats, Responses
from scalewright.irt.scale import Scale
from scalewright.irt.scoring import named
from scalewright.tasks.answers import Answers, Cells, Predictions
from scalewright.tasks.key import MISSING, Key, plain

PredictionsLike: TypeAlias = Source | ResponsesLike | Mapping[Any, Any]

PREDICTION = ("prediction", "predicted", "predicted_label", "pred_label", "pred", "y_pred")
_IDS = (*ITEM_OR_ID, "uid", "")
_GOLD = {heading(name) for name in GOLD} - {"label", "answer"}
_CHANCE = "(?:p|probs?|probability|probabilities|scores?)"
_PROBABILITY = re.compile(rf"^{_CHANCE}[\W_]+|[\W_]+{_CHANCE}$|\)$")


def read_predictions(source: Source, scale: Scale) -> Predictions:
    """Read an item column and `label`, a probability per label, or `correct`.

    The system is named by a `system` column, or else by the file. A row per
    system with a column per item works too.
    """
    return _predictions_in(read_table(source), scale, stem_of(source))


def as_predictions(data: PredictionsLike, scale: Scale) -> Predictions:
    """Take a file, a DataFrame laid out as one, or anything that `Scale.score` takes."""
    if isinstance(data, Predictions):
        if scale.key and data.labels not in (None, scale.key.labels):
            raise InputError("These predictions were read for a scale with other labels.")
        return data
    if isinstance(data, str | os.PathLike) or hasattr(data, "read"):
        return read_predictions(cast(Source, data), scale)
    if isinstance(data, Mapping):
        data = pd.Series(data, name="system")
    if (
        isinstance(data, pd.DataFrame)
        and not data.columns.map(str).isin(map(str, scale.pool)).any()
    ):
        return _predictions_in(frame_table(data, "the DataFrame"), scale, "system")
    given = as_given(named(data, pd.Index(scale.asked), pd.Index(scale.pool)), scale.key)
    if isinstance(given, Responses):
        rows, columns, correct = given.cells()
        return Predictions(given.respondents, given.items, rows, columns, correct.astype(int), None)
    return Predictions(**vars(given))


def _predictions_in(table: Table, scale: Scale, default_name: str) -> Predictions:
    key, ids = scale.key, {str(item) for item in scale.pool}
    if table.find(*ITEM) is None:
        if len(table.header) == 2 and table.header[0] in ids and table.header[1] not in ids:
            table = table.under(["item", "label"])
        elif ids.intersection(table.header):
            skip = [table.header[at] for at in tag_columns(table) if at is not None]
            answers = wide_answers(table.without(skip), key, None, ())
            return Predictions(**vars(answers), tags=tags_in(table, list(answers.respondents)))
    if not len(table.cells):
        raise InputError(f"{table.name} has a header and no predictions.")
    table.require(*_IDS)
    named = [at for name in _IDS if (at := table.find(name)) is not None]
    items = table.cells[:, max(named, key=lambda at: len(ids.intersection(table.cells[:, at])))]
    if (system := table.find(*SYSTEM)) is not None:
        systems = table.cells[:, system]
    else:
        systems = np.full(len(items), default_name, dtype=object)

    correct, tags = table.find("correct", "is_correct"), tags_in(table, list(systems))
    others = [
        at for at in range(len(table.header)) if at not in (*named, system, *tag_columns(table))
    ]
    chances = _probabilities(table, others, key) if key else None
    if key and (labels := _labels(table, others, correct, items, chances, key)) is not None:
        answers = Answers.from_long(systems, items, labels, key, False, table.place)
        found = Predictions(**vars(answers), tags=tags)
        if chances is None:
            return found
        return replace(found, probabilities=_for_each_answer(found, systems, items, chances, table))
    if correct is not None:
        answers = Answers.from_long(systems, items, table.cells[:, correct], key, True, table.place)
        return Predictions(**vars(answers), tags=tags)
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
    table: Table,
    columns: list[int],
    correct: int | None,
    items: Cells,
    chances: Floats | None,
    key: Key,
) -> Cells | None:
    """Find the predicted labels. Files often hold the gold ones too, which must not be scored."""
    likeliest = None
    if chances is not None:  # on a tie, the first in alphabetical order
        order = np.argsort(list(map(plain, key.labels)))
        best = np.array(key.labels, dtype=object)[order[chances[:, order].argmax(axis=1)]]
        likeliest = np.where(np.isnan(chances[:, 0]), "", best)
    if (named := table.find(*PREDICTION)) is not None:
        stated = table.cells[:, named]
        return stated if likeliest is None else np.where(stated == "", likeliest, stated)
    if likeliest is not None:
        return likeliest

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


def _probabilities(table: Table, columns: list[int], key: Key) -> Floats | None:
    """A column for each label in turn, if the table has them all. An empty row is NaN."""
    labels = {at: key.match(_PROBABILITY.sub("", plain(table.header[at]))) for at in columns}
    found = sorted((label, at) for at, label in labels.items() if label is not None)
    if [label for label, _ in found] != list(range(len(key.labels))) or len(found) < 2:
        return None
    text = table.cells[:, [at for _, at in found]]
    flat = pd.Series(text.ravel()).str.replace(",", ".").str.removesuffix("%").str.strip()
    blank = flat.str.lower().isin(MISSING).to_numpy().reshape(text.shape)
    numbers = pd.to_numeric(flat, errors="coerce").to_numpy(dtype=float).reshape(text.shape)
    numbers = np.where(blank, 0, np.where(numbers >= 0, numbers, np.nan))
    total, empty = numbers.sum(axis=1), blank.all(axis=1)
    slack = 0.02 + 0.005 * min(len(found), 10)  # for probabilities rounded to two places
    sound = np.isclose(total, 1, rtol=slack) | np.isclose(total, 100, rtol=slack) | empty
    if not sound.all():
        row = int(sound.argmin())
        raise InputError(
            f"{table.place(row)}: {some_of(text[row])} are not probabilities that add up to 1."
        )
    return np.asarray(numbers / np.where(empty, np.nan, total)[:, None])


def _for_each_answer(
    answers: Answers, systems: Cells, items: Cells, chances: Floats, table: Table
) -> Floats:
    """Pick each answer's row of `chances`. A row that is repeated must be repeated exactly."""
    width = len(answers.items)
    cells = answers.respondents.get_indexer(pd.Index(systems)) * width
    cells += answers.items.get_indexer(pd.Index(items))
    distinct = pd.DataFrame(chances).assign(cell=cells).dropna().drop_duplicates()
    if (again := distinct["cell"].duplicated()).any():
        row = int(distinct.index[again][0])
        raise InputError(
            f"{table.place(row)}: '{systems[row]}' answers item '{items[row]}' twice, with "
            "different probabilities. Keep one."
        )
    return distinct.set_index("cell").reindex(answers.rows * width + answers.columns).to_numpy()
