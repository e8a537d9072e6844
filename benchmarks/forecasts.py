"""Check the forecast of annotators on subsamples of the paper's crowd.

    python benchmarks/forecasts.py

The precision asked for is the one that the whole crowd reaches, so the right forecast is the number
of people left out of the subsample.
"""

import numpy as np
import pandas as pd

import scalewright
from data import paper_subsets


def trials(draws=100):
    rng = np.random.default_rng(2016)
    for name, answers in paper_subsets().items():
        reached = scalewright.fit(answers).standard_errors()["b"].median()
        for n in np.repeat([30, 50, 100, 200, 400], draws).tolist():
            need = scalewright.forecast(answers.sample(n, random_state=rng), reached).need
            if need:
                covers = need.fewest <= len(answers) - n <= need.most
                yield name, n, (n + need.more) / len(answers), covers


if __name__ == "__main__":
    table = pd.DataFrame(trials(), columns=["subset", "people", "ratio", "covers"])
    for by in ("people", "subset"):
        groups = table.groupby(by)
        summary = groups["ratio"].quantile([0.1, 0.5, 0.9]).unstack()
        summary = summary.assign(in_range=groups["covers"].mean(), forecasts=groups.size())
        print("Forecast total over true total", summary.round(2).to_string(), sep="\n")
