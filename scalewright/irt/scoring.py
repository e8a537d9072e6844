"""Turn answers into abilities and percentiles, given item parameters."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from scalewright.errors import InputError, count, some_of
from scalewright.irt.inputs import ResponsesLike, as_responses
from scalewright.irt.likelihood import abilities
from scalewright.irt.responses import Floats, Responses
from scalewright.tasks.answers import Answers
from scalewright.tasks.key import Key

Z_95 = 1.959964
ESTIMATES = ["theta", "se", "percentile", "percentile_low", "percentile_high"]


def align(
    data: ResponsesLike, items: pd.Index, pool: pd.Index, key: Key | None = None
) -> tuple[Responses, list[Any]]:
    """Arrange responses as one column for each of `items`, and list the ids not in `pool`.

    `pool` holds every item that was fitted or dropped. An array has no ids, so
    it must be as wide as `pool` or as `items`.
    """
    if not isinstance(data, pd.DataFrame | pd.Series | Answers | Responses):
        cells = np.ma.atleast_2d(data)
        names = next((ids for ids in (pool, items) if len(ids) == cells.shape[-1]), None)
        if names is None or cells.ndim > 2:
            raise InputError(
                f"An array needs a column for each of the {len(items)} items asked (controls too), "
                f"or all {len(pool)} first given. Use a DataFrame to answer only some."
            )
        data = pd.DataFrame(cells, columns=names)
    responses = as_responses(data, key)
    given = responses.items.map(str)
    positions = given.get_indexer(items.map(str))
    if (positions < 0).all():
        raise InputError(
            f"None of the {count(len(given), 'item')} answered ({some_of(given, 3)}) is among "
            f"those scored ({some_of(items, 3)})."
        )
    return responses.reindexed(positions, items), list(given[~given.isin(pool.map(str))])


def score_table(responses: Responses, parameters: Floats) -> pd.DataFrame:
    """Score each respondent. The percentile is Φ(θ), with a 95% interval from θ ± 1.96·se."""
    if not responses.n_respondents:
        raise InputError("There are no respondents to score.")
    answered = responses.answers_per_respondent
    theta, se = np.where(answered > 0, abilities(responses, parameters), np.nan)
    percentiles = 100 * ndtr([theta, theta - Z_95 * se, theta + Z_95 * se])
    table = pd.DataFrame(dict(zip(ESTIMATES, [theta, se, *percentiles], strict=True)))
    table["accuracy"] = responses.right_per_respondent / np.where(answered > 0, answered, np.nan)
    table["answered"] = answered.astype(int)
    table["note"] = np.where(answered > 0, "", "No answers, so no score.")
    return table.set_axis(responses.respondents)
