"""Write to the terminal. Users' text is never read as markup or as control codes."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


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
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in left:
        table.add_column(name, overflow="fold")
    for name in right:
        table.add_column(name, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # a file or a pipe has no edge to wrap at
    console.print(table)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Report on standard error: one changing line on a terminal, a line per step elsewhere."""
    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("") as status:
            yield lambda message: status.update(Text(printable(message)))
    else:
        yield lambda message: console.out(printable(message), highlight=False)
