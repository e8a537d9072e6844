"""What the models behind a benchmark's scale answered, which short tests are made from."""

import base64
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scalewright.errors import InputError
from scalewright.irt.accuracy import Leaderboard
from scalewright.irt.responses import ItemId, Responses, dense

# Prediction solves a models × models system, and gains little from more.
FEWEST_MODELS, MOST_MODELS = 20, 1000
NEARLY_ALL = 0.8  # of the items; a model with fewer answers has no full accuracy to learn from


@dataclass(frozen=True)
class Bank:
    items: list[ItemId]  # the whole benchmark: flagged items too
    models: int
    # Base64 of zlib of a byte per cell, model by model: 0 is no answer, 1 wrong and 2 right.
    answers: str

    def __post_init__(self) -> None:
        if len(set(self.items)) < len(self.items) or self.models < FEWEST_MODELS:
            raise InputError(f"a bank needs distinct items, and {FEWEST_MODELS} models")

    @classmethod
    def of(cls, responses: Responses) -> Self | None:
        """None if too few different models answered nearly everything."""
        rows = np.flatnonzero(responses.answers_per_respondent >= NEARLY_ALL * responses.n_items)
        if len(rows) < FEWEST_MODELS:
            return None
        accuracy = responses.right_per_respondent[rows] / responses.answers_per_respondent[rows]
        spread = np.linspace(0, len(rows) - 1, min(len(rows), MOST_MODELS)).round().astype(int)
        kept = responses.take_respondents(rows[np.argsort(accuracy, kind="stable")][spread])
        if kept.n_distinct < FEWEST_MODELS:
            return None
        cells = dense(kept.right).astype(np.uint8)
        cells += 1 if kept.seen is None else dense(kept.seen).astype(np.uint8)
        packed = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        text = base64.b64encode(packed.compress(cells.tobytes()) + packed.flush()).decode()
        return cls(responses.items.tolist(), len(cells), text)

    @cached_property
    def leaderboard(self) -> Leaderboard:
        return Leaderboard(self.matrix)

    @cached_property
    def matrix(self) -> NDArray[np.float32]:
        """1, 0 or NaN, by model and item."""
        shape = self.models, len(self.items)
        try:
            raw = zlib.decompressobj().decompress(
                base64.b64decode(self.answers), shape[0] * shape[1]
            )
            cells = np.frombuffer(raw, np.uint8).reshape(shape)
            return np.array([np.nan, 0, 1], dtype=np.float32)[cells]
        except (ValueError, IndexError, zlib.error) as error:
            raise InputError(
                "The scale file is damaged: its bank's answers do not unpack."
            ) from error
