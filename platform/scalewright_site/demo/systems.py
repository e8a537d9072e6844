"""Simulate the predictions of families of systems, which improve with training size."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from scalewright.irt.scale import Scale

SIZES = [1000, 10_000, 100_000, 500_000]
# Ability at the smallest size, the gain for each tenfold, and how much difficulty matters.
FAMILIES = {"simulated bag of words": (-1.2, 0.4, 0.7), "simulated network": (-2.2, 1.4, 1.0)}


def simulated_systems(scale: Scale, rng: np.random.Generator) -> pd.DataFrame:
    """A row per system and item, with a probability for each label."""
    assert scale.key
    labels, items, tables = scale.key.labels, scale.items, []
    is_gold = np.array([scale.key.gold[item] for item in items.index])[:, None] == labels
    for family, (start, gain, weight) in FAMILIES.items():
        quirks = rng.gumbel(size=is_gold.shape)  # which a family keeps at every size
        for size in SIZES:
            ability = start + gain * np.log10(size / SIZES[0])
            logit = (items["a"] * (ability - weight * items["b"])).to_numpy() + np.log(
                len(labels) - 1
            )
            chances = softmax(is_gold * logit[:, None] + quirks, axis=1).round(4)
            table, name = pd.DataFrame(chances, items.index, labels), f"{family} {size // 1000}k"
            tables.append(table.assign(system=name, family=family, training_size=size))
    return pd.concat(tables)
