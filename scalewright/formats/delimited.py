"""Split text into cells, finding out which separator and quoting it uses."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.errors import InputError
from scalewright.formats.files import (
    MAX_CELL_LENGTH,
    require_cell,
    require_shape,
    require_short_lines,
)

SAMPLE_ROWS = 60
_PLAIN_HEADER = re.compile(r'\s*"?\w+"?([\t;,|])(?:"?\w+"?\1){4}')

# The default would take a long passage for a fault.
csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))


def split_cells(name: str, text: str, *, keep_spaces: bool = False) -> NDArray[Any]:
    """One row of cells for each row of the text, blank ones too."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    require_short_lines(name, text)
    lines = (line[0] for line in re.finditer(r".+\n?", text))
    sample = list(islice(filter(str.strip, lines), SAMPLE_ROWS))
    separator, quoting = "\t", _tab_quoting(text, sample)
    widths = _widths(sample, separator, quoting)
    # Texts of many lines mislead a count of rows, so a header of plain words has the last say.
    header = _PLAIN_HEADER.match(text)
    for other in ";,|":
        others = _widths(sample, other, csv.QUOTE_MINIMAL)
        if other == header[1] if header else _agreement(others) > _agreement(widths):
            separator, quoting, widths = other, csv.QUOTE_MINIMAL, others
    if not header and 2 * (widths.total() - widths[1]) < min(len(sample), 10):
        # No separator: an id, then spaces, then the rest, as in a key.
        pairs = [[*line.split(maxsplit=1), "", ""][:2] for line in text.split("\n")]
        return np.array(pairs, dtype=object)

    widths = widths or _widths(sample[:1], separator, quoting)
    width = max(widths, default=1) + 1  # a later row may end with a separator
    require_shape(name, text.count("\n"), width - 1)
    data = (separator * (width - 1) + "\n" + text).encode()  # this row sets the width
    cells = _parsed(name, data, separator, quoting, skip_spaces=separator != "\t")
    if keep_spaces and separator != "\t":
        with suppress(InputError):  # a quotation mark after a space opens no cell this way
            spaced = _parsed(name, data, separator, quoting, skip_spaces=False)
            if spaced.shape == cells.shape:
                strip = np.frompyfunc(str.strip, 1, 1)
                return np.where(strip(spaced) == strip(cells), spaced, cells)
    return cells


def _parsed(
    name: str, data: bytes, separator: str, quoting: Any, *, skip_spaces: bool
) -> NDArray[Any]:
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            quoting=quoting,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=skip_spaces,
        )
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            problem = f"{name}, row {int(found[1]) - 1} has more cells than the rows above it"
        elif found := re.search(r"string starting at row (\d+)", str(error)):
            problem = f"{name}, row {found[1]}: a quotation mark is never closed"
        else:
            problem = f"{name} is not a table: {error}"
        raise InputError(f"{problem}.") from error
    return frame.to_numpy()[1:]


def whole_lines(name: str, text: str) -> NDArray[Any]:
    """The cells of a table with one column, in which a comma separates nothing."""
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|.+", text))
    rows = csv.reader(lines, delimiter="\x1f", strict=True)
    try:
        return np.array([["".join(row)] for row in rows], dtype=object)
    except csv.Error as error:
        if "limit" in str(error):
            require_cell(f"{name}, line {rows.line_num}", MAX_CELL_LENGTH + 1)
        problem = (
            f"{name}, line {rows.line_num}: a quotation mark opens the text and does not end it"
        )
        raise InputError(f"{problem}. Save the file from a spreadsheet.") from error


def _tab_quoting(text: str, sample: list[str]) -> Any:
    """Tab-separated files often quote nothing. A line with an odd quote is then a whole row."""
    tabs = max((line.count("\t") for line in sample), default=0)
    odd = [line for line in text.split("\n") if line.count('"') % 2] if tabs and '"' in text else []
    whole = odd and all(line.count("\t") == tabs for line in odd)
    return csv.QUOTE_NONE if whole else csv.QUOTE_MINIMAL


def _widths(lines: list[str], separator: str, quoting: Any) -> Counter[int]:
    rows = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)
    try:
        return Counter(map(len, rows))
    except csv.Error:  # one enormous cell, so not this separator
        return Counter()


def _agreement(widths: Counter[int]) -> tuple[int, int]:
    """The best separator splits the most rows alike. Decimal commas miss the header."""
    return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))
