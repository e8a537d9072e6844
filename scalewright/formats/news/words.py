"""Split cells that hold lists of ids or ranks, without making a string of every entry."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
import pandas as pd

from scalewright.errors import InputError
from scalewright.formats.news.lists import Codes
from scalewright.formats.tables import Table
from scalewright.irt.responses import Ints

MAX_WORD_BYTES = 1000

_BETWEEN = bytes.maketrans(b"[],;|'\"", b" " * 7)  # so that JSON's and Python's lists read too
_FIRST_BYTES = np.array([256**n - 1 for n in range(9)], np.uint64)


class Words:
    """Gives each distinct word a number, starting with those that are `known`."""

    def __init__(self, known: Sequence[str] = ()) -> None:
        self._codes: dict[bytes, int] = defaultdict(count(len(known)).__next__)
        self._codes.update({word.encode(): code for code, word in enumerate(known)})

    @property
    def seen(self) -> list[str]:
        return [word.decode() for word in self._codes]

    def split(self, table: Table, *names: str) -> tuple[Ints, Codes]:
        """How many words each cell of a column has, and all their numbers."""
        joined = "\0".join([" ", *table.column(*names).tolist(), " " * 8])
        text = joined.replace("\xa0", " ").encode().translate(_BETWEEN)
        data = np.frombuffer(text, np.uint8)
        starts, ends = (np.flatnonzero(np.diff(data > 32)) + 1).reshape(-1, 2).T
        firsts, lengths = np.searchsorted(starts, np.flatnonzero(data == 0)), ends - starts
        if (longest := lengths.max(initial=0)) > MAX_WORD_BYTES:
            row = int(np.searchsorted(firsts, lengths.argmax(), "right")) - 1
            raise InputError(f"{table.place(row)} has an id of over {MAX_WORD_BYTES:,} bytes.")

        # Words are told apart eight bytes at a time, read as one integer.
        eights = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
        which = np.zeros(len(starts), np.intp)
        for offset in range(0, longest, 8):
            mask = _FIRST_BYTES.take(lengths - offset, mode="clip")
            part, distinct = pd.factorize(eights[np.minimum(starts + offset, ends)] & mask)
            which = pd.factorize(which * len(distinct) + part)[0] if offset else part
        examples = np.empty(which.max(initial=-1) + 1, np.intp)
        examples[which] = np.arange(len(which))
        spans = zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)
        codes = np.array([self._codes[text[start:end]] for start, end in spans], np.int32)
        return np.diff(firsts), codes[which]
