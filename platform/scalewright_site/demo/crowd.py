"""Simulate the labels that a crowd would give to the demo's items."""

import numpy as np
import pandas as pd

from scalewright.irt.simulation import Flaw, simulate
from scalewright.tasks.answers import Answers
from scalewright.tasks.key import Key


def simulated_labels(
    items: pd.DataFrame, abilities: dict[str, np.ndarray], rng: np.random.Generator
) -> pd.DataFrame:
    """A row per respondent and a column per item, given their ability at each gold label."""
    labels, columns = list(abilities), {}
    for gold, group in items.groupby("gold"):
        flaws = [Flaw(flaw) if flaw else None for flaw in group["flaw"]]
        right = simulate(abilities[str(gold)], flaws, rng)
        others = [label for label in labels if label != gold]
        for correct, item in zip(right.T, group.itertuples(), strict=True):
            mistakes = rng.choice([str(item.crowd)] if item.crowd else others, len(correct))
            columns[item.item] = np.where(correct | bool(item.check), str(gold), mistakes)
    return pd.DataFrame(columns)


def simulated_crowd(
    items: pd.DataFrame, size: int, shared: float, rng: np.random.Generator
) -> Answers:
    """`shared` correlates the abilities at different labels. One person in 30 clicks blindly."""
    key = Key.of(items.set_index("item")["gold"])
    general = rng.normal(size=size)
    abilities = {
        label: shared**0.5 * general + (1 - shared) ** 0.5 * rng.normal(size=size)
        for label in key.labels
    }
    table = simulated_labels(items, abilities, rng)
    table.iloc[::30] = rng.choice(key.labels, table.iloc[::30].shape)
    names = pd.Index([f"simulated-{number}" for number in range(1, size + 1)])
    return Answers.from_wide(table.to_numpy(), names, table.columns, key)
