"""Observed information: what the data would tell were abilities known, less what is missing.

References
----------
Louis (1982). Finding the observed information matrix when using the EM algorithm.
Journal of the Royal Statistical Society B, 44, 226-233.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from scalewright.irt.curves import FLOOR
from scalewright.irt.likelihood import BATCH_CELLS, Point, batches
from scalewright.irt.priors import indifference
from scalewright.irt.responses import Floats, Ints, Matrix, Responses, dense


def observed_information(responses: Responses, point: Point, degree: int) -> Floats:
    """Compute minus the Hessian in the flattened parameters."""
    n_items, size = point.parameters.shape
    used = size if point.surplus is not None else size - 1
    missing = np.zeros((n_items * used, n_items * used))
    for part in _score_components(responses, point, degree):
        missing += dense(part @ part.T)
    information = np.zeros((n_items, size, n_items, size))
    information[:, :used, :, :used] = -missing.reshape(n_items, used, n_items, used)
    each = np.arange(n_items)
    information[each, :, each, :] += _complete_information(point)
    flat = information.reshape(n_items * size, -1)
    return flat - indifference(point.parameters, point.penalty) if point.penalty else flat


def observed_blocks(responses: Responses, point: Point, degree: int, items: Ints | slice) -> Floats:
    """Compute only these items' own blocks of the observed information."""
    blocks = _complete_information(point)[items].copy()
    for part in _score_components(responses, point, degree, items):
        used = part.shape[0] // len(blocks)
        for k, m in combinations_with_replacement(range(used), 2):
            blocks[:, k, m] -= (part[k::used] * part[m::used]).sum(axis=1)
            blocks[:, m, k] = blocks[:, k, m]
    return blocks


def _complete_information(point: Point) -> Floats:
    """Fisher information less Σ surplus·∇²η, a term that vanishes where η is linear."""
    if point.surplus is None:
        return point.blocks
    # At a floor of 0 the likelihood is still climbing, and its curvature can have either sign.
    curves, surplus = point.curves, point.surplus * (point.curves.floor > 0)
    inverse = 1 / (curves.floor + curves.odds)
    blocks = point.blocks.copy()
    z_z = (surplus * curves.by_z * (1 - curves.by_z)) @ curves.grid.products
    z_floor = -(surplus * curves.by_z * inverse) @ curves.grid.design
    blocks[:, :FLOOR, :FLOOR] -= z_z.reshape(blocks[:, :FLOOR, :FLOOR].shape)
    blocks[:, :FLOOR, FLOOR] -= z_floor
    blocks[:, FLOOR, :FLOOR] -= z_floor
    blocks[:, FLOOR, FLOOR] -= (surplus * ((1 - curves.floor) ** -2 - inverse**2)).sum(axis=1)
    return blocks


def _score_components(
    responses: Responses, point: Point, degree: int, items: Ints | slice = slice(None)
) -> Iterator[Matrix]:
    """Yield matrices (n_items · n_parameters, n_respondents) whose squares sum to what is missing.

    The missing information is each respondent's posterior covariance of the score (x − P)·∇η.
    Expanded in polynomials pₖ(θ) orthonormal under that posterior, it is Σₖ E[score·pₖ]². The
    score is smooth, so a few terms do the work of a sum over all nodes.
    """
    curves = point.curves
    gradient = curves.gradient[items, : None if point.surplus is not None else FLOOR]
    theta = curves.grid.refine(curves.grid.theta)[:, None]
    scores = gradient * curves.wrong[items, None], gradient * -curves.right[items, None]
    for batch in batches(responses, curves, BATCH_CELLS // 4):
        posterior = batch.posterior()
        seen = None if batch.seen is None else batch.seen[:, items]
        batch = batch._replace(right=batch.right[:, items], seen=seen)
        # Stieltjes' recurrence, on polynomials times the root of the posterior.
        root = np.sqrt(posterior)
        previous, current, norm = 0.0 * root, root, 0.0
        for _ in range(degree):
            following = theta * current - norm * previous
            following -= np.einsum("qn,qn->n", following, current) * current
            norm = np.sqrt(np.einsum("qn,qn->n", following, following))
            previous, current = current, following / np.maximum(norm, 1e-12)
            yield batch.by_answer(curves.grid.gather(root * current), *scores)
