"""Turn costs into probabilities. `benchmarks/language_calibration.py` fits the constants.

With p = cost ÷ worst cost and n the number of words, a language's log odds against the others are
−sharpness · n^growth · p^power. These depend on each cost's ratio to the best, and so on the first
two of TextCat's measures: the runner-up's lead, and how many others come close. The third, p
itself, says whether the text is like that language at all.
"""

from typing import NamedTuple

import numpy as np

from scalewright.language.words import Floats

ENOUGH = 50  # words. Past this, errors come from the models and not from the sample.
BOOST_ODDS = 18  # a boost of 0.14 says that a language is e^2.5 = 12 times as common


class Calibration(NamedTuple):
    sharpness: float
    growth: float
    power: float
    slope: float
    least_fit: float

    def scale(self, evidence: Floats) -> Floats:
        """Log odds per unit of p^power, as a column."""
        words = evidence.clip(0.1, ENOUGH).astype(np.float32)
        return (self.sharpness * words**self.growth)[:, None]

    def chances(self, proportions: Floats, evidence: Floats, priors: Floats) -> Floats:
        """Each language's probability, given that the text is in one of them."""
        odds = proportions**self.power
        odds -= odds.min(axis=1, keepdims=True)
        odds *= -self.scale(evidence)
        np.exp(odds.clip(-60, None, out=odds), out=odds)
        odds *= priors
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def plausible(self, fit: Floats, evidence: Floats) -> Floats:
        """The probability that a text is not noise. `fit` is 1 − p, over its usual value."""
        logit = self.slope * np.sqrt(evidence.clip(1, ENOUGH)) * (fit - self.least_fit)
        return np.where(fit > 0, (1 + np.tanh(logit / 2)) / 2, 0)


# By whether the cost is classic, then by the number of n-grams used.
FITTED = {
    False: {
        3000: Calibration(33.3, 0.832, 1.57, 18.4, 0.66),
        50_000: Calibration(24.6, 0.584, 0.653, 21.1, 0.69),
    },
    True: {
        3000: Calibration(42.0, 0.612, 2.15, 12.3, 0.534),
        9000: Calibration(37.0, 0.632, 1.57, 17.6, 0.591),
    },
}


def calibration_for(size: int, classic: bool) -> Calibration:
    sizes, columns = np.log(list(FITTED[classic])), zip(*FITTED[classic].values(), strict=True)
    return Calibration(*(float(np.interp(np.log(size), sizes, each)) for each in columns))


def calibration_error(confidence: Floats, right: Floats, bins: int = 15) -> float:
    """The gap between confidence and accuracy, averaged over bins of equal width (ECE)."""
    which = np.minimum(confidence * bins, bins - 1).astype(int)
    return float(np.abs(np.bincount(which, confidence - right)).sum() / len(right))
