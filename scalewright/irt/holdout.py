"""Try a short test on models that had no part in making it, beside as many random items."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.irt.accuracy import Leaderboard
from scalewright.irt.bank import Bank
from scalewright.irt.responses import Floats, Ints, Mask

FOLDS, RANDOM_DRAWS = 5, 200

# From known models, and the answers of others, to which items each of those others is asked.
type ShortTest = Callable[[Leaderboard, NDArray[np.float32]], Mask]


@dataclass(frozen=True)
class HeldOut:
    """Mean absolute errors in full-benchmark accuracy, from 0 to 1."""

    models: int
    items: float  # asked of a model, on average
    error: float
    random_error: float
    # The same for the strongest fifth, from a test made without them, as a new best model finds it.
    strongest_error: float
    strongest_random_error: float
    interval_factor: float  # that makes intervals cover 95% of the held-out models

    def __str__(self) -> str:
        return (
            f"On held-out models it misses full accuracy by {100 * self.error:.1f} points, and as "
            f"many random items by {100 * self.random_error:.1f}. On models stronger than those "
            f"it was made from, it misses by {100 * self.strongest_error:.1f}, and random items "
            f"by {100 * self.strongest_random_error:.1f}."
        )


def held_out(bank: Bank, test: ShortTest) -> HeldOut:
    answers, rng = bank.matrix, np.random.default_rng(0)
    accuracy = np.nanmean(answers, axis=1, dtype=float)

    def trial(held: Ints) -> Floats:
        """For each model held out: its items, its error, that error in spreads, and random's."""
        known = Leaderboard(np.delete(answers, held, axis=0))
        asked = test(known, answers[held]) & ~np.isnan(answers[held])
        items, n = np.flatnonzero(asked.any(axis=0)), asked.sum(axis=1).clip(1)
        found = known.predict(items, np.where(asked, answers[held], np.nan)[:, items].astype(float))
        error = np.abs(found.accuracy - accuracy[held])
        right, wrong = ((answers[held] == outcome).sum(axis=1) for outcome in (1, 0))
        drawn = rng.hypergeometric(right, wrong, n, (RANDOM_DRAWS, len(held))) / n
        by_chance = np.abs(drawn - accuracy[held]).mean(axis=0)
        return np.array([n, error, error / found.spread, by_chance])

    # A model's twin among the known ones would give its accuracy away.
    twins, distinct = pd.factorize(np.array([zlib.crc32(row.tobytes()) for row in answers]))
    folds = rng.permutation(len(distinct))[twins] % FOLDS
    everyone = np.hstack([trial(np.flatnonzero(folds == fold)) for fold in np.unique(folds)])
    n, error, _, by_chance = np.nanmean(everyone, axis=1).tolist()
    ranked = np.argsort(accuracy, kind="stable")  # other sorts break ties by the processor
    strongest = np.nanmean(trial(ranked[-bank.models // FOLDS :]), axis=1).tolist()
    factor = float(np.nanquantile(everyone[2], 0.95, method="weibull"))
    return HeldOut(bank.models, n, error, by_chance, strongest[1], strongest[3], factor)
