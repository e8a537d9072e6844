"""Predict a model's accuracy on a whole benchmark from a few items, and choose those items.

One ability is not enough for this. Models come in families that share their quirks, and items
that IRT flags still count towards accuracy. So both steps learn from the models' own answers.
The constants were set on four leaderboards, where the error changes little with any of them.

References
----------
Rasmussen and Williams (2006). Gaussian Processes for Machine Learning, chapter 2.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from scalewright.irt.responses import Floats, Ints

ABILITIES = np.linspace(-14, 14, 141)  # in logits
RIDGE = 0.25  # each item's own noise, as a share of its variance
FRONTIER = 10.0  # imagined stronger models weigh FRONTIER / n² as much as the real ones
FAMILY, DECAY, NOISE = 0.5, 8.0, 0.2  # of the Gaussian process


class Prediction(NamedTuple):
    accuracy: Floats
    spread: Floats  # proportional to the error; held-out models give the factor
    lowest: Floats  # were every other item wrong
    highest: Floats
    outside: Floats  # how far past the middle nine tenths of the known models

    def interval(self, factor: float) -> tuple[Floats, Floats]:
        """With every answer wrong, or right, nothing bounds it on that side."""
        low = np.maximum(self.accuracy - factor * self.spread, self.lowest)
        high = np.minimum(self.accuracy + factor * self.spread, self.highest)
        return np.where(self.lowest == 0, 0.0, low), np.where(self.highest == 1, 1.0, high)


class Leaderboard:
    """Known models' answers to every item: 1, 0 or, rarely, NaN."""

    def __init__(self, answers: NDArray[np.float32]) -> None:
        self.given = answers
        if (missing := np.isnan(answers)).any():
            own = np.nanmean(answers, axis=1, keepdims=True)
            ease = np.nansum(answers - own, axis=0) / ((~missing).sum(axis=0, dtype=np.float32) + 1)
            answers = np.where(missing, (own + ease).clip(0, 1), answers)
        self.answers, self.accuracy = answers, answers.mean(axis=1, dtype=float)
        self.ease = logit((answers.sum(axis=0, dtype=float) + 0.5) / (len(answers) + 1))
        chance = expit(ABILITIES[:, None] + self.ease)
        # Accuracy by ability on Rasch curves, and its derivative.
        self.expected, self.rise = chance.mean(axis=1), (chance * (1 - chance)).mean(axis=1)

    def choose(self, n: int) -> Ints:
        """Take, n times, the item that most cuts the variance of the total given those taken.

        Items count as jointly normal. This is a pivoted Cholesky factorisation of their
        covariance, which is never formed.
        """
        known, variance = len(self.answers), self.answers.var(axis=0).astype(float)
        noise = RIDGE * (variance + variance.mean()) / 2 + 1e-6
        # Without these, a very short form has no item that the best models still fail.
        best = np.interp(self.accuracy.max(), self.expected, ABILITIES)
        stronger = expit(best + np.linspace(0, 2, 5)[:, None] + self.ease)
        root = np.vstack([self.answers, stronger], dtype=np.float32)
        root -= self.answers.mean(axis=0)
        root[:known] /= np.sqrt(known)
        root[known:] *= np.sqrt(FRONTIER / len(stronger)) / n
        with_total = root.sum(axis=1) @ root + noise
        left = np.einsum("ij,ij->j", root, root) + noise
        factor, chosen = np.empty((n, len(noise)), np.float32), np.zeros(len(noise), dtype=bool)
        for step in range(n):
            left = np.maximum(left, noise)
            item = np.where(chosen, -1, with_total**2 / left).argmax()
            chosen[item], sd = True, np.sqrt(left[item])
            factor[step] = (root[:, item] @ root - factor[:step, item] @ factor[:step]) / sd
            with_total -= factor[step] * (with_total[item] / sd)
            left -= factor[step] ** 2
        return np.flatnonzero(chosen)

    def predict(self, items: Ints, answers: Floats) -> Prediction:
        """For rows of answers to `items`, in which NaN is an item not answered."""
        found = np.full((len(Prediction._fields), len(answers)), np.nan)
        given, patterns = ~np.isnan(answers), defaultdict(list)
        for row, pattern in enumerate(given):
            patterns[pattern.tobytes()].append(row)
        for rows in patterns.values():
            if (asked := given[rows[0]]).any():
                found[:, rows] = self._predict(items[asked], answers[rows][:, asked])
        return Prediction(*found)

    def _predict(self, items: Ints, answers: Floats) -> Prediction:
        """Read a first guess off the Rasch curves, and correct it as the known models' would be."""
        (known, total), n = self.answers.shape, len(items)
        everyone = np.vstack([self.answers[:, items], answers], dtype=float)
        right, curves = everyone.sum(axis=1), expit(ABILITIES[:, None] + self.ease[items])
        ability = np.interp((right + 0.5) / (n + 1), curves.mean(axis=1), ABILITIES)

        def at_ability(curve: Floats) -> Floats:
            return np.asarray(np.interp(ability, ABILITIES, curve))

        guess = at_ability(self.expected) + (right - at_ability(curves.sum(axis=1))) / total
        # Corrections are alike for similar guesses, vanishing at 0 and 1, and for similar answers.
        differences = right[:, None] + right[:known] - 2 * everyone @ everyone[:known].T
        alike = np.exp(-DECAY / n * differences)
        kernel = np.minimum.outer(guess, guess[:known]) - np.outer(guess, guess[:known])
        kernel += FAMILY * alike
        misses = self.accuracy - guess[:known]
        accuracy = guess + kernel @ np.linalg.solve(kernel[:known] + NOISE * np.eye(known), misses)

        information = at_ability((curves * (1 - curves)).sum(axis=1))
        error = at_ability(self.rise) / np.sqrt(information) + 0.002
        outside = np.abs(guess - guess.clip(*np.quantile(guess[:known], [0.05, 0.95])))
        spread = error * np.sqrt(2 - alike.max(axis=1)) + outside
        lowest, highest = right / total, 1 - (n - right) / total
        accuracy = accuracy.clip(lowest, highest)
        return Prediction(*(part[known:] for part in (accuracy, spread, lowest, highest, outside)))
