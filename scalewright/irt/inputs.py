"""Accept responses in whichever form a program has them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from scalewright.errors import InputError
from scalewright.irt.responses import Responses
from scalewright.tasks.answers import Answers
from scalewright.tasks.key import Key

type ResponsesLike = pd.DataFrame | pd.Series | ArrayLike | Answers | Responses

LONG_VALUES = ("correct", "answer", "label")


def as_responses(data: ResponsesLike, key: Key | None = None) -> Responses:
    """Take a wide or long table, an array, or one respondent's Series. Labels need a `key`."""
    if isinstance(data := as_given(data, key), Responses):
        return data
    data = data.graded(key)
    return Responses.from_cells(
        data.rows, data.columns, data.values == 1, data.respondents, data.items
    )


def as_given(data: ResponsesLike, key: Key | None) -> Answers | Responses:
    """Like `as_responses`, but labels stay labels."""
    if isinstance(data, Responses):
        return data
    if not isinstance(data, Answers | pd.DataFrame | pd.Series):
        cells = _as_matrix(data)
        if cells.dtype.kind in "biuf" and not (key and key.looks_coded):
            return Responses.from_matrix(cells, *map(pd.RangeIndex, cells.shape))
        data = pd.DataFrame(cells)
    if isinstance(data, pd.DataFrame | pd.Series) and "item" in data.index.names[1:]:
        data = data.reset_index()
    if isinstance(data, pd.Series):
        data = data.to_frame().T
    if isinstance(data, pd.DataFrame):
        could_be_numbers = "item" not in data.columns and not (key and key.looks_coded)
        if could_be_numbers and (cells := data.to_numpy()).dtype.kind in "biuf":
            return Responses.from_matrix(cells, data.index, data.columns)
        data = as_answers(data, key)
    return data.spelt_as(key) if key else data


def as_answers(frame: pd.DataFrame, key: Key | None, coded: bool | None = None) -> Answers:
    if "item" in frame.columns:
        return _from_long(frame, key)
    return Answers.from_wide(frame.to_numpy(), frame.index, frame.columns, key, coded)


def _as_matrix(data: Any) -> Any:
    try:
        cells = np.ma.filled(data.astype(float), np.nan) if np.ma.isMA(data) else np.asarray(data)
    except ValueError as error:
        raise InputError("Every row of responses must have the same number of items.") from error
    if cells.ndim not in (1, 2):
        raise InputError(
            "Responses must be a DataFrame, or an array with a row per respondent and a column "
            "per item. To read a file, use scalewright.read_responses."
        )
    return np.atleast_2d(cells)


def _from_long(frame: pd.DataFrame, key: Key | None) -> Answers:
    value = next((name for name in LONG_VALUES if name in frame.columns), None)
    if value is None or "respondent" not in frame.columns:
        raise InputError("A long table needs the columns 'respondent', 'item' and 'correct'.")
    respondents, items, cells = (frame[name].to_numpy() for name in ("respondent", "item", value))
    coded = True if value == "correct" else False if key else None
    return Answers.from_long(
        respondents, items, cells, key, coded, place=lambda row: f"Row {frame.index[row]}"
    )
