"""Read a recommender's rankings: MIND's prediction.txt, or a table."""

import numpy as np
import pandas as pd

from scalewright.errors import InputError, count, some_of
from scalewright.formats.news.blocks import (
    ARTICLE,
    IMPRESSION,
    Layout,
    Tabular,
    as_numbers,
    refuse,
    tables,
)
from scalewright.formats.news.lists import Lists, Log, narrowed
from scalewright.formats.news.words import Words
from scalewright.formats.tables import Table
from scalewright.irt.responses import Ints

RANKS = ("ranks", "pred_rank")
PREDICTIONS = Layout(
    "predictions", ("impression", "ranks"), 2, r"[^\s{]+\s+\[", (*IMPRESSION, *RANKS), None
)


def read_ranking(source: Tabular, log: Log) -> Lists:
    """A list for each of the log's impressions, every one of which must be in the file."""
    found = []
    for table in tables(source, PREDICTIONS):
        column = table.require(*IMPRESSION)
        rows = log.impressions.get_indexer(pd.Index(table.cells[:, column], dtype=object))
        refuse(table, rows < 0, column, "is not in the behaviors file")
        read = _long if table.find(*RANKS) is None else _ranks_of_candidates
        found.append(read(table, rows, log))
    rows = np.concatenate([rows for rows, _ in found])
    times = np.bincount(rows, minlength=len(log.impressions))
    # Means over different impressions could not be compared.
    for faulty, how_many in ((times > 1, "more than one ranking"), (times == 0, "no ranking")):
        if faulty.any():
            raise InputError(
                f"{table.name} has {how_many} for {count(int(faulty.sum()), 'impression')} of the "
                f"behaviors file: {some_of(log.impressions[faulty], 3)}."
            )
    if (np.diff(rows) == 1).all() and table.find(*RANKS) is not None:
        ranks = np.concatenate([lists.ranks for _, lists in found])
        return Lists(log.pool.starts, log.pool.articles, ranks)  # which need no copy
    return Lists.joined([lists for _, lists in found])[np.argsort(rows)]


def _ranks_of_candidates(table: Table, rows: Ints, log: Log) -> tuple[Ints, Lists]:
    """`[2,3,1]` puts the third candidate first."""
    words, pool, column = Words(), log.pool[rows], table.require(*RANKS)
    sizes, codes = words.split(table, *RANKS)
    if (differs := sizes != pool.sizes).any():
        row = int(differs.argmax())
        raise InputError(
            f"{table.place(row)} has {count(sizes[row], 'rank')}, and its impression has "
            f"{count(pool.sizes[row], 'candidate')}."
        )
    numbers = as_numbers(words.seen)
    whole = np.where(numbers == numbers.round(), numbers, 0)[codes]
    ranks = np.where((whole >= 1) & (whole <= np.repeat(sizes, sizes)), whole, 0).astype(np.int32)
    slots = (np.repeat(pool.starts[:-1], sizes) + ranks - 1)[ranks > 0]
    faulty = np.bincount(pool.rows, np.bincount(slots, minlength=len(ranks)) != 1, len(rows))
    refuse(table, faulty > 0, column, "must give each candidate a rank of its own, from 1 up")
    return rows, Lists(pool.starts, pool.articles, narrowed(ranks))


def _long(table: Table, rows: Ints, log: Log) -> tuple[Ints, Lists]:
    """A row per article recommended, with a `rank`, lowest first, or a `score`, highest first."""
    column = table.require(*ARTICLE)
    articles = log.articles.get_indexer(pd.Index(table.cells[:, column], dtype=object))
    refuse(table, articles < 0, column, "is in neither the news nor the behaviors file")
    again = pd.Index(rows * len(log.articles) + articles).duplicated()
    refuse(table, again, column, "is in this impression's ranking twice")

    column = table.require("rank", "position", "score")
    numbers = as_numbers(table.cells[:, column])
    refuse(table, np.isnan(numbers), column, "is not a number")
    order = np.lexsort([-numbers if table.headings[column] == "score" else numbers, rows])
    rows, sizes = np.unique(rows, return_counts=True)
    return rows, Lists.in_order(sizes, articles[order].astype(np.int32))
