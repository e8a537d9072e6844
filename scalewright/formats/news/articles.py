"""Read the articles: MIND's news.tsv, or a table with a row for each."""

import numpy as np
import pandas as pd

from scalewright.errors import InputError
from scalewright.formats.news.blocks import ARTICLE, Layout, Tabular, refuse, tables
from scalewright.formats.tables import Table

NEWS = Layout(
    "news",
    (
        *("article", "category", "subcategory", "title", "abstract", "url"),
        *("title entities", "abstract entities"),
    ),
    4,
    r'[^\t"]+\t[^\t]+(\t[^\t]*){2}',
    (*ARTICLE, "id"),
)


def read_articles(source: Tabular) -> tuple[pd.Index, Table]:
    """The ids, and a table with a row for each. A row that is repeated exactly counts once."""
    parts = [part.without(NEWS.columns[5:]) for part in tables(source, NEWS)]
    cells = np.vstack([part.cells for part in parts])
    if not len(cells):
        raise InputError(f"{parts[0].name} has a header and no articles.")
    numbers = np.concatenate([part.row_numbers[1:] for part in parts])
    # MIND's training and test files, put together, have many articles twice.
    kept = ~pd.DataFrame(cells, dtype=object).duplicated().to_numpy()
    table = Table(parts[0].name, parts[0].header, cells[kept], np.append(0, numbers[kept]))
    ids = pd.Index(table.cells[:, column := table.require(*NEWS.headings)], dtype=object)
    refuse(table, ids == "", column, "is blank")
    splits = ids.str.contains(r"""[\s\[\],;|'"]""")
    refuse(
        table, splits, column, "has a space, quote, bracket or separator, so no list can hold it"
    )
    refuse(table, ids.duplicated(), column, "has an earlier row that says something else")
    return ids, table
