"""Number n-grams, and find them again, a whole array at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scalewright.language.words import LONGEST, Ints

BITS = 21  # in a code point
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ ÷ φ, which scatters neighbouring keys


@dataclass(frozen=True, eq=False)
class Trie:
    """Node 0 is no n-gram. Any other's key is its prefix's node, then its last code point.

    Nodes are in order of length, then of code points. `grow` and `find` read `room[i]` code
    points from `starts[i]`, and give the node of each prefix, with shape (LONGEST, len(starts)).
    """

    keys: NDArray[np.int64]

    @classmethod
    def grow(cls, points: Ints, starts: Ints, room: Ints) -> tuple[Trie, Ints]:
        nodes = np.zeros((LONGEST, len(starts)), np.int32)
        levels = [np.array([-1])]
        for depth in range(LONGEST):
            at = np.flatnonzero(room > depth)
            asked = nodes[depth - 1, at].astype(np.int64) << BITS | points[starts[at] + depth]
            keys, which = np.unique(asked, return_inverse=True)
            nodes[depth, at] = which + sum(map(len, levels))
            levels.append(keys)
        return cls(np.concatenate(levels)), nodes

    @classmethod
    def union(cls, tries: list[Trie]) -> tuple[Trie, list[Ints]]:
        """One trie with the n-grams of all, and for each of them its nodes' new numbers."""
        moved: list[Ints] = [np.zeros(len(trie.keys), np.int64) for trie in tries]
        levels = [np.array([-1])]
        for depth in range(LONGEST):
            spans = [slice(*trie.ends[depth : depth + 2]) for trie in tries]
            old = [np.divmod(t.keys[span], 1 << BITS) for t, span in zip(tries, spans, strict=True)]
            new = [to[prefix] << BITS | last for to, (prefix, last) in zip(moved, old, strict=True)]
            keys = np.sort(np.concatenate(new), kind="stable")
            keys = keys[np.diff(keys, prepend=-1) > 0]
            for to, span, own in zip(moved, spans, new, strict=True):
                to[span] = np.searchsorted(keys, own) + sum(map(len, levels))
            levels.append(keys)
        return cls(np.concatenate(levels)), moved

    def find(self, points: Ints, starts: Ints, room: Ints) -> Ints:
        nodes = np.zeros((LONGEST, len(starts)), np.int32)
        at = np.flatnonzero(room)
        for depth in range(LONGEST):
            asked = nodes[depth - 1][at].astype(np.int64) << BITS | points[starts[at] + depth]
            nodes[depth][at] = found = self._look_up(asked)
            at = at[(found > 0) & (room[at] > depth + 1)]
        return nodes

    def spell(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The nodes' code points, with shape (len(nodes), LONGEST), and their lengths."""
        lengths = np.searchsorted(self.ends, nodes, side="right")
        points = np.zeros((len(nodes), LONGEST), np.uint32)
        nodes = nodes.copy()
        for depth in reversed(range(LONGEST)):
            at = np.flatnonzero(lengths > depth)
            nodes[at], points[at, depth] = np.divmod(self.keys[nodes[at]], 1 << BITS)
        return points, lengths

    def alphabetical(self) -> Ints:
        """Each node's place when all are sorted by code points, whatever their length."""
        points, lengths = self.spell(np.arange(len(self.keys)))
        p = points.T.astype(np.int64)
        order = np.lexsort([lengths, p[3] << BITS | p[4], (p[0] << BITS | p[1]) << BITS | p[2]])
        return np.argsort(order)

    @cached_property
    def ends(self) -> list[int]:
        """For each length from 0, the first node that is longer."""
        ends = [1]
        for _ in range(LONGEST):
            ends.append(int(np.searchsorted(self.keys, ends[-1] << BITS)))
        return ends

    def _look_up(self, asked: Ints) -> Ints:
        """By hash where that settles it, and by bisection where another key took the slot."""
        nodes = self._slots.take(self._hash(asked))
        taken = np.flatnonzero((self.keys.take(nodes) != asked) & (nodes > 0))
        taken = taken[asked[taken].argsort()]  # so that each search follows the last one's path
        at = np.searchsorted(self.keys, asked[taken])
        nodes[taken] = np.where(self.keys.take(at, mode="clip") == asked[taken], at, 0)
        return nodes

    def _hash(self, keys: Ints) -> Ints:
        hashes = keys.view(np.uint64) * _GOLDEN
        hashes >>= np.uint64(63 - len(self.keys).bit_length())
        return hashes.view(np.int64)

    @cached_property
    def _slots(self) -> NDArray[np.int32]:
        slots = np.zeros(2 << len(self.keys).bit_length(), np.int32)
        # Short n-grams are asked for most, so they go last and overwrite the rest.
        slots[self._hash(self.keys[:0:-1])] = np.arange(len(self.keys) - 1, 0, -1, dtype=np.int32)
        return slots
