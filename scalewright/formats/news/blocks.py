"""Read a file as tables of a few megabytes each, since MIND's are too large to hold as text."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.files import (
    MAX_BYTES,
    MAX_LINES,
    Source,
    decode,
    name_of,
    require_short_lines,
    require_size,
    require_within,
)
from scalewright.formats.tables import Table, frame_table, heading, table_in
from scalewright.irt.responses import Floats

type Tabular = Source | pd.DataFrame

BLOCK_BYTES = 8_000_000
MAX_MIND_BYTES = 2_000_000_000
ARTICLE = ("article", "article_id", "news_id", "item", "item_id")
IMPRESSION = ("impression", "impression_id", "impr_index")


@dataclass(frozen=True)
class Layout:
    """One of MIND's files, which have no header and quote nothing."""

    what: str
    columns: tuple[str, ...]
    fewest: int  # of those that a line must have
    first_line: str  # a pattern
    headings: tuple[str, ...]  # any of which marks a plain table
    separator: str | None = "\t"  # None for spaces


def tables(source: Tabular, layout: Layout) -> Iterator[Table]:
    """A file in the layout, a block at a time, or else a plain table, whole."""
    if isinstance(source, pd.DataFrame):
        yield frame_table(source, f"The table of {layout.what}")
        return
    name, blocks = name_of(source), _blocks(source)
    first, known = next(blocks, b""), set(map(heading, layout.headings))
    top = first[:100_000].decode("utf-8-sig", "replace").strip().splitlines()[:10] or [""]
    has_header = known & {heading(cell) for line in top for cell in line.split("\t")}
    if re.match(layout.first_line, top[0]) and not has_header:
        yield from _in_layout(name, chain([first], blocks), layout)
        return
    data = bytearray(first)
    while len(data) <= MAX_BYTES and (block := next(blocks, b"")):
        data += block
    require_size(name, len(data))
    table = table_in(name, bytes(data))
    if not known & set(table.headings):
        if len(table.header) != len(layout.columns) or layout.separator != "\t":
            raise InputError(
                f"{name} is neither MIND's file of {layout.what}, nor a table with a column named "
                f"'{layout.headings[0]}'. It starts with {some_of(table.header, 4)}."
            )
        table = table.under(list(layout.columns))  # MIND's, saved from a spreadsheet
    yield table


def _blocks(source: Source) -> Iterator[bytes]:
    name, size, lines = name_of(source), 0, 0
    try:
        with ExitStack() as stack:
            if isinstance(source, str | os.PathLike):
                source = stack.enter_context(Path(source).open("rb"))
            file = gzip.GzipFile(fileobj=source) if name.lower().endswith(".gz") else source
            while block := file.read(BLOCK_BYTES) + file.readline(MAX_BYTES):
                if (size := size + len(block)) > MAX_MIND_BYTES:
                    raise InputError(f"{name} holds more than the limit of 2 GB.")
                require_within(name, lines := lines + block.count(b"\n"), MAX_LINES, "lines")
                yield block
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", "") or error
        raise InputError(f"Cannot read {name}: {cause}.") from error


def _in_layout(name: str, blocks: Iterator[bytes], layout: Layout) -> Iterator[Table]:
    above, most = 0, len(layout.columns)
    split = methodcaller("split", layout.separator, most - 1)
    for block in blocks:
        text = decode(f"{name} after line {above}" if above else name, block)
        require_short_lines(name, text := text.replace("\r\n", "\n").replace("\r", "\n"))
        lines = text.removesuffix("\n").split("\n")
        filled = np.flatnonzero(list(map(bool, map(str.strip, lines))))
        numbers, above = np.append(0, filled + above + 1), above + len(lines)
        rows = list(map(split, filter(str.strip, lines)))
        sizes = np.fromiter(map(len, rows), int)
        cells = np.full((len(rows), most), "", dtype=object)
        cells[np.arange(most) < sizes[:, None]] = np.fromiter(map(str.strip, chain(*rows)), object)
        table = Table(name, list(layout.columns), cells, numbers)
        has_more = np.array(["\t" in cell for cell in cells[:, -1]], bool) & bool(layout.separator)
        if (odd := (sizes < layout.fewest) | has_more).any():
            raise InputError(
                f"{table.place(int(odd.argmax()))} does not have the columns of MIND's file of "
                f"{layout.what}: {', '.join(layout.columns)}."
            )
        yield table


def as_numbers(cells: Any) -> Floats:
    """NaN for what is no finite number. A comma is a decimal point, unless all may be thousands."""
    which, texts = pd.factorize(np.asarray(cells, dtype=object))
    plain = pd.Series(texts, dtype=str).str.replace("−", "-")
    if plain.str.fullmatch(r"(?!-?[1-9]\d{0,2},\d{3}$)-?\d*,\d+([eE].*)?").any():
        plain = plain.str.replace(",", ".")
    found = pd.to_numeric(plain, errors="coerce").to_numpy(dtype=float)
    return np.where(np.abs(found) < 1e100, found, np.nan)[which]


def refuse(table: Table, faulty: Any, column: int, problem: str) -> None:
    """Name the first row that is faulty, if there is one, and quote its cell in the column."""
    if np.any(faulty):
        row = int(np.argmax(faulty))
        cell = some_of([table.cells[row, column]])
        raise InputError(f"{table.place(row)}: the {table.header[column]} {cell} {problem}.")


def days(table: Table, *names: str) -> Floats:
    """A column of times as days since 1970, with NaN for blanks."""
    if (column := table.find(*names)) is None:
        return np.full(len(table.cells), np.nan)
    cells = pd.Series(table.cells[:, column], dtype=object)
    pattern = "%m/%d/%Y %I:%M:%S %p" if cells[:100].str.endswith("M").any() else "ISO8601"
    times = pd.to_datetime(cells, format=pattern, errors="coerce", utc=True)
    problem = "is not written as 2019-11-15 14:05:00, or as MIND's 11/15/2019 2:05:00 PM"
    refuse(table, times.isna() & (cells != ""), column, problem)
    return np.asarray((times - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), float)
