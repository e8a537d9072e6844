"""Time a 2PL or 3PL fit in Scalewright and in its peers, side by side on one core.

    pip install -r benchmarks/requirements.txt
    python benchmarks/fit_speed.py [--model 3PL] [--rscript PATH] [--json]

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

SIZES = {
    "2PL": ["1000x30", "5000x50", "20000x60", "50000x100"],
    "3PL": ["1000x30", "5000x50", "20000x60"],
}
EQUAL_WITHIN = 0.01


def simulate(n, n_items, seed, model):
    rng = np.random.default_rng(seed)
    a, b = rng.lognormal(0.3, 0.3, n_items), rng.normal(size=n_items)
    luck, chance = rng.random((n, n_items)), expit(a * (rng.normal(size=(n, 1)) - b))
    c = rng.uniform(0.1, 0.25, n_items) * (model == "3PL")
    return (luck < c + (1 - c) * chance).astype(int)


def log_likelihood(answers, a, b, c):
    nodes = np.linspace(-8, 8, 321)
    logit = np.ravel(a) * (nodes[:, None] - np.ravel(b))
    c = np.ravel(c)
    right, wrong = np.log(c + (1 - c) * expit(logit) + 1e-300), np.log1p(-c) + log_expit(-logit)
    joint = answers @ right.T + (1 - answers) @ wrong.T
    return float(logsumexp(joint - nodes**2 / 2 - logsumexp(-(nodes**2) / 2), axis=1).sum())


def timed(fit, answers):
    """The median of up to 25 runs or 3 seconds. A run to warm up and compile comes first."""
    fit(answers)
    seconds = []
    while len(seconds) < 25 and sum(seconds) < 3:
        start = time.perf_counter()
        a_b_c = fit(answers)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), *a_b_c


def ours(answers, model):
    return scalewright.fit(answers, model, priors=False).items.to_numpy().T


def pypi_mirt(answers, model, nodes):
    found = mirt.fit_mirt(
        answers, model, n_quadpts=nodes, accelerate="squarem", compute_standard_errors=False
    ).model.parameters
    return found["discrimination"], found["difficulty"], found.get("guessing", 0)


def theta_irt(answers, model, nodes):
    no_priors = {"priors": theta.Priors(c_a=None, c_b=None)} if model == "3PL" else {}
    found = theta.fit(answers, model, n_points=nodes, **no_priors)
    return np.asarray(found.a), np.asarray(found.b), np.asarray(found.c) if no_priors else 0


def girth_mml(answers, model, nodes):
    found = girth.twopl_mml(answers.T, {"quadrature_n": nodes})
    return found["Discrimination"], found["Difficulty"], 0


def r_mirt(rscript, answers, model, nodes):
    """R times its own fit, so starting R and reading the file do not count."""
    with tempfile.NamedTemporaryFile(suffix=".csv") as data:
        np.savetxt(data.name, answers, fmt="%d", delimiter=",")
        script = Path(__file__).with_name("fit_speed.R")
        command = [rscript, script, data.name, model, str(nodes)]
        seconds, *parameters = map(float, subprocess.check_output(command, text=True).split())
    return seconds, *np.reshape(parameters, (3, -1))


def compare(answers, model, rscript):
    def on_grids(fit, *grids):
        return [partial(timed, partial(fit, model=model, nodes=nodes)) for nodes in grids]

    peers = {
        "PyPI mirt": on_grids(pypi_mirt, 21, 31, 41, 61, 121),
        "theta-irt": on_grids(theta_irt, 21, 31, 41, 61, 121),
        "girth": on_grids(girth_mml, 41),
        "R mirt": [partial(r_mirt, rscript, model=model, nodes=n) for n in (31, 61)],
    }
    if model == "3PL":
        del peers["girth"]  # its 3PL raises an error under NumPy 2.4
    seconds, *a_b_c = timed(partial(ours, model=model), answers)
    best = log_likelihood(answers, *a_b_c)
    row = {"Scalewright": {"seconds": seconds, "log_likelihood": best}}
    for name, settings in peers.items():
        print(f"{answers.shape}: {name}", file=sys.stderr)
        found = (setting(answers) for setting in settings)
        runs = [(t, best - log_likelihood(answers, *a_b_c)) for t, *a_b_c in found]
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
    parser.add_argument("--model", choices=SIZES, default="2PL")
    parser.add_argument("--sizes", nargs="+", metavar="NxITEMS")
    parser.add_argument("--seed", type=int, default=2016)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if not options.rscript:
        parser.error("Rscript is not on PATH. Install conda-forge's r-mirt, and give --rscript.")
    model = options.model
    results = {
        size: compare(
            simulate(*map(int, size.split("x")), options.seed, model), model, options.rscript
        )
        for size in options.sizes or SIZES[model]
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
