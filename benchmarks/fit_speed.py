"""Time a 2PL fit in Scalewright and in its peers, side by side on one core.

    pip install -r benchmarks/requirements.txt
    python benchmarks/fit_speed.py [--rscript PATH] [--json]

Every result is judged by one likelihood, computed here on a fine grid. Each peer runs at several
settings, and its time is that of the fastest which comes within 0.01 of Scalewright's likelihood
(or, if none does, of the one that comes nearest).
"""

import os

# Before any library starts its threads.
os.environ["OMP_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import girth
import mirt
import numpy as np
import theta
from scipy.special import expit, log_expit, logsumexp

import scalewright

SIZES = ["1000x30", "5000x50", "20000x60", "50000x100"]
EQUAL_WITHIN = 0.01


def simulate(n, n_items, seed):
    rng = np.random.default_rng(seed)
    a, b = rng.lognormal(0.3, 0.3, n_items), rng.normal(size=n_items)
    return (rng.random((n, n_items)) < expit(a * (rng.normal(size=(n, 1)) - b))).astype(int)


def log_likelihood(answers, a, b):
    nodes = np.linspace(-8, 8, 321)
    logit = np.ravel(a) * (nodes[:, None] - np.ravel(b))
    joint = answers @ log_expit(logit).T + (1 - answers) @ log_expit(-logit).T
    return float(logsumexp(joint - nodes**2 / 2 - logsumexp(-(nodes**2) / 2), axis=1).sum())


def timed(fit, answers):
    """The median of up to 25 runs or 3 seconds, after one run to warm up and compile."""
    fit(answers)
    seconds = []
    while len(seconds) < 25 and sum(seconds) < 3:
        start = time.perf_counter()
        a, b = fit(answers)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), a, b


def ours(answers):
    return scalewright.fit(answers).items.to_numpy().T[:2]


def pypi_mirt(answers, nodes):
    result = mirt.fit_mirt(
        answers, n_quadpts=nodes, accelerate="squarem", compute_standard_errors=False
    )
    return result.model.parameters["discrimination"], result.model.parameters["difficulty"]


def theta_irt(answers, nodes):
    model = theta.fit(answers, "2PL", n_points=nodes)
    return np.asarray(model.a), np.asarray(model.b)


def girth_mml(answers, nodes):
    result = girth.twopl_mml(answers.T, {"quadrature_n": nodes})
    return result["Discrimination"], result["Difficulty"]


def r_mirt(rscript, answers, nodes):
    """R times its own fit, so starting R and reading the file do not count."""
    with tempfile.NamedTemporaryFile(suffix=".csv") as data:
        np.savetxt(data.name, answers, fmt="%d", delimiter=",")
        script = Path(__file__).with_name("fit_speed.R")
        output = subprocess.check_output([rscript, script, data.name, str(nodes)], text=True)
    seconds, *parameters = map(float, output.split())
    return seconds, *np.reshape(parameters, (2, -1))


def compare(answers, rscript):
    peers = {
        "PyPI mirt": [partial(timed, partial(pypi_mirt, nodes=n)) for n in (21, 31, 41, 61, 121)],
        "theta-irt": [partial(timed, partial(theta_irt, nodes=n)) for n in (21, 31, 41, 61, 121)],
        "girth": [partial(timed, partial(girth_mml, nodes=41))],
        "R mirt": [partial(r_mirt, rscript, nodes=n) for n in (31, 61)],
    }
    seconds, a, b = timed(ours, answers)
    best = log_likelihood(answers, a, b)
    row = {"Scalewright": {"seconds": seconds, "log_likelihood": best}}
    for name, settings in peers.items():
        print(f"{answers.shape}: {name}", file=sys.stderr)
        runs = [
            (t, best - log_likelihood(answers, a, b)) for t, a, b in (s(answers) for s in settings)
        ]
        taken, behind = min(runs, key=lambda run: (max(run[1], EQUAL_WITHIN), run[0]))
        row[name] = {
            "seconds": taken,
            "behind": behind,
            "ratio": taken / seconds,
            "ratio_at_any_likelihood": min(runs)[0] / seconds,
        }
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an R that has mirt")
    parser.add_argument("--sizes", nargs="+", default=SIZES, metavar="NxITEMS")
    parser.add_argument("--seed", type=int, default=2016)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if not options.rscript:
        parser.error("Rscript is not on PATH. Install conda-forge's r-mirt, and give --rscript.")
    results = {
        size: compare(simulate(*map(int, size.split("x")), options.seed), options.rscript)
        for size in options.sizes
    }
    if options.json:
        print(json.dumps(results, indent=2))
        return
    for size, row in results.items():
        print(f"{size}: Scalewright {row.pop('Scalewright')['seconds']:.4f} s")
        for name, peer in row.items():
            print(
                f"  {name:10} {peer['seconds']:8.3f} s {peer['ratio']:6.1f}x  "
                f"log-likelihood {-peer['behind']:+.3f}  "
                f"(its fastest setting: {peer['ratio_at_any_likelihood']:.1f}x)"
            )


if __name__ == "__main__":
    main()
