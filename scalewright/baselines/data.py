"""The tasks that a baseline can take, and their examples."""

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from scalewright.errors import InputError, some_of
from scalewright.formats import clue
from scalewright.formats.clue import Example, Task
from scalewright.formats.clue.records import distinct_ids, faults_at, label_in
from scalewright.formats.items import guess_columns
from scalewright.formats.tables import Table, read_table, table_in
from scalewright.tasks.key import plain
from scalewright.tasks.kinds import KINDS

TASKS = clue.TASKS | {
    "snli": replace(clue.TASKS["cmnli"], name="snli", title="SNLI: inference", submission="snli")
}
LINES_AT_ONCE = 20_000


def task_named(name: str) -> Task:
    if name.lower() not in TASKS:
        raise InputError(f"There is no task {some_of([name])}. There are {some_of(TASKS, 12)}.")
    return TASKS[name.lower()]


def read_task(task: str, path: Path, *, gold: bool = True) -> list[Example]:
    """A CLUE task's own file, or for `snli` any table of premises and hypotheses.

    CHID's answers to dev.json are in dev_answer.json. Without `gold` they are not read, and a
    table may have labels of its own.
    """
    if task != "snli":
        stem, dot, suffixes = path.name.partition(".json")
        answers = path.parent / f"{stem}_answer{dot}{suffixes}"
        is_used = task == "chid" and gold and answers.exists()
        return clue.read_examples(task, path, answers if is_used else None)
    rows = [row for table in _tables(path) for row in _pairs(table)]
    if not rows:
        raise InputError(f"{path.name} has no items.")
    # Ids are given as a study gives them, so that the answers can be scored on its scale.
    ids = distinct_ids(
        str(n) if row[1] is None else row[1] or f"row-{n}" for n, row in enumerate(rows, start=1)
    )
    examples = []
    for id, (place, _, premise, hypothesis, label) in zip(ids, rows, strict=True):
        with faults_at(place):
            if not (premise and hypothesis):
                raise InputError("the premise or the hypothesis is blank")
            known = label_in(TASKS[task], plain(label or "")) if gold else None
        examples.append(Example(place, id, {"premise": premise, "hypothesis": hypothesis}, known))
    return examples


def _tables(path: Path) -> Iterator[Table]:
    """SNLI's training file is half a gigabyte, mostly of parse trees, so it is read in pieces."""
    if ".jsonl" not in path.suffixes:
        yield read_table(path)
        return
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            for before in count(0, LINES_AT_ONCE):
                if not (lines := b"".join(islice(file, LINES_AT_ONCE))):
                    return
                if lines.strip():
                    yield table_in(path.name, b"\n" * before + lines)  # keeps the lines' numbers
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path.name}: {error}.") from error


def _pairs(table: Table) -> Iterator[tuple[Any, ...]]:
    found, columns = guess_columns(table, KINDS["pair"]), []
    for name in ("item", "premise", "hypothesis", "gold"):
        if found[name]:
            columns.append(table.cells[:, table.header.index(found[name][0])].tolist())
        elif name in ("item", "gold"):
            columns.append([None] * len(table.cells))
        else:
            table.require(name)
    return zip(table.places(), *columns, strict=True)
