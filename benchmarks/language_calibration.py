"""Fit the constants in scalewright/language/confidence.py by maximum likelihood, and print them.

It reads only the dev rows after each language's first 100. Each text gets all the languages as
candidates, or the 46 compared, or a random few with its own among them.
"""

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from language_data import COMPARED, SETS, dev, joined, labelled, mashing
from scalewright.language import load_models, train
from scalewright.language.confidence import FITTED, Calibration
from scalewright.language.costs import Costs, Scorer

EACH = 6000  # texts of each length
NOISE = 0.03  # the share of texts taken to be no language


def fit(scorer, rows, noise, rng):
    codes, n = pd.Index(list(scorer.models)), np.arange(len(rows))
    truth = codes.get_indexer(rows["language"])
    costs, junk = (Costs.joined(scorer.costs(list(each))) for each in (rows["text"], noise))
    proportions = costs.proportions.astype(np.float32)
    kinds = [True, codes.isin(COMPARED), rng.random(proportions.shape) < 0.05]
    allowed = np.choose(rng.integers(3, size=(len(n), 1)), kinds)
    allowed[n, truth] = True
    real_fit = (1 - proportions[n, truth]) / scorer.usual[truth]
    junk_fit = (1 - junk.proportions.min(axis=1)) / scorer.usual[junk.totals.argmin(axis=1)]

    def loss(values):
        tried = Calibration(*np.exp(values).tolist())
        chances = tried.chances(proportions, costs.evidence, allowed)[n, truth].astype(float)
        real = tried.plausible(real_fit, costs.evidence)
        mistaken = tried.plausible(junk_fit, junk.evidence)
        # A floor keeps the few mislabelled texts from setting the constants.
        return -np.log(chances * real + 1e-5).mean() - NOISE * np.log(1 - mistaken + 1e-5).mean()

    start = np.log([25, 0.5, 0.8, 10, 0.5])
    found = minimize(loss, start, method="L-BFGS-B", options={"eps": 1e-3, "maxiter": 60})
    return tuple(float(f"{value:.3g}") for value in np.exp(found.x))


if __name__ == "__main__":
    rng = np.random.default_rng(2016)
    sets = [dev(name, subset=False) for name in SETS]
    sets += [joined(sets[0], size) for size in (3, 10, 40)]
    rows = pd.concat(each.sample(min(EACH, len(each)), random_state=rng) for each in sets)
    noise = [mashing(rng, rng.choice([1, 2, 3, 5, 15])) for _ in range(2000)]
    training = pd.concat([labelled("train/leipzig"), labelled("train/ntrex")])
    texts = training.groupby("language")["text"].agg(list).to_dict()
    for classic, sizes in FITTED.items():
        models = train(texts, classic=True) if classic else load_models()
        for size in sizes:
            values = fit(Scorer(models, size, classic), rows, noise, rng)
            print(f"{classic=} {size}: Calibration{values}")
