"""Split a batch of texts into words, either as TextCat does or after normalising them."""

import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]

LONGEST = 5  # n-gram
CHUNK = 250_000  # characters handled at once, which bounds memory
PIECE = 1000
SPACE, APOSTROPHE, PAD = map(ord, " '_")

_ASCII_SEPARATORS = "0123456789() \t\n\v\f\r"
_OTHER_SPACES = [0x85, 0xA0, 0x1680, 0x180E, *range(0x2000, 0x200B)]
_OTHER_SPACES += [0x2028, 0x2029, 0x202F, 0x205F, 0x3000]
_ADDRESS = re.compile(r"(?:https?://|www\.|@)[!-~]+")
_MARKS = range(0x300, 0x1E00), range(0xA600, 0xAC00), range(0x11000, 0x12000)
# Soft hyphens, stress marks, the dot of a lower-cased İ, Hebrew and Arabic vowel points, the
# Arabic stretch, joiners and variation selectors: most writers leave them out.
_OPTIONAL = [0xAD, 0x301, 0x307, *range(0x591, 0x5BE), 0x5C1, 0x5C2, 0x640, *range(0x64B, 0x653)]
_OPTIONAL += [0x200D, *range(0xFE00, 0xFE10)]


@dataclass(frozen=True)
class Words:
    """The words of some texts. Each distinct word is held once."""

    lengths: Ints  # of each text, without separators
    text: Ints  # for each word in turn, the text that it is in
    word: Ints  # and which distinct word it is
    points: Ints  # the code points of the distinct words, each between underscores
    sizes: Ints  # of the distinct words, with their underscores
    wide: NDArray[np.bool_]  # whether each is read as Chinese, Japanese or Korean

    @property
    def owner(self) -> Ints:
        """The distinct word at each of `points`."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def room(self) -> Ints:
        """The length of the longest n-gram that starts at each of `points`."""
        left = np.repeat(self.sizes.cumsum(), self.sizes) - np.arange(len(self.points))
        # Two ideographs say as much as five letters, and three are seldom seen again.
        return np.asarray(left.clip(None, np.where(self.wide, 2, LONGEST).repeat(self.sizes)))


def chunks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Consecutive texts of about `CHUNK` characters in all. No texts make one empty chunk."""
    ends = np.cumsum(_lengths(texts) + 20)  # a text's row of costs takes memory too
    cuts = (np.flatnonzero(np.diff(ends // CHUNK)) + 1).tolist()
    for start, stop in zip([0, *cuts], [*cuts, len(texts)], strict=True):
        yield texts[start:stop]


def split(texts: Sequence[str], *, classic: bool) -> Words:
    if not classic:
        texts = [_composed(text).lower() for text in texts]
        texts = [_ADDRESS.sub(" ", t) if "/" in t or "@" in t or "w." in t else t for t in texts]
    points: Ints = _points(" ".join([*texts, ""]))
    text: Ints = np.repeat(np.arange(len(texts)), _lengths(texts) + 1)
    if classic:
        # TextCat counts a space outside ASCII towards the length, and then splits at it.
        counted = ~np.isin(points, _points(_ASCII_SEPARATORS))
        points = np.where(counted & ~np.isin(points, _OTHER_SPACES), points, SPACE)
    else:
        points, text = _letters(points, text)
        counted = points != SPACE

    inside = points != SPACE
    words = points.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass").split(" ")
    distinct: dict[str, int] = {}
    word = np.array([distinct.setdefault(w, len(distinct)) for w in words if w], dtype=np.intp)
    padded = _points(f"_{'__'.join(distinct)}_" if distinct else "")
    sizes = _lengths(list(distinct)) + 2
    return Words(
        lengths=np.bincount(text[counted], minlength=len(texts)),
        text=text[inside & ~np.roll(inside, 1)],
        word=word,
        points=padded,
        sizes=sizes,
        wide=is_wide(padded[sizes.cumsum() - 2]) & (not classic),
    )


def without_names(text: str) -> str:
    """Drop capitalised words. The first stays unless the second is one too."""
    if text.isupper():
        return text
    words = text.split()
    rest = [word for word in words[1:] if not (word.istitle() or word.isupper())]
    return " ".join(words[:1] + rest if rest[:1] == words[1:2] or text[:1].islower() else rest)


def is_wide(points: Ints) -> NDArray[np.bool_]:
    """Whether letters are ideographs, kana or Hangul."""
    return (
        (points >= 0x3000) & (points < 0xA000)
        | (points >= 0xAC00) & (points < 0xD800)
        | (points >= 0x20000)
    )


def _composed(text: str) -> str:
    """A piece at a time, since sorting a long pile of accents takes quadratic time."""
    if len(text) <= PIECE:
        return unicodedata.normalize("NFKC", text)
    return "".join(_composed(text[at : at + PIECE]) for at in range(0, len(text), PIECE))


def _letters(points: Ints, text: Ints) -> tuple[Ints, Ints]:
    """Keep letters, their marks and apostrophes within words. The rest becomes spaces."""
    points = _reading()[points]
    if not (kept := points != 0).all():
        points, text = points[kept], text[kept]
    quotes = np.flatnonzero(points == APOSTROPHE)
    points[quotes[np.minimum(points[quotes - 1], points[quotes + 1]) <= APOSTROPHE]] = SPACE
    # Chinese and Japanese set no space around a foreign word.
    edges = np.flatnonzero(np.diff(is_wide(points))) + 1
    return np.insert(points, edges, SPACE), np.insert(text, edges, text[edges])


@cache
def _reading() -> NDArray[np.uint32]:
    """What each code point is read as, with 0 for nothing."""
    table = np.full(sys.maxunicode + 1, SPACE, np.uint32)
    points = np.arange(0x40000, dtype=np.uint32)  # the planes above have no letters
    letters = points[np.strings.isalpha(points.view("U1"))]
    marks = [p for block in _MARKS for p in block if unicodedata.category(chr(p))[0] == "M"]
    table[letters], table[marks] = letters, marks
    table[_points("'’ʼ")] = APOSTROPHE
    table[_OPTIONAL] = 0
    return table


def _points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _lengths(texts: Sequence[str]) -> Ints:
    return np.fromiter(map(len, texts), np.intp, len(texts))
