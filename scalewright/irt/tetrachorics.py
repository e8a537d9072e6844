"""Correlations between the normal variables that are taken to lie behind right and wrong."""

import numpy as np
from scipy.special import ndtri, owens_t

from scalewright.irt.responses import Floats, Responses


def correlations(responses: Responses, min_respondents: int) -> Floats:
    """Each pair's, from its own respondents. NaN for a pair with fewer than `min_respondents`."""
    tables, found = responses.pair_tables, np.full((responses.n_items,) * 2, np.nan)
    j, k = np.nonzero(np.triu(tables.sum(axis=(0, 1)) >= min_respondents, 1))
    found[j, k] = found[k, j] = tetrachoric(tables[:, :, j, k])
    np.fill_diagonal(found, 1)
    return found


def tetrachoric(tables: Floats) -> Floats:
    """Find the correlation of two normals whose quadrants match each table of shape (2, 2, n).

    An empty cell counts as half a respondent, or the answer would be ±1.

    References
    ----------
    Owen (1956). Tables for computing bivariate normal probabilities.
    Annals of Mathematical Statistics, 27, 1075-1090.
    """
    shares = np.maximum(tables, 0.5)
    shares /= shares.sum(axis=(0, 1))
    first, second = shares[1].sum(axis=0), shares[:, 1].sum(axis=0)
    # Owen's formula divides by the thresholds, and an even split puts one at exactly 0.
    h, k = (np.where(share == 0.5, 1e-12, ndtri(share)) for share in (first, second))
    constant = (first + second) / 2 - (h * k < 0) / 2 - shares[1, 1]

    odds_ratio = shares[0, 0] * shares[1, 1] / (shares[0, 1] * shares[1, 0])
    rho = np.cos(np.pi / (1 + odds_ratio**0.4))
    low, high = np.full_like(rho, -1), np.full_like(rho, 1)
    for _ in range(40):
        root = np.sqrt(1 - rho**2)
        excess = constant - owens_t(h, (k / h - rho) / root) - owens_t(k, (h / k - rho) / root)
        density = np.exp((rho * h * k - (h**2 + k**2) / 2) / root**2) / (2 * np.pi * root)
        low, high = np.where(excess < 0, rho, low), np.where(excess > 0, rho, high)
        newton = rho - excess / np.maximum(density, 1e-100)
        inside = (low <= newton) & (newton <= high) & (np.abs(newton) < 1)
        before, rho = rho, np.where(inside, newton, (low + high) / 2)
        if np.abs(rho - before).max(initial=0) < 1e-6:
            break
    return np.asarray(rho)
