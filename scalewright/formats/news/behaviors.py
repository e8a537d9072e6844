"""Read the impressions: MIND's behaviors.tsv, or a table with a row for each."""

from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.errors import InputError, some_of
from scalewright.formats.news.blocks import IMPRESSION, Layout, Tabular, days, refuse, tables
from scalewright.formats.news.lists import Lists, Log
from scalewright.formats.news.words import Words

USER = ("user", "user_id")
CANDIDATES = ("candidates", "impressions", "pool")
BEHAVIORS = Layout(
    "behaviors",
    ("impression", "user", "time", "history", "candidates"),
    5,
    r'[^\t"]+\t[^\t]+(\t[^\t]*){3}',
    (*IMPRESSION, *USER, "history", *CANDIDATES),
)


def read_behaviors(source: Tabular, articles: pd.Index) -> Log:
    """A history lists its oldest article first. `N12-1` was clicked, and `N34-0` was not."""
    words, rows = Words(list(articles)), []
    parts: dict[str, list[Lists]] = {"history": [], "pool": [], "clicked": []}
    for table in tables(source, BEHAVIORS):
        columns = table.require(*IMPRESSION, "id"), table.require(*USER)
        for column in columns:
            refuse(table, table.cells[:, column] == "", column, "is blank")
        ids = pd.DataFrame(table.cells[:, columns], columns=["impression", "user"], dtype=object)
        rows.append(ids.assign(day=days(table, "time", "timestamp", "date")))
        for name, found in parts.items():
            split = words.split(table, *(CANDIDATES if name == "pool" else [name]))
            found.append(Lists.in_order(*split, last_first=name == "history"))
    who = pd.concat(rows)
    if who.empty:
        raise InputError(f"{table.name} has a header and no impressions.")
    if not (impressions := pd.Index(who["impression"])).is_unique:
        again = some_of(impressions[impressions.duplicated()].unique())
        raise InputError(f"{table.name} has more than one row for the impression {again}.")

    # An id of the news file is taken as it stands, even if it ends as a click's mark does.
    seen = pd.Series(words.seen, dtype=object)
    is_marked = seen.str.endswith(("-0", "-1")) & (seen.index >= len(articles))
    is_click = (is_marked & seen.str.endswith("1")).to_numpy()
    codes, known = pd.factorize(seen.mask(is_marked, seen.str[:-2]))
    if not len(clicked := Lists.joined(parts["clicked"]).articles):
        parts["clicked"] = [_only(is_click[part.articles], part) for part in parts["pool"]]
    elif codes[clicked].min() >= len(articles):  # flags or counts, most likely
        raise InputError(
            f"In {table.name}, 'clicked' must list the ids of articles in the news file."
        )
    for part in chain(*parts.values()):
        part.articles[:] = codes[part.articles]
    lists = [Lists.joined(parts.pop(name)) for name in list(parts)]
    used = [each.articles.min() for each in lists if len(each.articles)]
    if used and min(used) >= len(articles):
        raise InputError(
            f"None of the articles in {table.name} is in the news file. It has "
            f"{some_of(known[len(articles) :], 3)}, and the news file {some_of(articles, 3)}."
        )
    when = who["day"].to_numpy()
    moments = np.arange(len(who)) if np.isnan(when).any() else pd.factorize(when, sort=True)[0]
    return Log(pd.Index(known), impressions, pd.factorize(who["user"])[0], moments, when, *lists)


def _only(kept: NDArray[np.bool_], lists: Lists) -> Lists:
    return Lists.in_order(np.bincount(lists.rows[kept], minlength=len(lists)), lists.articles[kept])
