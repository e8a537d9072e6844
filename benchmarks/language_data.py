"""Texts for the language benchmarks: Tatoeba's sentences, and synthetic keyboard mashing."""

import gzip

import pandas as pd

from data import folder

SETS = ["sentences", "word-pairs", "single-words"]
SUBSET = 100  # the first rows of each language, on which nothing is fitted or chosen
COMPARED = """af ar bg bn ca cs cy da de el en es et fa fi fr he hi hr hu id it ja ko lt lv mr nb nl
pl pt ro ru sk sl sq sv ta te th tl tr uk ur vi zh""".split()  # noqa: SIM905
KEYS = ["asdfghjkl", "qwertyuiopasdfghjklzxcvbnm", "asdfjkl", "qwerasdf", "фывапролджйцукен"]


def labelled(path):
    lines = gzip.decompress((folder() / f"language/{path}.tsv.gz").read_bytes()).decode()
    rows = [line.split("\t", 1) for line in lines.split("\n") if line]
    return pd.DataFrame(rows, columns=["language", "text"])


def dev(name, *, subset):
    """The first 100 rows of each language, or all the others."""
    rows = labelled(f"dev/{name}")
    return rows[(rows.groupby("language").cumcount() < SUBSET) == subset].reset_index(drop=True)


def joined(rows, size):
    """Longer texts, each of `size` texts in one language."""
    group = rows.groupby("language").cumcount() // size
    parts = rows.groupby(["language", group])["text"].agg([" ".join, "size"]).reset_index(0)
    return parts[parts["size"] == size].rename(columns={"join": "text"}).reset_index(drop=True)


def mashing(rng, words):
    keys = list(KEYS[rng.integers(len(KEYS))])
    return " ".join("".join(rng.choice(keys, rng.integers(3, 11))) for _ in range(words))
