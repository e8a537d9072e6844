"""Small pieces of hypothesis testing that several diagnostics share."""

import numpy as np
from numpy.typing import ArrayLike

from scalewright.irt.responses import Floats

Z_95 = 1.959964


def holm(p: Floats) -> Floats:
    """Adjust p-values by Holm's (1979) method. NaN means untested, and does not count."""
    order = np.argsort(p, kind="stable")[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def rmsea(chi_square: ArrayLike, df: ArrayLike, n: ArrayLike) -> Floats:
    """Misfit per degree of freedom and respondent, which does not grow with the sample."""
    excess = np.maximum(np.asarray(chi_square) / np.asarray(df) - 1, 0)
    return np.asarray(np.sqrt(excess / (np.asarray(n) - 1)))


def wilson(share: ArrayLike, n: ArrayLike) -> tuple[Floats, Floats]:
    """Wilson's (1927) 95% interval for a proportion."""
    share, pull = np.asarray(share), Z_95**2 / np.asarray(n)
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return centre - reach, centre + reach
