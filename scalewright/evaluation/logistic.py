"""Plain logistic regression by maximum likelihood, for many groups at once."""

import numpy as np
from scipy.special import expit

from scalewright.irt.responses import Floats, Ints, Mask, summing

MAX_STEPS = 25


def logistic_fits(design: Floats, outcome: Mask, group: Ints, n_groups: int) -> Floats:
    """Fit logit P(outcome) = design @ β in each group, by Newton's method.

    Returns β of shape (n_groups, n_terms). A row is NaN where the likelihood has no single
    maximum: the outcomes are all alike or perfectly separated, or a term does not vary.
    """
    total, size = summing(group, n_groups), design.shape[1]
    products = (design[:, :, None] * design[:, None]).reshape(len(design), size**2)
    beta = np.zeros((n_groups, size))
    for _ in range(MAX_STEPS):
        chance = expit(np.einsum("nk,nk->n", design, beta[group]))
        information = (total @ (products * (chance * (1 - chance))[:, None])).reshape(
            -1, size, size
        )
        score = total @ (design * (outcome - chance)[:, None])
        step = (np.linalg.pinv(information, hermitian=True) @ score[:, :, None])[:, :, 0]
        beta += step
        if (settled := np.abs(step).max(axis=1) < 1e-7).all():
            break
    eigenvalues = np.linalg.eigvalsh(information)
    determined = eigenvalues[:, 0] > 1e-10 * eigenvalues[:, -1]
    return np.where((settled & determined)[:, None], beta, np.nan)


def clustered_errors(design: Floats, outcome: Mask, beta: Floats, cluster: Ints) -> Floats:
    """Sandwich standard errors of one fit, for rows that go together within a cluster.

    References
    ----------
    Liang and Zeger (1986). Longitudinal data analysis using generalized linear models.
    Biometrika, 73, 13-22.
    """
    chance = expit(design @ beta)
    bread = np.linalg.inv((design.T * (chance * (1 - chance))) @ design)
    scores = summing(cluster, int(cluster.max()) + 1) @ (design * (outcome - chance)[:, None])
    return np.asarray(np.linalg.norm(scores @ bread, axis=0))
