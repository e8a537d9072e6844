"""The real data that some benchmarks read, from the folder in SCALEWRIGHT_TEST_DATA."""

import os
import sys
from pathlib import Path

import pandas as pd

import scalewright

DISCARDED = ["5794490455.jpg#0r1c", "4814925710.jpg#0r1c"]  # by the paper's authors, on reading


def folder():
    if not (given := os.environ.get("SCALEWRIGHT_TEST_DATA")):
        sys.exit("Set SCALEWRIGHT_TEST_DATA to the folder of real data: see docs/development.md.")
    return Path(given).resolve()


def paper_subsets():
    """The crowd's right and wrong answers in Lalor, Wu and Yu (2016), by set and gold label."""
    subsets = {}
    for group in (5, 4):
        coded = pd.read_csv(folder() / f"crowd-nli/irt_file_{group}_coded.csv", index_col=0)
        gold = pd.Series(scalewright.read_key(folder() / f"crowd-nli/group_{group}.txt").gold)
        for label, items in gold.drop(DISCARDED, errors="ignore").groupby(gold):
            subsets[f"{group}GS {label}"] = coded[items.index]
    return subsets


def leaderboards():
    """Language models' right and wrong answers, from Zhang and Hardt's collection."""
    paths = sorted((folder() / "models").glob("*.csv.gz"))
    return {path.name.split(".")[0]: pd.read_csv(path, index_col=0) for path in paths}
