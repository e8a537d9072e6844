"""What each text costs in each language's model. The lowest cost wins."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import csc_array, csr_array

from scalewright.errors import InputError
from scalewright.language.models import Models
from scalewright.language.trie import Trie
from scalewright.language.words import LONGEST, PAD, Floats, Ints, Words, chunks, is_wide, split

CLASSIC_NGRAMS = 3000
READ = 50_000  # characters of a text, which is plenty
MAX_CLASSIC = 5_000_000
UNKNOWN = 1.4  # what an n-gram outside a model costs, in multiples of the last rank
COMMON = 8  # languages that must know an n-gram for its row to be quicker dense than sparse


@dataclass(frozen=True)
class Costs:
    totals: Floats  # (texts, models)
    worst: Floats  # each text's cost in a model that knows none of it
    evidence: Floats  # about how many words each text has, not counting repeats
    lengths: Ints

    def __getitem__(self, rows: Ints) -> Costs:
        return Costs(*(column[rows] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Iterable[Costs]) -> Costs:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def proportions(self) -> Floats:
        """Each cost over the worst."""
        worst = self.worst[:, None]
        shares = np.divide(self.totals, worst, out=np.ones_like(self.totals), where=worst > 0)
        return shares.clip(0, 1, out=shares)


class Scorer:
    """A table of ranks with a row for each n-gram and a column for each model."""

    def __init__(self, models: Models, max_ngrams: int | None, classic: bool) -> None:
        self.models, self.classic = models, classic
        self.size = max_ngrams or (CLASSIC_NGRAMS if classic else _fair_size(models))
        self.penalty = self.size if classic else self.size * UNKNOWN
        kept = [nodes[: self.size] for nodes in models.nodes.values()]
        # A cell holds what its rank saves on the penalty, so that a missing one saves nothing.
        self._by_rank = self.penalty - np.arange(1, max(map(len, kept)) + 1, dtype=np.float32)
        cells = np.concatenate([self._by_rank[: len(nodes)] for nodes in kept])
        columns = np.cumsum([0, *map(len, kept)], dtype=np.int32)
        shape = len(models.trie.keys), len(models)
        self.savings = csc_array((cells, np.concatenate(kept), columns), shape).tocsr()

    def costs(self, texts: Sequence[str], min_freq: int = 0) -> Iterator[Costs]:
        """A chunk of texts at a time."""
        if not self.classic:
            texts = [text[:READ] for text in texts]
        elif max(map(len, texts), default=0) > MAX_CLASSIC:
            raise InputError(f"Classic TextCat reads at most {MAX_CLASSIC:,} characters in a text.")
        for chunk in chunks(texts):
            words = split(chunk, classic=self.classic)
            yield self._out_of_place(words, min_freq) if self.classic else self._by_word(words)

    def _by_word(self, words: Words) -> Costs:
        """A word costs the mean rank of its n-grams, and a text the weighted sum of its words."""
        room, letters = words.room, words.sizes - 2
        nodes = self.models.trie.find(words.points, np.arange(len(room)), room)
        nodes[0, words.points == PAD] = 0  # a lone underscore is no sign of any language
        edges = np.append(0, words.sizes.cumsum())
        ngrams = np.diff(np.append(0, room.cumsum())[edges]) - 2

        # Long words count for little more than short ones, unless they are phrases with no spaces.
        weights = np.where(words.wide, letters / 2, np.maximum(np.sqrt(letters / 5), letters / 8))
        shape = len(words.lengths), len(letters)
        has = csr_array((np.ones(len(words.word), np.float32), (words.text, words.word)), shape)
        has.data[:] = 1
        evidence = has @ weights
        has.data[:] = (weights / ngrams)[has.indices]
        saved = has @ self._sums(nodes.T.ravel(), edges * LONGEST)
        worst = (evidence * self.penalty).astype(np.float32)
        return Costs(worst[:, None] - saved, worst, evidence, words.lengths)

    def _sums(self, nodes: Ints, edges: Ints) -> Floats:
        """Add up the table's rows for each stretch of `nodes`."""
        places, dense = self._common
        place = places.take(nodes)
        common, rare = np.flatnonzero(place > 0), np.flatnonzero(place < 0)
        rows = self.savings[nodes[rare]]
        n = len(edges) - 1
        ends = rows.indptr[np.searchsorted(rare, edges)]
        sums = csr_array((rows.data, rows.indices, ends), (n, len(self.models))).toarray()
        picks = np.ones(len(common), np.float32), place[common], np.searchsorted(common, edges)
        sums += csr_array(picks, (n, len(dense))) @ dense
        return sums

    @cached_property
    def _common(self) -> tuple[Ints, Floats]:
        """Each node's row in a dense copy of the fullest rows (or -1), and that copy."""
        nodes = np.append(0, np.flatnonzero(np.diff(self.savings.indptr) >= COMMON))
        places = np.full(len(self.models.trie.keys), -1, np.int32)
        places[nodes] = np.arange(len(nodes))
        return places, self.savings[nodes].toarray()

    def _out_of_place(self, words: Words, min_freq: int) -> Costs:
        """TextCat's own cost: Σ |rank in the model − place in the text's profile|."""
        n, room = len(words.lengths), words.room
        trie, found = Trie.grow(words.points, np.arange(len(room)), room)
        places = trie.alphabetical()
        known = np.zeros(len(places), np.int32)  # the models' node at each place
        known[places[found]] = self.models.trie.find(words.points, np.arange(len(room)), room)

        def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array[np.int64]:
            return csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape)

        owners = np.broadcast_to(words.owner, found.shape)[found > 0]
        in_words = tally(owners, places[found[found > 0]], (len(words.sizes), len(places)))
        counts = tally(words.text, words.word, (n, len(words.sizes))) @ in_words
        counts.data[counts.data <= min_freq] = 0
        counts.eliminate_zeros()
        counts.sort_indices()
        sizes = np.diff(counts.indptr)
        text = np.repeat(np.arange(n), sizes)
        order = np.lexsort([-counts.data, text])
        position = np.arange(len(text)) - counts.indptr[text]
        kept = np.flatnonzero(position < self.size)

        commonest: Ints = counts.indices[order[kept]].astype(np.intp)
        rows = self.savings[known[commonest]]
        ranks = self.size - rows.data.astype(np.float64)
        saved = self.size - np.abs(ranks - np.repeat(position[kept], np.diff(rows.indptr)))
        sizes = np.minimum(sizes, self.size)
        ends = rows.indptr[np.append(0, sizes.cumsum())]
        total = csr_array((saved, rows.indices, ends), (n, len(self.models))).toarray()
        worst = sizes * float(self.size)
        return Costs(worst[:, None] - total, worst, sizes / 25, words.lengths)

    @cached_property
    def usual(self) -> Floats:
        """The share of the worst cost that each model should save on new text of its language.

        Each n-gram's count is taken less one, as if its text had been left out (Good-Turing).
        """
        keys, shares = self.models.trie.keys, []
        worth = self._by_rank.astype(float) / self.penalty
        for code, nodes in self.models.nodes.items():
            counts = self.models.counts[code]
            single = np.flatnonzero(nodes < self.models.trie.ends[1])
            points = keys[nodes[single]]
            pad, letters = single[points == PAD], counts[single[points != PAD]].sum()
            words = counts[pad].sum() / 2
            wide = not self.classic and counts[single] @ is_wide(points) > letters / 2
            total = 2 * letters + words if wide else LONGEST * letters - 2 * words
            again = counts - 1.0
            again[pad] = 0
            saved = again[: self.size] @ worth[: len(again)]
            if wide or letters > 15 * words:  # with no spaces, n-grams span words and vary far more
                saved *= 0.78
            shares.append(saved / total if total > 0 else 0.5)  # a file may give no counts
        return np.asarray(np.clip(shares, 0.05, 1), np.float32)


def _fair_size(models: Models) -> int:
    """Every n-gram, unless one model is so small that its language would lose to the others'."""
    largest, trie = max(map(len, models.nodes.values())), models.trie
    # Chinese, Japanese and Korean need fewer, and have no rivals in their scripts.
    rivals = [n for n in models.nodes.values() if not is_wide(trie.spell(n[:10])[0]).any()]
    smallest = min(map(len, rivals), default=largest)
    return largest if largest <= 3 * smallest else min(max(smallest, CLASSIC_NGRAMS), largest)


scorer_for = lru_cache(maxsize=4)(Scorer)
