"""How far 100 items miss held-out models' full accuracy, in points, beside 100 random ones.

    python benchmarks/short_tests.py

Each fold builds a scale from the other models alone, and uses it as any program would.
"""

import numpy as np
import pandas as pd

import scalewright
from data import leaderboards

N = 100


def splits(answers, rng):
    """By way of splitting, the models held out in each fold."""
    models, twins = len(answers), answers.groupby(list(answers), sort=False).ngroup().to_numpy()
    fold_of_twins = rng.permutation(twins.max() + 1)[twins] % 5
    by_accuracy = np.argsort(answers.mean(axis=1).to_numpy(), kind="stable")
    return {
        "five folds": np.array_split(rng.permutation(models), 5),
        "identical models in one fold": [np.flatnonzero(fold_of_twins == f) for f in range(5)],
        "50 known models": [rng.permutation(models)[50:150] for _ in range(5)],
        "strongest fifth": [by_accuracy[-models // 5 :]],
        "weakest fifth": [by_accuracy[: models // 5]],
    }


def trial(answers, held, rng, known=None):
    others = np.delete(np.arange(len(answers)), held)
    others = rng.choice(others, known, replace=False) if known else others
    bank = scalewright.build(answers.iloc[others], policy="benchmark").scale
    new = answers.iloc[held].reset_index(drop=True)
    truth, form = new.mean(axis=1), bank.short_form(N)
    found = form.score(new[form.items.index])
    adaptive = [
        bank.adaptive_test(row.get, se=0, max_items=N).score["accuracy"]
        for _, row in new.iterrows()
    ]
    draws = [new.sample(N, axis=1, random_state=rng).mean(axis=1) - truth for _ in range(200)]
    inside = (found["accuracy_low"] - 1e-9 <= truth) & (truth <= found["accuracy_high"] + 1e-9)
    errors = {"form": found["accuracy"] - truth, "adaptive": adaptive - truth}
    return 100 * pd.DataFrame(errors).abs().assign(
        random=np.abs(draws).mean(axis=0), covered=inside
    )


if __name__ == "__main__":
    rng, rows = np.random.default_rng(2016), {}
    for name, answers in leaderboards().items():
        for way, folds in splits(answers, rng).items():
            known = 50 if way.startswith("50") else None
            rows[way, name] = pd.concat(trial(answers, held, rng, known) for held in folds).mean()
    table = pd.DataFrame(rows).T.eval("ratio = form / random")
    for way, part in table.groupby(level=0, sort=False):
        part = part.droplevel(0)
        print(way, pd.concat([part, part.mean().to_frame("mean").T]).round(2).to_string(), sep="\n")
