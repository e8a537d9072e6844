"""M2: does the model reproduce how often each item, and each pair of items, is answered right?

References
----------
Maydeu-Olivares and Joe (2005). Limited- and full-information estimation and goodness-of-fit
testing in 2ⁿ contingency tables. Journal of the American Statistical Association, 100, 1009-1020.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import chdtrc

from scalewright.irt.curves import Curves
from scalewright.irt.estimation import Estimate
from scalewright.irt.responses import Floats, Matrix
from scalewright.irt.significance import rmsea

MAX_ITEMS = 300


@dataclass(frozen=True)
class OverallFit:
    m2: float
    df: int
    p: float
    rmsea: float
    srmsr: float
    # Both compare with a model of independent items, and are None if that fits as well as chance.
    tli: float | None
    cfi: float | None
    n: int


def overall_fit(estimate: Estimate, min_respondents: int) -> OverallFit | None:
    """Sum M2 over every group of at least `min_respondents` who answered the same items.

    Returns None, meaning untested, if there is no such group of 5 to `MAX_ITEMS` items.
    """
    parts: list[tuple[float, ...]] = []
    for items, right in estimate.responses.complete_blocks(min_respondents):
        varies = right.std(axis=0) > 0
        items, right = items[varies], right[:, varies]
        if not 5 <= len(items) <= MAX_ITEMS:
            continue
        moments = _Moments(Curves.resolved(estimate.parameters[items]))
        jacobian = moments.jacobian() @ estimate.constraints.take(items).basis()
        upper = np.triu_indices(len(items), 1)
        observed = np.asarray(np.corrcoef(right, rowvar=False))[upper]
        parts.append(
            (
                moments.m2(right, jacobian),
                jacobian.shape[0] - jacobian.shape[1],
                len(right) * float(observed @ observed),  # what M2 reduces to for independent items
                len(observed),
                np.sum((observed - moments.correlations()[upper]) ** 2),
                len(right),
            )
        )
    if not parts or np.isnan(parts).any():
        return None
    m2, df, null, n_pairs, squared_residuals, n = np.sum(parts, axis=0).tolist()
    related = null > n_pairs
    return OverallFit(
        m2=m2,
        df=int(df),
        p=float(chdtrc(df, m2)),
        rmsea=float(rmsea(m2, df, n / len(parts))),
        srmsr=(squared_residuals / n_pairs) ** 0.5,
        tli=(null / n_pairs - m2 / df) / (null / n_pairs - 1) if related else None,
        cfi=float(np.clip(1 - (m2 - df) / (null - n_pairs), 0, 1)) if related else None,
        n=int(n),
    )


class _Moments:
    """Means of yⱼ and of yⱼ·yₖ, where y is an answer less its expected value.

    They are listed as the upper triangle of an items × items matrix with yⱼ on the diagonal. Their
    covariance Ξ has a row per pair, too large to store, so it is only ever multiplied by.
    """

    def __init__(self, curves: Curves) -> None:
        self.curves = curves
        self.weights = curves.grid.weights
        self.mean = curves.right @ self.weights
        self.centred = curves.right - self.mean[:, None]
        self.upper = np.triu_indices(len(self.mean))
        self.expected = (self.centred * self.weights) @ self.centred.T
        np.fill_diagonal(self.expected, 0)
        self.pair_noise = (curves.variance * self.weights) @ curves.variance.T

    def correlations(self) -> Floats:
        sd = np.sqrt(self.mean * (1 - self.mean))
        return np.asarray(self.expected / np.outer(sd, sd))

    def jacobian(self) -> Matrix:
        """Δ, the derivatives of the moments by the flattened parameters."""
        by_parameter = self.curves.gradient * (self.curves.variance * self.weights)[:, None]
        n_items, size, _ = by_parameter.shape
        each = np.arange(n_items)
        values = by_parameter @ self.centred.T  # [j, parameter of j, other item k]
        values[each, :, each] = by_parameter.sum(axis=2)
        moment = np.zeros((n_items, n_items), dtype=int)
        moment[self.upper] = moment.T[self.upper] = np.arange(len(self.upper[0]))
        rows, columns = np.broadcast_arrays(
            moment[:, None], np.arange(n_items * size).reshape(n_items, size, 1)
        )
        return sparse.csr_array((values.ravel(), (rows.ravel(), columns.ravel())))

    def covariance_times(self, vector: Floats) -> Floats:
        """Ξ·v: the covariance of each moment with f = Σ v·moment, between and within abilities."""
        pairs = np.zeros_like(self.expected)
        pairs[self.upper] = pairs.T[self.upper] = vector
        singles = pairs.diagonal().copy()[:, None]
        np.fill_diagonal(pairs, 0)
        partners = pairs @ self.centred
        given_ability = ((singles + partners / 2) * self.centred).sum(axis=0)
        between = self.centred * (given_ability - given_ability @ self.weights) * self.weights
        within = self.curves.variance * (singles + partners) * self.weights
        half = (within + between / 2) @ self.centred.T
        product = half + half.T + pairs * self.pair_noise
        np.fill_diagonal(product, (within + between).sum(axis=1))
        return np.asarray(product[self.upper])

    def m2(self, right: Floats, jacobian: Matrix) -> float:
        """n·eᵀΞ⁻¹e within the directions that no change of parameters could reach."""
        deviation = right - self.mean
        residual = deviation.T @ deviation / len(right) - self.expected
        np.fill_diagonal(residual, deviation.mean(axis=0))

        # Scaling each moment to about unit variance lets conjugate gradients converge quickly.
        variance = self.pair_noise.copy()
        np.fill_diagonal(variance, self.mean * (1 - self.mean))
        scale = variance[self.upper] ** -0.5
        reachable = sparse.diags_array(scale) @ jacobian
        reachable = reachable @ sparse.diags_array(reachable.power(2).sum(axis=0) ** -0.5)
        transposed = reachable.T.tocsr()
        inverse = np.linalg.pinv((transposed @ reachable).toarray(), hermitian=True)

        def beyond_reach(vector: Floats) -> Floats:
            return np.asarray(vector - reachable @ (inverse @ (transposed @ vector)))

        def times(vector: Floats) -> Floats:
            return beyond_reach(scale * self.covariance_times(scale * beyond_reach(vector)))

        target = beyond_reach(scale * residual[self.upper])
        operator = LinearOperator((len(target), len(target)), matvec=times, dtype=float)
        solution, unfinished = cg(operator, target, rtol=1e-5, maxiter=10_000)
        return np.nan if unfinished else float(len(right) * target @ solution)
