"""Get a user's file into memory, and put ours on disk whole or not at all."""

import gzip
import os
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import IO

lazy from pydantic import ValidationError

from scalewright.errors import InputError

type Source = str | os.PathLike[str] | IO[bytes]

MAX_BYTES = 200_000_000
MAX_LINES = 10_000_000
MAX_COLUMNS = 250_000
MAX_CELLS = 100_000_000
MAX_CELL_LENGTH = 1_000_000
MAX_LINE_LENGTH = 10_000_000


def name_of(source: Source) -> str:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "file")
    return Path(path).name


def stem_of(source: Source) -> str:
    return Path(name_of(source).removesuffix(".gz")).stem


def read_bytes(source: Source) -> bytes:
    """Read a path or an open binary file, unpacking it if its name ends in `.gz`."""
    name = name_of(source)
    try:
        with ExitStack() as stack:
            if isinstance(source, str | os.PathLike):
                source = stack.enter_context(Path(source).open("rb"))
            file = gzip.GzipFile(fileobj=source) if name.lower().endswith(".gz") else source
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {name}: {getattr(error, 'strerror', '') or error}."
        ) from error
    if isinstance(data, str):
        raise InputError(f"Open {name} in binary mode, or give its path.")
    require_size(name, len(data))
    return data


def require_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} holds more than the limit of {MAX_BYTES // 10**6} MB.")


def require_within(name: str, number: int, limit: int, what: str) -> None:
    if number > limit:
        raise InputError(f"{name} has more than the limit of {limit:,} {what}.")


def require_shape(name: str, rows: int, columns: int) -> None:
    require_within(name, columns, MAX_COLUMNS, "columns")
    require_within(name, rows * columns, MAX_CELLS, "cells")


def require_cell(place: str, length: int) -> None:
    require_within(place, length, MAX_CELL_LENGTH, "characters in one cell")


def require_short_lines(name: str, text: str) -> None:
    """Leap from line end to line end, as far as the limit allows."""
    at = 0
    while len(text) - at > MAX_LINE_LENGTH:
        if not (at := text.rfind("\n", at, at + MAX_LINE_LENGTH + 1) + 1):
            require_within(name, len(text), MAX_LINE_LENGTH, "characters on one line")


def decode(name: str, data: bytes) -> str:
    require_within(name, max(data.count(b"\n"), data.count(b"\r")), MAX_LINES, "lines")
    cure = "Save it as UTF-8 (in Excel, 'CSV UTF-8')."
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: the text is not UTF-8. {cure}") from error
    if "\0" in text:
        raise InputError(f"{name} holds NUL bytes, so it is not UTF-8 text. {cure}")
    return text


def first_fault(error: ValidationError) -> str:
    """Where a JSON file first departs from its format, and how."""
    first = error.errors()[0]
    return f"at {'.'.join(map(str, first['loc'])) or 'the top level'}: {first['msg']}"


def write_whole(path: str | os.PathLike[str], text: str) -> None:
    """Replace the file in one step, so that a crash cannot leave half of it."""
    path = Path(path)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
