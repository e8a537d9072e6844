"""How often 95% intervals cover the truth, for simulated crowds.

    python benchmarks/interval_coverage.py

Each run calibrates on one crowd, and scores 500 newcomers.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

import scalewright

# Model, respondents, items, runs. A long test's errors in θ are shared, so it needs many too.
CASES = [
    *[("2PL", 1000, 20, 300), ("2PL", 1000, 1500, 60), ("2PL", 100, 20, 300)],
    *[("2PL", 100, 1500, 100), ("3PL", 5000, 20, 200), ("3PL", 1000, 20, 200)],
    ("3PL", 1000, 1500, 40),
]


def one_run(model, n, n_items, seed):
    rng = np.random.default_rng(seed)
    a, b = rng.lognormal(0.3, 0.3, n_items), rng.normal(size=n_items)
    theta = rng.normal(size=n + 500)
    luck, c = rng.random((len(theta), n_items)), rng.uniform(0.1, 0.25, n_items) * (model == "3PL")
    answers = luck < c + (1 - c) * expit(a * (theta[:, None] - b))
    fit = scalewright.fit(answers[:n], model)
    scores, new = fit.score(answers[n:]), theta[n:]
    misses = (fit.items[["a", "b"]] - pd.DataFrame({"a": a, "b": b})).dropna().abs()
    return {
        "theta": ((scores["theta_low"] <= new) & (new <= scores["theta_high"])).mean(),
        "theta ± 1.96 se": ((scores["theta"] - new).abs() <= 1.96 * scores["se"]).mean(),
        **(misses.loc[fit.items.index] <= 1.96 * fit.standard_errors()[["a", "b"]]).mean(),
        "with priors": fit.priors,
    }


if __name__ == "__main__":
    table = {
        tuple(case): pd.DataFrame(one_run(*case, seed) for seed in range(runs)).mean()
        for *case, runs in CASES
    }
    print((100 * pd.DataFrame(table).T).round(1).to_string())
