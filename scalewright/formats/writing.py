"""Write tables a piece at a time, so that a large one is never held whole."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")  # apostrophes too, so as to read back
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")

Rows = Iterable[Sequence[object]]


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


@lru_cache(maxsize=100_000)
def inert(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{text}" if _is_formula(text) else text


def as_written(cell: str) -> str:
    """Take off the apostrophe that `csv_text` puts on."""
    return cell[1:] if cell[:1] == "'" and _is_formula(cell[1:]) else cell


def csv_text(header: Sequence[str], batches: Iterable[Rows]) -> Iterator[str]:
    def lines(rows: Rows) -> str:
        text = io.StringIO()
        cells = ([inert(c) if isinstance(c, str) else c for c in row] for row in rows)
        csv.writer(text).writerows(cells)
        return text.getvalue()

    yield lines([header])
    yield from map(lines, batches)


def json_lines(header: Sequence[str], batches: Iterable[Rows]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for rows in batches:
        yield "".join(encode(dict(zip(header, row, strict=True))) + "\n" for row in rows)


WRITERS = {"csv": (csv_text, "text/csv"), "jsonl": (json_lines, "application/jsonl")}
