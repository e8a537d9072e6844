"""Do the items measure one ability, or two?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, owens_t

from scalewright.irt.constraints import Constraints
from scalewright.irt.curves import SLOPE
from scalewright.irt.estimation import LOGISTIC_SCALE, Estimate, maximise
from scalewright.irt.responses import Floats


@dataclass(frozen=True)
class Dimensionality:
    eigenvalues: list[float]  # the largest, of the tetrachoric correlations
    ratio: float  # first over second
    log_likelihood_one: float
    log_likelihood_two: float
    bic_one: float
    bic_two: float
    multidimensional: bool


def dimensionality(one: Estimate, min_ratio: float, min_respondents: int) -> Dimensionality:
    """Call items multidimensional only if two factors win on BIC and the first does not dominate.

    `one` is a 2PL fit. A pair with under `min_respondents` in common gets the correlation
    that this fit implies, so that it is evidence for neither side.
    """
    responses = one.responses
    spread = np.hypot(one.parameters[:, SLOPE], LOGISTIC_SCALE)
    loadings = one.parameters[:, SLOPE] / spread
    correlations = np.outer(loadings, loadings)
    j, k = np.nonzero(np.triu(responses.pair_tables.sum(axis=(0, 1)) >= min_respondents, 1))
    correlations[j, k] = correlations[k, j] = tetrachoric(responses.pair_tables[:, :, j, k])
    np.fill_diagonal(correlations, 1)
    values, vectors = np.linalg.eigh(correlations)

    second = vectors[:, -2] * np.sqrt(max(values[-2] - 0.5, 0.25)) * spread
    constraints = Constraints.of(np.zeros(responses.n_items, dtype=bool), n_factors=2)
    # A copied pair takes a factor for itself, with endless slopes and so an endless grid.
    # Stopping at a loading of 0.95 gives up little likelihood, and only where two factors win.
    steepest = max(5.0, 1.25 * np.abs(one.parameters[:, SLOPE]).max())
    constraints = replace(constraints, max_slope=min(steepest, constraints.max_slope))
    start = np.insert(one.parameters, 1, second, axis=1).clip(*constraints.bounds)
    # A second factor that fits only noise converges slowly, and BIC's margins grow with the data.
    tolerance = min(max(3e-8 * responses.answers_per_item.sum(), 1e-3), 0.2)
    two = maximise(responses, constraints, start, tolerance=tolerance)

    penalty = float(np.log(responses.n_respondents))
    bic_one = 2 * responses.n_items * penalty - 2 * one.log_likelihood
    # Rotating the two factors changes nothing, so one parameter is not really free.
    bic_two = (3 * responses.n_items - 1) * penalty - 2 * two.log_likelihood
    ratio = float(values[-1] / max(values[-2], 1e-9))
    return Dimensionality(
        eigenvalues=values[::-1][:10].tolist(),
        ratio=ratio,
        log_likelihood_one=one.log_likelihood,
        log_likelihood_two=two.log_likelihood,
        bic_one=bic_one,
        bic_two=bic_two,
        multidimensional=bic_two < bic_one and ratio < min_ratio,
    )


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
