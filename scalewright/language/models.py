"""A set of language models: for each language, its n-grams from the commonest down."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scalewright.language.trie import Trie
from scalewright.language.words import LONGEST, Ints

Model = list[tuple[str, int]]  # n-grams with their counts


@dataclass(frozen=True, eq=False, repr=False)
class Models(Mapping[str, Model]):
    """Reads like a dict of lists, and holds each n-gram once however many languages have it."""

    trie: Trie
    nodes: Mapping[str, Ints]
    counts: Mapping[str, Ints]
    name: str = ""

    __eq__, __hash__ = object.__eq__, object.__hash__  # so that tables of costs can be cached

    @classmethod
    def of(cls, models: Mapping[str, Model]) -> Models:
        codes = sorted(models)
        ngrams, counts, lengths = [], {}, []
        for code in codes:
            model = models[code]
            ngrams.append(np.array([ngram for ngram, _ in model], f"U{LONGEST}"))
            lengths.append(np.array([len(ngram) for ngram, _ in model], np.intp))
            counts[code] = np.array([count for _, count in model], np.int64)
        room = np.concatenate(lengths)
        every = np.arange(len(room))
        trie, nodes = Trie.grow(np.concatenate(ngrams).view(np.uint32), every * LONGEST, room)
        parts = np.split(nodes[room - 1, every], np.cumsum([len(each) for each in lengths]))
        return cls(trie, dict(zip(codes, parts, strict=False)), counts)

    @classmethod
    def combined(cls, sets: list[Models]) -> Models:
        """A language's model comes from the first set that has one."""
        trie, moved = Trie.union([each.trie for each in sets])
        source = sorted({c: at for at in reversed(range(len(sets))) for c in sets[at]}.items())
        nodes = {code: moved[at][sets[at].nodes[code]].astype(np.int32) for code, at in source}
        return cls(trie, nodes, {code: sets[at].counts[code] for code, at in source})

    def __getitem__(self, code: str) -> Model:
        points, lengths = self.trie.spell(self.nodes[code])
        padded = points.view(f"U{LONGEST}").ravel().tolist()
        rows = zip(padded, lengths.tolist(), self.counts[code].tolist(), strict=True)
        return [(ngram.ljust(length, "\0"), count) for ngram, length, count in rows]

    def __contains__(self, code: object) -> bool:
        return code in self.nodes

    def __iter__(self) -> Iterator[str]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"<Models of {', '.join(self)}>"

    @cached_property
    def fingerprint(self) -> str:
        """What a profile knows these models by: a name that outlasts releases, or a checksum."""
        if self.name:
            return self.name
        total = zlib.crc32(" ".join(self).encode() + self.trie.keys.astype("<i8").tobytes())
        for nodes in self.nodes.values():
            total = zlib.crc32(nodes.astype("<i4").tobytes(), total)
        return f"{total:08x}"
