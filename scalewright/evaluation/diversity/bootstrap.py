"""Resample users, not impressions, since one user's impressions are alike."""

import numpy as np

from scalewright.irt.responses import Floats, Ints

RESAMPLES = 1000
FEWEST_USERS = 10
MOST_GROUPS = 1000


class Bootstrap:
    """Every mean gets the same resamples, so that differences between means are paired.

    Many users are dealt at random into groups, which are as independent as the users are.
    Resampling those estimates the same variance, at a cost that does not grow.
    """

    def __init__(self, users: Ints, seed: int) -> None:
        rng, n_users = np.random.default_rng(seed), int(users.max()) + 1
        self.size = min(n_users, MOST_GROUPS)
        self.groups = rng.permutation(n_users)[users] % self.size
        drawn = rng.integers(self.size, size=(RESAMPLES, self.size))
        cells = drawn + self.size * np.arange(RESAMPLES)[:, None]
        self.times = np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape) * 1.0

    def means(self, scores: Floats, of_partners: Floats | None = None) -> Floats:
        """The mean of the scores that are not NaN, then its resamples if the users are enough."""
        scored = ~np.isnan(scores)
        if not scored.any():
            return np.array([np.nan])
        mean = scores[scored].mean()
        counts = np.bincount(self.groups, scored, self.size)
        if np.count_nonzero(counts) < FEWEST_USERS:
            return np.array([mean])
        residuals = np.where(scored, scores - mean, 0) + (0 if of_partners is None else of_partners)
        sums = self.times @ np.bincount(self.groups, residuals, self.size)
        return np.append(mean, mean + sums / np.maximum(self.times @ counts, 1))


def interval(means: Floats) -> tuple[float | None, float | None]:
    """The middle 95% of the resamples, if there are any."""
    low, high = np.quantile(means[1:], [0.025, 0.975]).tolist() if len(means) > 1 else (None, None)
    return low, high
