"""Observed information: what the data would tell were abilities known, less what is missing.

References
----------
Louis (1982). Finding the observed information matrix when using the EM algorithm.
Journal of the Royal Statistical Society B, 44, 226-233.
"""

from collections.abc import Iterator

import numpy as np

from scalewright.irt.curves import FLOOR
from scalewright.irt.likelihood import BATCH_CELLS, Point, batches
from scalewright.irt.responses import Floats, Responses, dense


def observed_information(responses: Responses, point: Point, degree: int) -> Floats:
    """Compute minus the Hessian in the flattened parameters."""
    n_items, size = point.parameters.shape
    used = size if point.surplus is not None else size - 1
    missing = np.zeros((n_items * used, n_items * used))
    for part in _score_components(responses, point, degree):
        flat = part.reshape(n_items * used, -1)
        missing += flat @ flat.T
    information = np.zeros((n_items, size, n_items, size))
    information[:, :used, :, :used] = -missing.reshape(n_items, used, n_items, used)
    each = np.arange(n_items)
    information[each, :, each, :] += _complete_information(point)
    return information.reshape(n_items * size, -1)


def observed_blocks(responses: Responses, point: Point, degree: int, items: slice) -> Floats:
    """Compute only these items' own blocks of the observed information."""
    blocks = _complete_information(point)[items].copy()
    for part in _score_components(responses, point, degree, items):
        used = part.shape[1]
        blocks[:, :used, :used] -= part @ part.transpose(0, 2, 1)
    return blocks


def _complete_information(point: Point) -> Floats:
    """Fisher information less Σ surplus·∇²η, a term that vanishes where η is linear."""
    if point.surplus is None:
        return point.blocks
    curves, surplus = point.curves, point.surplus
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
    responses: Responses, point: Point, degree: int, items: slice = slice(None)
) -> Iterator[Floats]:
    """Yield arrays (n_items, n_parameters, n_respondents) whose squares sum to what is missing.

    The missing information is each respondent's posterior covariance of the score (x − P)·∇η.
    Expanded in polynomials pₖ(θ) orthonormal under that posterior, it is Σₖ E[score·pₖ]². The
    score is smooth, so a few terms do the work of a sum over all nodes.
    """
    curves = point.curves
    gradient = curves.gradient[items, : None if point.surplus is not None else FLOOR]
    shape = *gradient.shape[:2], -1
    theta = curves.grid.theta[:, None]
    if_right = gradient.reshape(-1, len(theta))
    if_seen = (gradient * curves.right[items, None]).reshape(-1, len(theta))
    for batch in batches(responses, curves, BATCH_CELLS // 4):
        posterior = batch.posterior()
        right = np.ascontiguousarray(dense(batch.right[:, items]).T)[:, None]
        seen = None if batch.seen is None else dense(batch.seen[:, items]).T[:, None]
        # Stieltjes' recurrence, on polynomials times the root of the posterior.
        root = np.sqrt(posterior)
        previous, current, norm = 0.0 * root, root, 0.0
        for _ in range(degree):
            following = theta * current - norm * previous
            following -= np.einsum("qn,qn->n", following, current) * current
            norm = np.sqrt(np.einsum("qn,qn->n", following, following))
            previous, current = current, following / np.maximum(norm, 1e-12)
            weights = root * current
            part, expected = (if_right @ weights).reshape(shape), (if_seen @ weights).reshape(shape)
            part *= right
            part -= expected if seen is None else seen * expected
            yield part
