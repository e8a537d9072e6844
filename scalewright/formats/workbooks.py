"""Read the sheets of an XLSX, XLS or ODS file as text cells."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from scalewright.errors import InputError
from scalewright.formats.files import require_size
from scalewright.formats.folders import Folder

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_SHEET_CELLS = 10_000_000

# An element that closes itself is a cell with only a style.
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c (?:[^<>]{0,99} )?r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_XLSX_SHARED = re.compile(rb't="s"[^<>]{0,99}><(?:\w+:)?v>(\d{1,9})')
_ODS_PART = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)[ >/][^<]*")
_ODS_REPEAT = re.compile(rb'-repeated="(\d{1,18})"')


def sheets(name: str, data: bytes) -> Iterator[NDArray[Any]]:
    """Each visible sheet in turn, from A1."""
    if zipfile.is_zipfile(file := io.BytesIO(data)):
        # Calamine unpacks without a bound, and makes room for every cell up to the furthest.
        file.seek(0)
        file.name = name.removesuffix(".gz")
        parts = list(Folder(file).contents())
        _require_area(name, max((max(_xlsx_area(p), _ods_area(p)) for p in parts), default=0))
        require_size(name, _shared_bytes(parts))
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            for about in book.sheets_metadata:
                if about.visible != SheetVisibleEnum.Visible:
                    continue
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                if end := sheet.end:
                    _require_area(name, (end[0] + 1) * (end[1] + 1))
                    cells = np.array(sheet.to_python(skip_empty_area=False), dtype=object)
                    filled = cells != ""
                    cells[filled] = list(map(_as_text, cells[filled]))
                    yield cells
    except CalamineError as error:
        raise InputError(f"{name} is not a workbook that can be read: {error}.") from error


def _as_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _require_area(name: str, cells: int) -> None:
    if cells > MAX_SHEET_CELLS:
        raise InputError(
            f"{name} has a sheet that spans more than the limit of {MAX_SHEET_CELLS:,} cells. "
            "Delete anything far below or beside the table, or save it as CSV."
        )


def _xlsx_area(xml: bytes) -> int:
    last_row, columns = 0, set()
    for cell in _XLSX_CELL.finditer(xml):
        columns.add(cell[1])
        last_row = max(last_row, int(cell[2]))
    numbers = (sum((letter - 64) * 26**n for n, letter in enumerate(c[::-1])) for c in columns)
    return last_row * max(numbers, default=0)


def _shared_bytes(parts: list[bytes]) -> int:
    """XLSX stores a text once, however many cells hold it, and each gets a copy when read."""
    texts = max((part for part in parts if b"sst" in part[:200]), key=len, default=b"")
    sizes = dict(enumerate(map(len, re.split(rb"</(?:\w+:)?si>", texts))))
    sizes[0] -= max(texts.find(b"si>"), 0)  # the part's own opening
    return sum(sizes.get(int(use[1]), 0) for part in parts for use in _XLSX_SHARED.finditer(part))


def _ods_area(xml: bytes) -> int:
    """Of all the sheets together, since they are opened together."""
    area = row = column = height = width = 0
    for part in _ODS_PART.finditer(xml):
        times = int(found[1]) if (found := _ODS_REPEAT.search(part[0])) else 1
        if not part[1]:
            area, row, height, width = area + height * width, 0, 0, 0
        elif part[1] == b"-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value" in part[0] or b"formula" in part[0]:
                height, width = row, max(width, column)
    return area + height * width
