"""Turn texts into rows of token ids."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

PAD = -1
MOST_WORDS = 50_000


@dataclass(frozen=True, slots=True)
class Case:
    """What a head scores once: a text, a question with a row per option, or a passage's window."""

    rows: NDArray[np.int32]
    target: Any  # an index, or spans of tokens as (type, first, last)
    start: int = 0  # where a window's text starts in the row
    offsets: Any = None  # an array of the characters of each of that text's tokens


def padded(rows: Iterable[Any]) -> NDArray[np.int32]:
    rows = list(rows)
    grid = np.full((len(rows), max(map(len, rows))), PAD, np.int32)
    for line, row in zip(grid, rows, strict=True):
        line[: len(row)] = row
    return grid


class Tokens:
    cls: int
    sep: int
    length: int

    def ids(self, text: str) -> list[int]:
        raise NotImplementedError

    def row(self, *parts: list[int]) -> list[int]:
        """[CLS] part [SEP] part [SEP] …, taking any excess from the end of the longest part."""
        sizes = [min(len(part), self.length) for part in parts]
        for _ in range(1 + len(parts) + sum(sizes) - self.length):
            sizes[sizes.index(max(sizes))] -= 1
        row = [self.cls]
        for part, size in zip(parts, sizes, strict=True):
            row += [*part[:size], self.sep]
        return row


class Pieces(Tokens):
    """A pretrained encoder's tokens."""

    def __init__(self, tokenizer: Any, length: int) -> None:
        self.length = length
        self.backend = tokenizer.backend_tokenizer
        self.backend.no_padding()
        self.backend.no_truncation()
        self.backend.encode_special_tokens = True  # "[SEP]" in a text is only text
        self.cls, self.sep = tokenizer.cls_token_id, tokenizer.sep_token_id
        self.mask = tokenizer.mask_token_id
        self.blank = self.backend.token_to_id("[unused1]") or self.mask

    def ids(self, text: str) -> list[int]:
        return self.with_offsets(text)[0]

    def with_offsets(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        found = self.backend.encode(text, add_special_tokens=False)
        return found.ids, found.offsets


class Words(Tokens):
    """Lower-case words, marks and Chinese characters, for models that learn them from scratch."""

    unknown, cls, sep = 0, 1, 2

    def __init__(self, words: list[str], length: int) -> None:
        self.words, self.length = words, length
        self.numbers = {word: number for number, word in enumerate(words, start=3)}

    @staticmethod
    def learnt(texts: Iterable[str], length: int) -> Words:
        """A word seen once stays unknown, so that the model learns what to do with new words."""
        counts = Counter(word for text in texts for word in _words(text))
        return Words([word for word, n in counts.most_common(MOST_WORDS) if n > 1], length)

    def __len__(self) -> int:
        return len(self.words) + 3

    def ids(self, text: str) -> list[int]:
        return [self.numbers.get(word, self.unknown) for word in _words(text)]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\u3400-\u9fff]+|\S", text.lower())
