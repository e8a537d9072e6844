"""Turn answers into abilities and percentiles, given item parameters."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from scalewright.errors import InputError, count, some_of
from scalewright.irt.inputs import ResponsesLike, as_responses
from scalewright.irt.likelihood import abilities
from scalewright.irt.responses import Floats, Responses
from scalewright.irt.significance import Z_95
from scalewright.tasks.answers import Answers
from scalewright.tasks.key import Key

# Columns with an entry per respondent. Editing a DataFrame would cost more than the scoring.
type Scores = dict[str, NDArray[Any]]

ESTIMATES = [
    *("theta", "se", "theta_low", "theta_high"),
    *("percentile", "percentile_low", "percentile_high"),
]


def named(data: ResponsesLike, items: pd.Index, pool: pd.Index) -> ResponsesLike:
    """An array has no ids, so it must be as wide as `pool` or as `items`."""
    if isinstance(data, pd.DataFrame | pd.Series | Answers | Responses):
        return data
    cells = np.ma.atleast_2d(data)
    names = next((ids for ids in (pool, items) if len(ids) == cells.shape[-1]), None)
    if names is None or cells.ndim > 2:
        raise InputError(
            f"An array needs a column for each of the {len(items)} items asked (controls too), "
            f"or all {len(pool)} first given. Use a DataFrame to answer only some."
        )
    return pd.DataFrame(cells, columns=names)


def align(
    data: ResponsesLike, items: pd.Index, pool: pd.Index, key: Key | None = None
) -> Responses:
    """Arrange responses as one column for each of `items`.

    `pool` holds every item that was fitted or dropped.
    """
    responses = as_responses(named(data, items, pool), key)
    given = responses.items.map(str)
    positions = given.get_indexer(items.map(str))
    if (positions < 0).all():
        raise InputError(
            f"None of the {count(len(given), 'item')} answered ({some_of(given, 3)}) is among "
            f"those scored ({some_of(items, 3)})."
        )
    return responses.reindexed(positions, items)


def unknown_items(data: Answers | Responses, pool: pd.Index) -> dict[int, list[str]]:
    """By row, the ids outside `pool` that each respondent answered."""
    ids, found = data.items.map(str), defaultdict(list)
    if (is_unknown := ~ids.isin(pool.map(str))).any():
        rows, columns = (data.rows, data.columns) if isinstance(data, Answers) else data.cells()[:2]
        stray = is_unknown[columns]
        for row, item in zip(rows[stray].tolist(), ids[columns[stray]].tolist(), strict=True):
            found[row].append(item)
    return dict(found)


def scores(responses: Responses, parameters: Floats, calibrated_on: int) -> Scores:
    """Score each respondent. `se` takes the items as known, and the percentile is Φ(θ).

    The 95% intervals also allow for the scale's zero and unit, which are the mean and spread of
    only `calibrated_on` respondents. On a long test that is most of the error.
    """
    if not responses.n_respondents:
        raise InputError("There are no respondents to score.")
    answered = responses.answers_per_respondent
    theta, se = np.where(answered > 0, abilities(responses, parameters), np.nan)
    reach = Z_95 * np.sqrt(se**2 + (1 + theta**2 / 2) / calibrated_on)
    low, high = theta - reach, theta + reach
    columns = [theta, se, low, high, *100 * ndtr([theta, low, high])]
    return dict(zip(ESTIMATES, columns, strict=True)) | {
        "accuracy": responses.right_per_respondent / np.where(answered > 0, answered, np.nan),
        "answered": answered.astype(int),
        "note": np.array(["No answers, so no score.", ""], dtype=object)[(answered > 0) * 1],
    }
