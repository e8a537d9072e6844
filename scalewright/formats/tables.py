"""Read CSV, TSV, XLSX and JSON as text cells, however people have saved them."""

import json
import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.errors import InputError, is_storable, some_of
from scalewright.formats.delimited import SAMPLE_ROWS, split_cells, whole_lines
from scalewright.formats.files import (
    MAX_CELL_LENGTH,
    Source,
    decode,
    name_of,
    read_bytes,
    require_cell,
    require_shape,
)
from scalewright.formats.workbooks import WORKBOOKS, sheets
from scalewright.formats.writing import as_written
from scalewright.tasks.open_answers import MAX_DEPTH, is_too_deep

type Strip = Callable[[str], str]

ITEM = ("item", "item_id", "pair_id", "question_id", "qid", "task", "task_id")
ITEM_OR_ID = (*ITEM, "id")  # in a file of responses, `id` is the respondent
RESPONDENT = (
    *("respondent", "respondent_id", "annotator", "annotator_id", "worker", "worker_id"),
    *("participant", "participant_id", "user", "user_id", "person", "person_id", "rater", "coder"),
    *("model", "system", "subject_id", "subject", "id"),
)
ANSWER = ("answer", "response", "resp", "choice", "label")
_PLAIN_HEADING = re.compile(
    r"(item|pair|question|task|system|model|article|impression)?(id)?|(gold|predicted)?label"
    r"|gold|answer|text|sentence|prediction|correct|lang(uage)?"
    r"|position|propensity|topic|category|ranks?"
)
_TITLES = 10  # lines at most
_UNSTORABLE_ESCAPE = re.compile(r"\\u(0000|[dD])")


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

    def places(self) -> list[str]:
        return [f"{self.name}, row {number}" for number in self.row_numbers[1:].tolist()]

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

    def column(self, *names: str) -> "pd.Series[str]":
        """The cells under the first of these names, or blanks if the table has none of them."""
        at = self.find(*names)
        return pd.Series("" if at is None else self.cells[:, at], range(len(self.cells)), object)

    def after(self, rows: int) -> Table:
        return Table(self.name, self.header, self.cells[rows:], self.row_numbers[rows:])

    def without(self, columns: Container[str]) -> Table:
        kept = [at for at, name in enumerate(self.header) if name not in columns]
        header = [self.header[at] for at in kept]
        return Table(self.name, header, self.cells[:, kept], self.row_numbers)

    def under(self, header: list[str]) -> Table:
        """For a file with no header: read its first row as data, under these names."""
        cells = np.vstack([np.array(self.header, dtype=object), self.cells])
        return Table(self.name, header, cells, np.insert(self.row_numbers, 0, 0))


def read_table(source: Source, lone_headings: Container[str] = ()) -> Table:
    """A table has two columns or more, unless its only one has one of the `lone_headings`."""
    return table_in(name_of(source), read_bytes(source), lone_headings)


def table_in(
    name: str, data: bytes, lone_headings: Container[str] = (), strip: Strip = str.strip
) -> Table:
    suffix = name.lower().removesuffix(".gz")
    if suffix.endswith((".jsonl", ".jsonlines", ".ndjson", ".json")):
        return json_table(name, decode(name, data), strip)
    if suffix.endswith(WORKBOOKS):
        for cells in sheets(name, data):  # passing over a cover or notes
            if ((cells != "").sum(axis=1) > 1).sum() > 1 or _lone(cells, lone_headings) is not None:
                break
        else:
            raise InputError(f"{name} has no sheet with a table on it.")
    elif _has_one_column(text := decode(name, data), lone_headings):
        cells = whole_lines(name, text)
    else:
        cells = split_cells(name, text, keep_spaces=strip is not str.strip)

    # Most cells repeat, so each distinct one is stripped only once.
    codes, distinct = pd.factorize(cells.ravel())
    which, lengths = codes.reshape(cells.shape), [*map(len, distinct), 0]
    if (longest := max(lengths)) > MAX_CELL_LENGTH:
        row = (which == lengths.index(longest)).any(axis=1).argmax()
        require_cell(f"{name}, row {row + 1}", longest)
    texts = [strip(as_written(cell) if cell[:1] == "'" else cell) for cell in distinct]
    stripped = np.array([*texts, ""], dtype=object)
    filled = (stripped != "")[which]
    rows = np.flatnonzero(filled.any(axis=1))
    if not len(rows):
        raise InputError(f"{name} is empty.")
    rows = rows[_header_position(stripped[which[rows[:SAMPLE_ROWS]]], lone_headings) :]
    cells = stripped[which[rows][:, filled[rows].any(axis=0)]]
    return Table(name, list(cells[0]), cells[1:], rows + 1)


def frame_table(frame: pd.DataFrame, name: str) -> Table:
    """See a DataFrame as the file that it would save. Its rows are counted from 1."""
    frame = frame.reset_index(names=[n or "" for n in frame.index.names], allow_duplicates=True)
    cells = np.where(frame.isna(), "", frame.astype(object).map(lambda cell: str(cell).strip()))
    return Table(name, list(map(str, frame.columns)), cells, np.arange(len(frame) + 1))


def _has_one_column(text: str, lone_headings: Container[str]) -> bool:
    """Its heading has a line to itself, above any line that could start another table."""
    for line in text[:10_000].lstrip().splitlines()[:_TITLES]:
        if re.fullmatch(r'[\w" ]+', line) and heading(line) in lone_headings:
            return True
        if re.search(r'["\t;|]|,(?! )', line):
            break
    return False


def _lone(cells: NDArray[Any], lone_headings: Container[str]) -> int | None:
    """The row of the heading, if these cells are one column under it."""
    filled = cells != ""
    for row in np.flatnonzero(filled.any(axis=1))[:_TITLES].tolist():
        if filled[row].sum() > 1:
            break
        is_heading = heading(cells[row, filled[row].argmax()]) in lone_headings
        if is_heading and filled[row:].any(axis=0).sum() == 1:
            return int(row)
    return None


def _header_position(cells: NDArray[Any], lone_headings: Container[str]) -> int:
    """Skip titles, which fill fewer cells than the table's rows do."""
    if (lone := _lone(cells, lone_headings)) is not None:
        return lone
    filled = cells != ""
    sizes = filled.sum(axis=1)
    last = filled.shape[1] - 1 - filled[:, ::-1].argmax(axis=1)
    # A header may leave the cell above the row names blank, as pandas and R do.
    blank_corner = ~filled[:, filled.any(axis=0).argmax()] & (last == last.max())
    usual = max(np.sort(sizes)[len(sizes) // 2], 2)
    first = int((sizes + blank_corner >= usual).argmax())
    # Above two columns, `Spring study, wave 2` is as wide as the header, which its names give away.
    for row in range(first, min(len(cells), _TITLES) if usual <= 3 else 0):
        names = {heading(cell) for cell in cells[row, filled[row]]} - {""}
        if len(names) >= usual and all(map(_PLAIN_HEADING.fullmatch, names)):
            return row
    return first


def parse_json(text: str, place: str) -> Any:
    try:
        content = json.loads(text)
        if is_too_deep(content, text):
            raise RecursionError
        if _UNSTORABLE_ESCAPE.search(text) and not is_storable(content):
            raise InputError(f"{place} has a NUL, or half of a character.")
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, " * (error.lineno > 1) + f"character {error.colno}"
        raise InputError(f"{place} is not JSON: it breaks off or goes wrong at {where}.") from error
    except InputError:
        raise
    except RecursionError as error:
        raise InputError(f"{place} has JSON too deep: the limit is {MAX_DEPTH} levels.") from error
    except ValueError as error:
        raise InputError(f"{place} has a number too long to read.") from error
    return content


def json_records(name: str, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects in JSON Lines, with their line numbers."""
    for number, line in enumerate(text.split("\n"), start=1):
        if line := line.strip():
            place = f"{name}, line {number}"
            if not (line.startswith("{") and line.endswith("}")):
                raise InputError(f"{place} is not a JSON object. Each line needs one.")
            yield number, parse_json(line, place)


def _listed_records(name: str, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, record in enumerate(parse_json(text, name), start=1):
        if not isinstance(record, dict):
            raise InputError(f"{name}, entry {number} is not a JSON object.")
        yield number, record


def json_table(name: str, text: str, strip: Strip = str.strip) -> Table:
    records, numbers = [], [0]
    columns: dict[str, str] = {}
    read = _listed_records if re.match(r"\s*\[", text) else json_records
    for number, record in read(name, text):
        records.append(cells_of := dict(flattened(record, strip=strip)))
        numbers.append(number)
        columns |= cells_of
    if len(text) > MAX_CELL_LENGTH:
        longest = max((max(map(len, r.values())) for r in records if r), default=0)
        require_cell(name, longest)
    if not (header := list(columns)):
        raise InputError(f"{name} is empty.")
    require_shape(name, len(records), len(header))
    cells = np.array([[record.get(column, "") for column in header] for record in records], object)
    return Table(name, header, cells, np.array(numbers))


def flattened(
    record: dict[str, Any], prefix: str = "", strip: Strip = str.strip
) -> Iterator[tuple[str, str]]:
    """An object inside a record becomes columns such as `example.premise`. The rest stays JSON."""
    for name, value in record.items():
        if isinstance(value, dict) and not prefix:
            yield from flattened(value, f"{name}.", strip)
        else:
            yield prefix + name, strip(value) if isinstance(value, str) else as_text(value)


def as_text(value: object) -> str:
    """A JSON value as a cell."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value).strip()
