"""The answers that a build keeps, with no way back from a row to a person."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from annotations.analysis.tally import cells
from scalewright.irt.responses import Ints, Mask, Responses
from scalewright.tasks.answers import Answers, marks
from scalewright.tasks.key import Key


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One entry per answer, row by row."""

    items: list[str]
    labels: list[str]
    answers_per_row: Ints
    columns: Ints
    correct: Mask
    given: Ints  # a position in `labels`, or −1 if only right or wrong is known

    @classmethod
    def of(cls, answers: pd.DataFrame, items: pd.DataFrame, labels: list[str]) -> Self:
        """Take what `Tally.gradable` gives."""
        people, names, rows, columns = cells(answers, items)
        correct, given = answers["right"].to_numpy() == 1, answers["label"].to_numpy()
        # Rows in order of arrival could be matched with participants, so they go in the order of
        # a hash of what they hold.
        each = marks(len(items), len(labels) + 2)
        hashes = np.bincount(
            rows, each[columns, np.where(given < 0, correct, given + 2)], len(people)
        )
        rows = np.argsort(np.argsort(hashes))[rows]
        order = np.lexsort([columns, rows])
        entries = columns[order], correct[order], given[order]
        return cls(list(names), labels, np.bincount(rows), *entries)

    def dumps(self) -> bytes:
        file, small = io.BytesIO(), {"columns": np.int32, "given": np.int16}
        arrays = {name: np.asarray(part, small.get(name)) for name, part in vars(self).items()}
        np.savez_compressed(file, allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def loads(cls, stored: bytes | memoryview | None) -> Self:
        with np.load(io.BytesIO(stored or b"")) as file:
            saved = dict(file)
        columns = saved["columns"].astype(np.intp)
        # A snapshot may hold right and wrong alone.
        given = saved.get("given", np.full(len(columns), -1)).astype(np.intp)
        names = saved["items"].tolist(), saved["labels"].tolist() if "labels" in saved else []
        return cls(*names, saved["answers_per_row"], columns, saved["correct"], given)

    def can_regrade(self, item: str) -> bool:
        return bool((self.given[self.columns == self.items.index(item)] >= 0).all())

    def responses(self, key: Key | None) -> Answers | Responses:
        """The labels, if all are known. Otherwise right and wrong, by `key` where it can tell."""
        people, items = pd.RangeIndex(len(self.answers_per_row)), pd.Index(self.items)
        rows, correct = np.repeat(people.to_numpy(), self.answers_per_row), self.correct
        if key and (known := self.given >= 0).any():
            if known.all():
                return Answers(people, items, rows, self.columns, self.given, self.labels)
            gold = pd.Index(self.labels).get_indexer(items.map(key.gold))
            correct = np.where(known, self.given == gold[self.columns], correct)
        return Responses.from_cells(rows, self.columns, correct, people, items)
