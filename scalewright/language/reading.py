"""Read texts from a file of lines, or from a table's column."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.files import Source, decode, name_of, read_bytes, stem_of
from scalewright.formats.tables import Table, heading, read_table
from scalewright.language.names import language_code

TEXT = ("text", "sentence", "query", "content")
LABEL = ("language", "lang", "label", "gold_label", "gold", "code")
_TABLES = r"csv|tsv|xlsx|xlsm|xls|ods|jsonl|jsonlines|ndjson|json"


def names_file(word: str) -> bool:
    """A missing `queries.csv` is a mistake to report, and not a text to identify."""
    return os.path.isfile(word) or bool(re.fullmatch(rf"\S+\.({_TABLES}|txt|gz)", word, re.I))  # noqa: PTH113


def read_texts(source: Source, column: str = "") -> "pd.Series[str]":
    """The texts by row number. Blank lines of a plain file are passed over."""
    if column or _is_table(source):
        table = _table(source, column)
        if not column and table.find(*TEXT) is None:
            raise InputError(
                f"{table.name} has no 'text' column, only {some_of(table.header, 8)}. Name one "
                "with --column or, for a file of lines, end its name with .txt."
            )
        cells = table.cells[:, table.require(*[column] if column else TEXT)]
        return pd.Series(cells, table.row_numbers[1:], object)
    lines = re.split(r"\r\n?|\n", decode(name_of(source), read_bytes(source)))
    rows = [row for row, line in enumerate(lines, start=1) if line.strip()]
    if not rows:
        raise InputError(f"{name_of(source)} is empty.")
    return pd.Series([lines[row - 1] for row in rows], rows, object)


def read_labelled(
    source: Source, column: str = "", label_column: str = ""
) -> tuple[list[str], list[str]]:
    table = _table(source, column)
    texts = table.require(*[column] if column else TEXT)
    labels = table.require(*[label_column] if label_column else LABEL)
    return table.cells[:, texts].tolist(), table.cells[:, labels].tolist()


def read_training(paths: Iterable[Path], column: str, label_column: str) -> dict[str, list[str]]:
    """A plain file's language is its name. `English` and `EN` are both the model `en`."""
    labelled = defaultdict(list)
    for path in paths:
        if column or _is_table(path):
            for text, label in zip(*read_labelled(path, column, label_column), strict=True):
                labelled[label].append(text)
        else:
            labelled[stem_of(path)] += read_texts(path).tolist()
    texts = defaultdict[str, list[str]](list)
    spellings: dict[str, str] = {}
    for label in filter(None, labelled):
        # A variety, such as `sr-Latn` or `en_cyr`, is meant as a model of its own.
        name = (label.isalpha() and language_code(label)) or label
        texts[spellings.setdefault(name.casefold(), name)] += labelled[label]
    return texts


def _is_table(source: Source) -> bool:
    return bool(re.search(rf"\.({_TABLES})(\.gz)?$", name_of(source), re.I))


def _table(source: Source, column: str) -> Table:
    """Corpora often have no header: a language's code, then the text."""
    table = read_table(source, lone_headings=[heading(column)] if column else TEXT)
    named = column or table.find(*TEXT, *LABEL) is not None
    # A header's `id` or `no` is a language's code too, so the rows below have a say.
    codes = [table.header[0], *table.cells[:3, 0]]
    if not named and len(table.header) == 2 and all(map(language_code, codes)):
        return table.under(["language", "text"])
    return table
