"""Time EAP scoring on known items in Scalewright and in its peers, side by side on one core.

    pip install -r benchmarks/requirements.txt
    python benchmarks/score_speed.py --rscript PATH

The Python peers run on 41 to 121 nodes, and each one's time is that of the fewest that bring every
θ within 0.005 of Scalewright's (or of the most, if none does). R mirt runs at its defaults.
"""

from fit_speed import SIZES, simulate, timed  # first, since it limits the threads

# isort: split
import argparse
import subprocess
import tempfile
from pathlib import Path

import girth
import mirt
import numpy as np

import scalewright

NODES = [41, 49, 61, 81, 101, 121]


def r_mirt(rscript, answers, scale):
    """Through the exported parameters, so this also shows that mirt reads them as meant."""
    with tempfile.TemporaryDirectory() as folder:
        data, items = Path(folder, "answers.csv"), Path(folder, "items.csv")
        np.savetxt(data, answers, fmt="%d", delimiter=",")
        items.write_text(scale.export("mirt"))
        script = Path(__file__).with_suffix(".R")
        seconds, *theta = subprocess.check_output([rscript, script, data, items]).split()
    return float(seconds), np.array(theta, dtype=float)


def compare(answers, rscript):
    everything = range(answers.shape[1])
    policy = scalewright.Policy(guessing=0)
    scale = scalewright.build(answers[:5000], keep=everything, policy=policy).scale
    a, b = scale.items[["a", "b"]].to_numpy().T
    model = mirt.TwoParameterLogistic(len(a)).set_parameters(discrimination=a, difficulty=b)
    model._is_fitted = True

    ours, theta, _ = timed(lambda x: (scale.score(x)["theta"].to_numpy(), None), answers)

    def once_accurate(score):
        nodes = next(
            (n for n in NODES if np.allclose(score(answers, n), theta, 0, 0.005)), NODES[-1]
        )
        return timed(lambda x: (score(x, nodes), None), answers)

    def with_girth(x, nodes):
        return girth.ability_eap(x.T, b, a, {"quadrature_n": nodes, "quadrature_bounds": (-6, 6)})

    peers = {
        "PyPI mirt": once_accurate(lambda x, n: mirt.fscores(model, x, n_quadpts=n).theta.ravel()),
        "girth": once_accurate(with_girth),
        "R mirt": r_mirt(rscript, answers, scale),
    }
    print(f"{answers.shape}: Scalewright {ours:.4f} s")
    for name, (seconds, theirs, *_) in peers.items():
        gap = np.abs(np.ravel(theirs) - theta).max()
        print(f"  {name:10} {seconds:8.4f} s {seconds / ours:6.1f}x  θ within {gap:.5f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", required=True, help="an R that has mirt")
    for size in SIZES["2PL"]:
        compare(
            simulate(*map(int, size.split("x")), seed=2016, model="2PL"),
            parser.parse_args().rscript,
        )
