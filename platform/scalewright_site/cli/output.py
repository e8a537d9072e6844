"""Write to the terminal. Users' text is never read as markup or as control codes."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

MOST_TO_WRAP = 200  # rows; rich takes a millisecond to lay out each


def printable(text: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))


def say(text: object) -> None:
    print(printable(text), flush=True)


def print_json(content: object) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def print_table(
    left: Sequence[str], right: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """`left` and `right` name the columns of text, then the columns of numbers."""
    cells = [list(map(printable, row)) for row in rows]
    if len(cells) > MOST_TO_WRAP:
        print(_unwrapped([*left, *right], cells, len(left)), flush=True)
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in left:
        table.add_column(name, overflow="fold")
    for name in right:
        table.add_column(name, justify="right", no_wrap=True)
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # a file or a pipe has no edge to wrap at
    console.print(table)


def _unwrapped(names: list[str], rows: list[list[str]], n_left: int) -> str:
    """As rich would lay it out on a wide enough terminal."""
    rows = [list(map(printable, names)), *rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, cell: str) -> str:
        space = " " * (widths[at] - cell_len(cell))
        return cell + space if at < n_left else space + cell

    head, *lines = ("   ".join(starmap(padded, enumerate(row))) for row in rows)
    return "\n ".join(["", head, "─" * cell_len(head), *lines]) + "\n"


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Report on standard error: one changing line on a terminal, a line per step elsewhere."""
    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("") as status:
            yield lambda message: status.update(Text(printable(message)))
    else:
        yield lambda message: console.out(printable(message), highlight=False)
