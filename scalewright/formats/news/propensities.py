"""How likely users are to look at each position: as given, or estimated from a log of clicks."""

import numpy as np
import pandas as pd

from scalewright.errors import InputError
from scalewright.formats.news.blocks import ARTICLE, Tabular, as_numbers, refuse
from scalewright.formats.tables import Table, frame_table, read_table
from scalewright.irt.responses import Floats, Ints
from scalewright.tasks.key import CODES, plain

MAX_POSITION = 10_000


def read_propensities(source: Tabular) -> tuple[float, ...]:
    """By position from the first, with 1 for the likeliest.

    The table has `position`, and `propensity`, or `clicked`, or `clicks` and `views`.
    """
    if isinstance(source, pd.DataFrame):
        table = frame_table(source, "The table of clicks")
    else:
        table = read_table(source)
    if not len(table.cells):
        raise InputError(f"{table.name} has a header and no positions.")
    numbers = _amounts(table, column := table.require("position", "rank"))
    refuse(table, numbers > MAX_POSITION, column, f"is past the limit of {MAX_POSITION:,}")
    first = int(numbers.min() > 0)  # a log may count from 0
    positions = numbers.astype(np.intp) - first
    if not (rows := np.bincount(positions)).all():
        raise InputError(f"{table.name} has no row for position {rows.argmin() + first}.")
    clicks = _amounts(table, table.require("propensity", "clicked", "clicks", "click"))
    views = np.ones(len(clicks)) if (at := table.find("views")) is None else _amounts(table, at)
    if not (clicks * views).any():
        raise InputError(f"{table.name} has no clicks, so it says nothing about positions.")
    found = estimate(positions, pd.factorize(table.column(*ARTICLE))[0], clicks, views)
    return tuple((found / found.max()).tolist())


def estimate(positions: Ints, articles: Ints, clicks: Floats, views: Floats) -> Floats:
    """Fit clicks = views × the position's propensity × the article's appeal, as Poisson counts.

    A site puts appealing articles first, so click rates alone overstate the fall with position.
    Articles seen in several positions tell the two apart. Without any, this gives the click rates.
    """

    def rates(groups: Ints, exposure: Floats) -> Floats:
        return np.bincount(groups, clicks) / np.maximum(np.bincount(groups, exposure), 1e-300)

    found = rates(positions, views)
    for _ in range(500):
        appeal = rates(articles, views * found[positions])
        found, before = rates(positions, views * appeal[articles]), found
        if np.allclose(found, before, rtol=1e-6, atol=0):
            break
    return found


def _amounts(table: Table, column: int) -> Floats:
    which, texts = pd.factorize(table.cells[:, column])
    numbers = as_numbers([str(CODES.get(plain(text), text)) for text in texts])[which]
    refuse(table, ~(numbers >= 0), column, "is not a number from 0 up")
    if table.headings[column] != "propensity":  # a count, so 1.000 must not pass for 1
        whole = pd.Series(texts, dtype=str).str.fullmatch(r"\d+([.,]0)?|\D+").to_numpy()
        refuse(table, ~whole[which], column, "is not a whole number, in digits alone")
    return numbers
