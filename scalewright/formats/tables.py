"""Read CSV, TSV, XLSX and JSON Lines as text cells, however people have saved them."""

import io
import json
import re
import zipfile
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from python_calamine import CalamineError

from scalewright.errors import InputError, is_storable, some_of
from scalewright.formats.delimited import SAMPLE_ROWS, split_cells, whole_lines
from scalewright.formats.files import (
    Source,
    decode,
    name_of,
    read_bytes,
    require_cells,
    require_size,
)

ITEM = ("item", "item_id", "pair_id", "question_id", "qid", "task", "task_id")
ITEM_OR_ID = (*ITEM, "id")  # in a file of responses, `id` is the respondent
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def heading(text: str) -> str:
    """Reduce a header to letters and digits, so that `Pair ID`, `pair_id` and `pairID` agree."""
    return re.sub(r"[\W_]", "", text.casefold())


@dataclass(frozen=True, eq=False)
class Table:
    """Stripped text, without empty rows, empty columns or titles. `007` and `NA` stay as typed."""

    name: str
    header: list[str]
    cells: NDArray[Any]
    row_numbers: NDArray[np.intp]  # as a spreadsheet shows them, starting with the header's

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.row_numbers[row + 1]}"

    @cached_property
    def headings(self) -> list[str]:
        return [heading(text) for text in self.header]

    def find(self, *names: str) -> int | None:
        """The position of the column with the first of these names that the table has."""
        for name in map(heading, names):
            if self.headings.count(name) > 1:
                raise InputError(f"{self.name} has more than one '{name}' column.")
            if name in self.headings:
                return self.headings.index(name)
        return None

    def require(self, *names: str) -> int:
        if (column := self.find(*names)) is None:
            raise InputError(
                f"{self.name} needs a column named '{names[0]}'. It has {some_of(self.header, 8)}."
            )
        return column

    def without(self, columns: Container[str]) -> "Table":
        kept = [at for at, name in enumerate(self.header) if name not in columns]
        header = [self.header[at] for at in kept]
        return Table(self.name, header, self.cells[:, kept], self.row_numbers)

    def under(self, header: list[str]) -> "Table":
        """For a file with no header: read its first row as data, under these names."""
        cells = np.vstack([np.array(self.header, dtype=object), self.cells])
        return Table(self.name, header, cells, np.insert(self.row_numbers, 0, 0))


def read_table(source: Source, lone_headings: Container[str] = ()) -> Table:
    """A table has two columns or more, unless its only one has one of the `lone_headings`."""
    name, data = name_of(source), read_bytes(source)
    suffix = name.lower().removesuffix(".gz")
    if suffix.endswith(WORKBOOKS):
        cells = _workbook_cells(name, data, lone_headings)
    elif suffix.endswith((".jsonl", ".ndjson", ".json")):
        return _json_lines(name, decode(name, data))
    else:
        text = decode(name, data)
        first = re.match(r'\s*([\w" ]+)[\r\n]', text)
        is_lone = first and heading(first[1]) in lone_headings
        cells = whole_lines(name, text) if is_lone else split_cells(name, text)

    # Most cells repeat, so each distinct one is stripped only once.
    codes, distinct = pd.factorize(cells.ravel())
    stripped = np.array([*(str(cell).strip() for cell in distinct), ""], dtype=object)
    which = codes.reshape(cells.shape)
    filled = (stripped != "")[which]
    rows = np.flatnonzero(filled.any(axis=1))
    if not len(rows):
        raise InputError(f"{name} is empty.")
    rows = rows[_header_position(filled[rows[:SAMPLE_ROWS]]) :]
    cells = stripped[which[rows][:, filled[rows].any(axis=0)]]
    return Table(name, list(cells[0]), cells[1:], rows + 1)


def frame_table(frame: pd.DataFrame, name: str) -> Table:
    """See a DataFrame as the file that it would save. Its rows are counted from 1."""
    frame = frame.reset_index(names=[n or "" for n in frame.index.names], allow_duplicates=True)
    cells = np.where(frame.isna(), "", frame.astype(object).map(lambda cell: str(cell).strip()))
    return Table(name, list(map(str, frame.columns)), cells, np.arange(len(frame) + 1))


def _header_position(filled: NDArray[np.bool_]) -> int:
    """Skip titles, which fill fewer cells than the table's rows do."""
    sizes = filled.sum(axis=1)
    last = filled.shape[1] - 1 - filled[:, ::-1].argmax(axis=1)
    # A header may leave the cell above the row names blank, as pandas and R do.
    blank_corner = ~filled[:, filled.any(axis=0).argmax()] & (last == last.max())
    usual = max(np.sort(sizes)[len(sizes) // 2], 2)
    return int((sizes + blank_corner >= usual).argmax())


def _workbook_cells(name: str, data: bytes, lone_headings: Container[str]) -> NDArray[Any]:
    """Read the first sheet that holds a table, passing over a cover or notes."""
    file = io.BytesIO(data)
    try:
        if zipfile.is_zipfile(file):
            require_size(name, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        file.seek(0)
        with pd.ExcelFile(file, engine="calamine") as book:
            for sheet in book.sheet_names:
                frame = pd.read_excel(book, sheet, header=None, dtype=str, na_filter=False)
                is_lone = frame.shape[1] == 1 and heading(str(frame.iloc[0, 0])) in lone_headings
                if is_lone or (frame.ne("").sum(axis=1) > 1).sum() > 1:
                    return frame.to_numpy(dtype=object)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is not a workbook that can be read: {error}.") from error
    raise InputError(f"{name} has no sheet with a table on it.")


def _json_lines(name: str, text: str) -> Table:
    records, numbers = [], [0]
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{name}, line {number} is not a JSON object. Each line needs one.")
        records.append(dict(_flattened(record)))
        if "\\u" in line and not is_storable(records[-1]):
            raise InputError(f"{name}, line {number} has a NUL, or half of a character.")
        numbers.append(number)
    header = list({column: None for record in records for column in record})
    if not header:
        raise InputError(f"{name} is empty.")
    require_cells(name, len(header) * len(records))
    cells = np.array([[record.get(column, "") for column in header] for record in records], object)
    return Table(name, header, cells, np.array(numbers))


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """An object inside a record becomes columns such as `example.premise`. The rest stays JSON."""
    for name, value in record.items():
        if isinstance(value, dict) and not prefix:
            yield from _flattened(value, f"{name}.")
        elif isinstance(value, dict | list):
            yield prefix + name, json.dumps(value, ensure_ascii=False)
        else:
            yield prefix + name, "" if value is None else str(value).strip()
