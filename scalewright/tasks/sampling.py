"""Choose items: a stratified sample for a study, and overlapping blocks for its annotators."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from scalewright.errors import InputError, count, some_of


def stratified_sample(
    items: Mapping[str, Mapping[str, str]],
    strata: Mapping[str, Sequence[str]],
    size: int,
    seed: int,
) -> list[str]:
    """Draw `size` item ids for every combination of the values in `strata`.

    `items` gives each item's columns. A column listed with no values stands for all of them. The
    draw depends only on the seed and the ids, not on their order or on any library's version.
    """
    if size < 1:
        raise InputError("A sample needs at least 1 item from each group.")
    wanted = []
    for column, values in strata.items():
        present = sorted({tags[column] for tags in items.values() if column in tags})
        if not present:
            raise InputError(f"No item has a value for '{column}'.")
        wanted.append(list(dict.fromkeys(values)) or present)
    groups = defaultdict(list)
    for item in sorted(items, key=lambda id: hashlib.sha256(f"{seed}:{id}".encode()).digest()):
        groups[tuple(items[item].get(column) for column in strata)].append(item)
    drawn = []
    for group in product(*wanted):
        if len(groups[group]) < size:
            where = f" with {some_of(group)}" if group else ""
            raise InputError(
                f"Cannot draw {size:,}: there are only {count(len(groups[group]), 'item')}{where}."
            )
        drawn += groups[group][:size]
    return drawn


def blocks_per_pass(n_items: int, size: int) -> int:
    return -(-n_items // size)


def block[T](items: Sequence[T], size: int, number: int, seed: int) -> list[T]:
    """The block for annotator `number`, counting from 0. It has at most `size` items.

    Blocks come in passes, and each pass holds every item once, so k passes give k answers each.
    Every second pass cuts the same shuffle half a block further on. That chains all the blocks
    together, which a scale needs if people who saw different items are to be compared.
    """
    per_pass = blocks_per_pass(len(items), size)
    this_pass, position = divmod(number, per_pass)
    # RandomState's stream is frozen, so an upgrade cannot change the blocks of a running study.
    order = np.random.RandomState([seed, this_pass // 2]).permutation(len(items))
    order = np.roll(order, this_pass % 2 * max(len(items) // per_pass // 2, 1))
    start, stop = (at * len(items) // per_pass for at in (position, position + 1))
    return [items[at] for at in order[start:stop]]
