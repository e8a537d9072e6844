"""Read what systems answered: labels, a probability per label, or 0/1."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.exports.choosing import Choices, Chooser
from scalewright.formats.exports.recognition import recognise
from scalewright.formats.files import Source, name_of, stem_of
from scalewright.formats.keys import GOLD
from scalewright.formats.probabilities import (
    for_each_answer,
    likeliest,
    likely_columns,
    probabilities,
)
from scalewright.formats.responses import wide_answers
from scalewright.formats.tables import (
    ANSWER,
    ITEM,
    ITEM_OR_ID,
    RESPONDENT,
    Table,
    frame_table,
    heading,
)
from scalewright.formats.tags import SYSTEM, TAGS, tag_columns, tags_in
from scalewright.irt.inputs import ResponsesLike, as_given
from scalewright.irt.responses import Floats, Responses
from scalewright.irt.scale import Scale
from scalewright.irt.scoring import named
from scalewright.tasks.answers import Answers, Cells, Predictions, is_missing
from scalewright.tasks.key import Key, plain
from scalewright.tasks.kinds import KINDS

type PredictionsLike = Source | ResponsesLike | Mapping[Any, Any]

PREDICTION = ("prediction", "predicted", "predicted_label", "pred_label", "pred", "y_pred")
_IDS = (*ITEM_OR_ID, "uid", "")
_GOLD = {heading(name) for name in GOLD} - {"label", "answer"}
_TEXTS = {heading(n) for kind in KINDS.values() for f in kind.fields for n in (f.name, *f.aliases)}
_ABOUT_ROWS = {heading(name) for name in (*ITEM, *RESPONDENT, *TAGS)}


def read_predictions(source: Source, scale: Scale, **choices: Unpack[Choices]) -> Predictions:
    """Read an item column and `label`, a probability per label, or `correct`.

    The system is named by a `system` column, or else by the file. A row per
    system with a column per item works too, and so does another tool's export,
    such as a model's lm-evaluation-harness logs. `choices` are as in `read_responses`.
    """
    chooser = Chooser(name_of(source), choices, scale.key, dict.fromkeys(map(str, scale.pool)))
    found = recognise(source, chooser)
    chooser.require_all_used()
    if isinstance(found, Table):
        return _predictions_in(found, scale, stem_of(source))
    answers = found.answers(chooser, None if scale.key else True)
    return Predictions(**vars(answers), note=str(answers.summary))


def as_predictions(data: PredictionsLike, scale: Scale) -> Predictions:
    """Take a file, a DataFrame laid out as one, or anything that `Scale.score` takes."""
    if isinstance(data, Predictions):
        if scale.key and not scale.key.form and data.labels not in (None, scale.key.labels):
            raise InputError("These predictions were read for a scale with other labels.")
        return data
    if isinstance(data, str | os.PathLike) or hasattr(data, "read"):
        return read_predictions(cast(Source, data), scale)
    if isinstance(data, Mapping):
        field = "prediction" if scale.key else "correct"
        by_item = {item: v if isinstance(v, Mapping) else {field: v} for item, v in data.items()}
        data = pd.DataFrame.from_dict(by_item, orient="index").rename_axis("item")
    elif isinstance(data, list) and all(isinstance(record, Mapping) for record in data):
        data = pd.DataFrame(data)
    if isinstance(data, pd.DataFrame):
        is_by_item = {heading(str(name)) for name in data.index.names} & set(map(heading, ITEM))
        if (
            is_by_item
            or _ABOUT_ROWS & {heading(str(name)) for name in data.columns}
            or not data.columns.map(str).isin(map(str, scale.pool)).any()
        ):
            return _predictions_in(frame_table(data, "the table"), scale, "system")
        data = data.set_axis(data.index.to_flat_index())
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
    id_columns = [at for name in _IDS if (at := table.find(name)) is not None]
    items = table.cells[
        :, max(id_columns, key=lambda at: len(ids.intersection(table.cells[:, at])))
    ]
    if (system := table.find(*SYSTEM)) is not None:
        systems = table.cells[:, system]
    else:
        systems = np.full(len(items), default_name, dtype=object)

    correct, tags = table.find("correct", "is_correct"), tags_in(table, list(systems))
    others = [
        at
        for at in range(len(table.header))
        if at not in (*id_columns, system, *tag_columns(table))
    ]
    if key and key.form:
        if (column := _open_column(table, correct)) is not None:
            answers = Answers.from_long(
                systems, items, table.cells[:, column], key, False, table.place
            )
            return Predictions(**vars(answers), tags=tags)
        if correct is None:
            raise InputError(
                f"{table.name} needs a 'prediction' column with {key.form.hint}. "
                f"It has {some_of(table.header, 8)}."
            )
    elif key:
        likely = likely_columns(table, others, key)
        chances = probabilities(table, likely, key)
        if (labels := _labels(table, others, correct, items, chances, key)) is not None:
            answers = Answers.from_long(systems, items, labels, key, False, table.place)
            note = _unread(table, list(likely) if chances is None else [], labels, key)
            if chances is not None:
                chances = for_each_answer(answers, systems, items, chances, table)
            return Predictions(**vars(answers), probabilities=chances, tags=tags, note=note)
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


def _open_column(table: Table, correct: int | None) -> int | None:
    """Beside other columns, one that is called `label` or `answer` may be the gold one."""
    ours = sum(name in _ABOUT_ROWS | {"id"} for name in table.headings)
    is_alone = correct is None and len(table.header) == ours + 1
    return table.find(*PREDICTION, *(ANSWER if is_alone else ()))


def _labels(
    table: Table,
    columns: list[int],
    correct: int | None,
    items: Cells,
    chances: Floats | None,
    key: Key,
) -> Cells | None:
    """Find the predicted labels. Files often hold the gold ones too, which must not be scored."""
    best = None if chances is None else likeliest(chances, key)
    if (column := table.find(*PREDICTION)) is not None:
        stated = table.cells[:, column]
        return stated if best is None else np.where(is_missing(stated, key), best, stated)
    if best is not None:
        return best

    label = table.find("label")
    # Where labels are numbers, a seed or an epoch could pass for them.
    may_guess = not key.looks_coded or label is correct is None
    matched = {at: _each(key.match, table.cells[:, at]) for at in columns if at != correct}
    found = [
        at
        for at, labels in matched.items()
        if at == label or (may_guess and labels.notna().mean() > 0.5)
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
        for at in sorted(set(columns) - set(found)):
            is_all_right = set(map(plain, table.cells[:, at])) <= {"1", "true", ""}
            if not is_all_right and table.headings[at] not in _TEXTS | _GOLD:
                raise InputError(
                    f"In {table.name}, '{table.header[found[0]]}' is the gold label on every row, "
                    f"and the system's output may be '{table.header[at]}'. {cure}"
                )
    return table.cells[:, found[0]]


def _unread(table: Table, unmatched: list[int], labels: Cells, key: Key) -> str:
    """Say so if the file seems to hold answers that were not used."""
    if unmatched:
        return (
            f"No probabilities were read from {some_of(table.header[at] for at in unmatched)}: "
            f"that takes one column for each of {some_of(key.labels, 12)}."
        )
    at = table.find("label") if table.find(*PREDICTION) is None else None
    if at is None or _each(key.match, table.cells[:, at]).equals(_each(key.match, labels)):
        return ""
    return "The likeliest labels were scored. To score the 'label' column, name it 'prediction'."


def _each(position_of: Callable[[str], int | None], cells: Cells) -> "pd.Series[float]":
    return pd.Series(cells).map({cell: position_of(cell) for cell in set(cells)}).astype(float)
