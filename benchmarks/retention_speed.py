"""Time the guessing tests and pruning of the paper's six subsets, here and in R mirt.

    python benchmarks/retention_speed.py --rscript PATH --script mirt_reference.R

The R script prints each subset's CPU seconds for those steps. It has no dimensionality gate, so
the gate is opened here too, and all six subsets are pruned.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import scalewright
from data import folder, paper_subsets
from scalewright.irt.building import EXPLORING
from scalewright.irt.retention import COMPARING, JUDGING


def ours(answers):
    """CPU seconds in the steps that R is timed on, and in the whole build, and the items kept."""
    marks = [("", time.process_time())]
    build = scalewright.build(
        answers,
        policy=scalewright.Policy(min_eigenvalue_ratio=0),
        on_progress=lambda step: marks.append((step.message, time.process_time())),
    )
    steps, seconds = zip(*marks, strict=True)
    spent = np.diff([*seconds, time.process_time()])
    return spent[~np.isin(steps, [EXPLORING, COMPARING, JUDGING])].sum(), spent.sum(), build.n_kept


def r_mirt(rscript, script):
    with tempfile.TemporaryDirectory() as scratch:
        command = [rscript, script, folder() / "crowd-nli", Path(scratch, "values.json")]
        printed = subprocess.check_output(command, text=True)
    lines = re.findall(r"(\dGS \w+) +keeps (\d+) of \d+ in ([\d.]+) CPU s", printed)
    return {name: (float(seconds), int(kept)) for name, kept, seconds in lines}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default="Rscript", help="an R that has mirt and jsonlite")
    parser.add_argument("--script", default=folder().parent / "reference/mirt_reference.R")
    options = parser.parse_args()
    theirs, rows = r_mirt(options.rscript, options.script), {}
    for name, answers in paper_subsets().items():
        loop, whole, kept = np.median([ours(answers) for _ in range(5)], axis=0).tolist()
        seconds, r_kept = theirs[name]
        rows[name] = {"loop": loop, "build": whole, "R": seconds, "kept": kept, "R kept": r_kept}
    total = {column: sum(row[column] for row in rows.values()) for column in ("loop", "build", "R")}
    print(json.dumps(rows | {"total": total, "lead": total["R"] / total["loop"]}, indent=2))


if __name__ == "__main__":
    main()
