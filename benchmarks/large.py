"""Time and memory on large simulated data, each case in a process of its own, on one core.

    python benchmarks/large.py

The memory is the process's peak, with the input and Python itself.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import scalewright

# Respondents, items, answers each, and the policy of a build.
CASES = [(100_000, 200, 200, None), (500, 30_000, 30_000, "benchmark"), (50_000, 20_000, 100, None)]


def simulate(n, n_items, each):
    rng = np.random.default_rng(2016)
    a, b, theta = rng.lognormal(0.3, 0.3, n_items), rng.normal(size=n_items), rng.normal(size=n)
    if each == n_items:
        return np.array([rng.random(n_items) < expit(a * (t - b)) for t in theta]), b
    rows = np.repeat(np.arange(n), each)
    items = np.concatenate([rng.choice(n_items, each, replace=False) for _ in range(n)])
    correct = rng.random(len(rows)) < expit(a[items] * (theta[rows] - b[items]))
    return pd.DataFrame({"respondent": rows, "item": items, "correct": correct}), b


def run(case, whole_build):
    *size, policy = case
    (answers, b), start = simulate(*size), time.perf_counter()
    found = (
        scalewright.build(answers, policy=policy).scale if whole_build else scalewright.fit(answers)
    )
    seconds, items = time.perf_counter() - start, found.items
    assert whole_build or found.converged
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"{size[0]:>7,} x {size[1]:<6,} {'build' if whole_build else 'fit':5} {seconds:5.1f} s "
        f"{megabytes:5.0f} MB  {len(items):,} items, median error in b "
        f"{np.median(abs(items['b'] - b[items.index.astype(int)])):.3f}"
    )


if __name__ == "__main__":
    for case, whole_build in product(CASES, (False, True)):
        with ProcessPoolExecutor(1) as process:
            print(process.submit(run, case, whole_build).result(), flush=True)
