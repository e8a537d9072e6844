"""Make language models from text."""

from collections.abc import Iterable, Mapping

import numpy as np

from scalewright.errors import InputError
from scalewright.language.models import Model, Models
from scalewright.language.trie import Trie
from scalewright.language.words import LONGEST, is_wide, split, without_names

SIZE, CLASSIC_SIZE = 50_000, 10_000
DAMPING = 0.8
MAX_CHARACTERS = 20_000_000  # for one language


def train(
    texts: Mapping[str, str | Iterable[str]],
    *,
    size: int | None = None,
    min_freq: int = 0,
    classic: bool = False,
) -> Models:
    """Rank each language's n-grams, and keep the first `size` seen more than `min_freq` times.

    `classic` gives exactly TextCat's models. Otherwise text is normalised, names are left out,
    a word seen n times counts as n^0.8, ties go to the shorter n-gram, and up to half of the
    model is kept for single Chinese, Japanese and Korean characters.
    """
    if not texts:
        raise InputError("There is no text to train on.")
    if size is not None and size < 1:
        raise InputError(f"A model's size must be at least 1, not {size}.")
    size = size or (CLASSIC_SIZE if classic else SIZE)
    models = {}
    for code, given in texts.items():
        lines = given.split("\n") if isinstance(given, str) else list(given)
        if sum(map(len, lines)) > MAX_CHARACTERS:
            raise InputError(f"'{code}' has more than the limit of {MAX_CHARACTERS:,} characters.")
        models[code] = _model(lines, size, min_freq, classic)
        if not models[code]:
            raise InputError(f"The text for '{code}' has no words, or none common enough to keep.")
    return Models.of(models)


def _ordinary(lines: list[str]) -> list[str]:
    """Names travel between languages. But many capitals, as in German, are not just names."""
    stripped = [without_names(line) for line in lines]
    return stripped if sum(map(len, stripped)) > 0.7 * sum(map(len, lines)) else lines


def _model(lines: list[str], size: int, min_freq: int, classic: bool) -> Model:
    words = split(lines if classic else _ordinary(lines), classic=classic)
    # A word's hundredth use says less about the next text's words than its first did.
    weights = np.rint(np.bincount(words.word) ** (1 if classic else DAMPING))
    trie, found = Trie.grow(words.points, np.arange(len(words.points)), words.room)
    counts = np.bincount(found.ravel(), np.tile(weights[words.owner], LONGEST), len(trie.keys))
    counts[0] = 0
    nodes = np.lexsort([trie.alphabetical(), -counts] if classic else [-counts])
    nodes = nodes[counts[nodes] > max(min_freq, 0)]
    single = (nodes < trie.ends[1]) & is_wide(trie.keys[nodes]) & (not classic)
    reserved = single & (single.cumsum() <= size // 2)
    nodes = nodes[reserved | ((~reserved).cumsum() <= size - reserved.sum())]
    return Models(trie, {"": nodes}, {"": counts[nodes].astype(np.int64)})[""]
