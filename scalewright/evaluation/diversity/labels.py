"""Turn columns of articles, and a crowd's votes, into features."""

import csv
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from scalewright.errors import InputError, some_of
from scalewright.evaluation.divergences import Sparse
from scalewright.evaluation.diversity.features import Feature, Numbers, Shares
from scalewright.formats.news.blocks import as_numbers, refuse
from scalewright.formats.tables import Table
from scalewright.irt.responses import Ints
from scalewright.tasks.key import MISSING, plain

# Each feature, and the columns that may hold it.
COLUMNS = {
    "topic": ("topic", "category"),
    "complexity": ("complexity", "reading_ease"),
    "story": ("story", "story_id"),
    "activation": ("activation", "sentiment"),
    "standpoint": ("standpoint", "party", "parties"),
    "voices": ("voices", "voice"),
}
ORDERED = ("complexity", "activation")
GROUPS = ["majority", "minority"]
_NOTHING = ("none", "neither")
_COUNTED = re.compile(r"(.*?)\s*:\s*(\d+(?:\.\d+)?)")


def interpret(feature: str, labels: Sequence[str], meaning: str = "") -> list[str]:
    """What each label stands for: a number, a group or another label, or "" for nothing.

    A `meaning` is a list with commas. `label=value` gives a value, and `label=none` leaves a label
    out. Labels of an ordered feature may instead be listed alone, from least to most.
    """
    (entries,) = csv.reader([" ".join(meaning[:100_000].split())], skipinitialspace=True)
    parts = [entry.rpartition("=") for entry in entries if entry.strip()]
    alone = [value for _, equals, value in parts if not equals]
    said = {plain(label): value.strip() for label, equals, value in parts if equals}
    if feature in ORDERED:
        said |= {plain(label): str(place) for place, label in enumerate(alone)}
    elif alone:
        raise InputError(f"The meaning of {feature} needs label=value for {some_of(alone)}.")
    # A label that nobody chose is no misspelling, if every label that they did choose is there.
    chosen = set(map(plain, labels))
    if (unknown := sorted(said.keys() - chosen)) and not chosen <= said.keys():
        raise InputError(f"{feature} has no label {some_of(unknown)}, only {some_of(labels, 12)}.")

    # To an ordered feature, a label `none` is likelier to be its lowest level than no answer.
    kept = chosen - said.keys() if feature in ORDERED else set()
    values = [said.get(plain(label), label) for label in labels]
    values = [
        "" if plain(value) in _NOTHING and plain(label) not in kept else value
        for label, value in zip(labels, values, strict=True)
    ]
    if feature in ORDERED:
        unclear = np.isnan(as_numbers([value or "0" for value in values]))
        cure = "List them from least to most, as in 'calm, tense, heated', or give each a number"
    else:
        values = [plain(value) for value in values] if feature == "voices" else values
        unclear = np.array([feature == "voices" and v not in ("", *GROUPS) for v in values], bool)
        cure = "Give each as label=minority, label=majority or label=none"
    if unclear.any():
        names = some_of(np.array(labels, dtype=object)[unclear], 12)
        raise InputError(f"Say what the labels {names} mean for {feature}. {cure}.")
    return values


def from_votes(feature: str, votes: pd.DataFrame, meaning: str, articles: pd.Index) -> Shares:
    """Split each article as the crowd split, so that a disputed label stays disputed."""
    counts = votes.set_axis(votes.index.map(str)).reindex(articles).fillna(0).to_numpy(dtype=float)
    if not (np.isfinite(counts) & (counts >= 0)).all():
        raise InputError(f"The votes for {feature} are not counts or probabilities.")
    if not counts.any():
        raise InputError(
            f"The labels for {feature} are of none of these articles. They are of "
            f"{some_of(votes.index, 3)}, and the articles are {some_of(articles, 3)}."
        )
    return _shares(feature, csr_array(counts), list(map(str, votes.columns)), meaning)


def from_column(feature: str, table: Table, column: int, rows: Ints, meaning: str) -> Feature:
    """`rows` has each article's row in the table, or −1."""
    which, distinct = pd.factorize(table.cells[:, column])
    cells = [*("" if plain(cell) in MISSING else cell for cell in distinct), ""]
    numbers, is_blank = as_numbers(cells), np.array(cells, dtype=object) == ""
    own = np.append(which, -1)[rows]
    may_be_numbers = feature in ORDERED or feature not in COLUMNS
    if may_be_numbers and not meaning and 2 * np.isfinite(numbers).sum() > (~is_blank).sum():
        refuse(table, (np.isnan(numbers) & ~is_blank)[which], column, "is not a number")
        if table.headings[column] == "sentiment" and feature == "activation":
            return Numbers(np.abs(numbers[own]), "sentiment strength")
        is_ease = table.headings[column] == "readingease"
        return Numbers(numbers[own], "reading ease" if is_ease else feature)

    mentions = [(at, *each) for at, cell in enumerate(cells) for each in _mentions(feature, cell)]
    found = pd.DataFrame(mentions, columns=["cell", "label", "count"])
    codes, _ = pd.factorize(found["label"].map(str if feature == "story" else plain))
    labels = found["label"].groupby(codes).first().tolist()  # in their first spelling
    entries = found["count"].to_numpy(dtype=float), (found["cell"].to_numpy(dtype=int), codes)
    return _shares(feature, csr_array(entries, (len(cells), len(labels)))[own], labels, meaning)


def _mentions(feature: str, cell: str) -> list[tuple[str, float]]:
    """`Greens; Greens; Labour` and `Greens: 2; Labour: 1` say the same."""
    if feature == "story":
        return [(cell, 1)] * bool(cell)
    listed = re.split("[;|]", cell)
    if cell.startswith(("[", "{")):  # as JSON and Python write lists and counts
        listed = re.sub(r"""['"]\s*(?=[,:]|$)|(?:^|(?<=,))\s*['"]""", "", cell[1:-1]).split(",")
    parts = [(part, _COUNTED.fullmatch(part)) for part in map(str.strip, listed) if part]
    return [(found[1], float(found[2])) if found else (part, 1) for part, found in parts]


def _shares(feature: str, counts: Sparse, labels: list[str], meaning: str) -> Shares:
    """A label that stands for nothing keeps its part of the article's weight out of every list."""
    values = interpret(feature, labels, meaning)
    kept = [at for at, value in enumerate(values) if value]
    keys = as_numbers(values) if feature in ORDERED else np.array(values, dtype=object)
    distinct, merged = np.unique(keys[kept], return_inverse=True)
    merge = csr_array((np.ones(len(kept)), (kept, merged)), (len(labels), len(distinct)))
    totals = counts.sum(axis=1)
    matrix = csr_array(diags_array(1 / np.where(totals, totals, 1)) @ counts @ merge)
    if feature in ORDERED:
        names = [" / ".join(np.array(labels)[keys == key]) for key in distinct]
        return Shares(matrix, names, feature, distinct)
    if feature == "voices":
        return Shares(matrix, distinct.tolist(), "minority share", (distinct == "minority") * 1.0)
    return Shares(matrix, distinct.tolist())
