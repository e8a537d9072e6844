"""How many flawed items the default policy catches, and how many sound ones it loses.

    python benchmarks/detection.py [--builds N] [--json]

Each build has 1,000 simulated respondents and 30 items, one of them with each flaw. Then 100,000
respondents answer items that all miss the model by a little, and should all be kept.
"""

import argparse
import json
import time
from collections import Counter

import numpy as np
from scipy.special import ndtr

import scalewright
from scalewright.irt.simulation import Flaw, simulate


def one_build(seed):
    rng = np.random.default_rng(seed)
    # Odd places, so that the item before a copy is always a sound one.
    places = dict(zip(Flaw, rng.choice(range(1, 30, 2), len(Flaw), replace=False), strict=True))
    flaws = [None] * 30
    for flaw, place in places.items():
        flaws[place] = flaw
    build = scalewright.build(simulate(rng.normal(size=1000), flaws, rng))
    # A refused build catches nothing and loses every sound item.
    if build.scale is None:
        return Counter(lost=26)
    removed, counts = set(build.removed.index), Counter()
    for flaw, place in places.items():
        # Removing either of a copied pair mends it. Removing both loses a sound item.
        culprits = removed & ({place - 1, place} if flaw == Flaw.COPIED else {place})
        counts[flaw] += bool(culprits)
    return counts + Counter(lost=len(removed) - counts.total())


def kept_despite_trivial_misfit(n_items, n=100_000):
    """Curves are normal ogives from 0.02 to 0.99, with four faint side factors and skewed θ."""
    rng = np.random.default_rng(n_items)
    a, b, theta = (
        rng.uniform(1, 2.2, n_items),
        rng.uniform(-1.8, 1.2, n_items),
        rng.normal(size=(n, 1)),
    )
    side = 0.25 * rng.normal(size=(n, 4))[:, np.arange(n_items) % 4]
    chance = 0.02 + 0.97 * ndtr((a * (theta + 0.05 * (theta**2 - 1) - b) + side) / 1.702)
    return scalewright.build(rng.random(chance.shape) < chance).n_kept


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--builds", type=int, default=300)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    start = time.perf_counter()
    totals = sum(map(one_build, range(1000, 1000 + options.builds)), Counter())
    result = {f"{flaw} caught": totals[flaw] / options.builds for flaw in Flaw}
    result["sound items lost per build"] = totals["lost"] / options.builds
    result["seconds per build"] = (time.perf_counter() - start) / options.builds
    for n_items in (30, 200):
        result[f"trivial misfit: kept of {n_items}"] = kept_despite_trivial_misfit(n_items)
    lines = (f"{name:28} {value:.3f}" for name, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
