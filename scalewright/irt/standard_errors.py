"""Standard errors of item parameters, from the observed information."""

from dataclasses import replace

import numpy as np

from scalewright.irt.curves import FLOOR, INTERCEPT, SLOPE
from scalewright.irt.estimation import Estimate
from scalewright.irt.information import observed_blocks, observed_information
from scalewright.irt.responses import Floats, Ints, Mask
from scalewright.irt.steps import invert_blocks

# Beyond this, the full matrix and its inverse would take gigabytes.
MAX_EXACT_ITEMS = 1500
DEGREE = 6
# With this many answers per respondent, two terms describe a posterior. With as many items as
# well, the large bank's approximation is within 2%.
NARROW_FROM, LARGE_FROM = 60, 300


def standard_errors(estimate: Estimate) -> Floats:
    """Compute a column each for a, b, c and d. NaN marks a fixed or unidentified parameter."""
    chosen = _free(estimate)
    exact = len(chosen) <= (LARGE_FROM if _is_narrow(estimate) else MAX_EXACT_ITEMS)
    covariance = (_covariance if exact else _covariance_of_large_bank)(estimate, chosen)
    return _errors(estimate.parameters, chosen, covariance)


def standard_errors_of(estimate: Estimate, items: Ints | slice) -> Floats:
    """Some rows of `standard_errors`, found as in a large bank at the cost of those alone."""
    chosen = _free(estimate)
    covariance = _covariance_of_large_bank(estimate, chosen, items)
    return _errors(estimate.parameters[items], chosen[items], covariance)


def errors_without_priors(estimate: Estimate) -> Floats:
    """What the answers alone tell, which is the part that grows with their number."""
    if cost := (point := estimate.point).penalty:
        estimate = replace(estimate, point=replace(point, blocks=point.blocks - cost.block))
    return standard_errors_of(estimate, slice(None))


def _free(estimate: Estimate) -> Mask:
    """A slope on its bound counts as fixed. A floor at 0 could well be higher, and b with it."""
    chosen = estimate.constraints.movable(estimate.parameters, estimate.point.gradient)
    chosen[:, FLOOR] = estimate.constraints.free[:, FLOOR]
    return chosen


def _is_narrow(estimate: Estimate) -> bool:
    return bool(np.median(estimate.responses.answers_per_respondent) >= NARROW_FROM)


def _degree(estimate: Estimate) -> int:
    return 2 if _is_narrow(estimate) else DEGREE


def _errors(parameters: Floats, chosen: Mask, covariance: Floats) -> Floats:
    a, d = parameters[:, SLOPE], parameters[:, INTERCEPT]
    by_b = np.column_stack([d / a**2, -1 / a, np.zeros_like(a)])
    variance = np.where(chosen, covariance.diagonal(axis1=1, axis2=2), np.nan)
    of_b = np.einsum("jk,jkl,jl->j", by_b, covariance, by_b)
    of_b[~chosen[:, :FLOOR].all(axis=1)] = np.nan
    table = np.column_stack([variance[:, SLOPE], of_b, variance[:, FLOOR], variance[:, INTERCEPT]])
    return np.sqrt(np.where(table > 0, table, np.nan))


def _covariance(estimate: Estimate, chosen: Mask) -> Floats:
    information = observed_information(estimate.responses, estimate.point, _degree(estimate))
    basis = estimate.constraints.basis(chosen)
    reduced = basis.T @ (basis.T @ information).T
    try:
        # Not scipy.linalg: it brings a second BLAS, whose threads fight NumPy's for the cores.
        np.linalg.cholesky(reduced)
    except np.linalg.LinAlgError:
        return np.full(estimate.point.blocks.shape, np.nan)
    inverse = basis @ (basis @ np.linalg.inv(reduced)).T
    each = np.arange(len(chosen))
    return np.asarray(inverse.reshape(chosen.shape * 2)[each, :, each, :])


def _covariance_of_large_bank(
    estimate: Estimate, chosen: Mask, items: Ints | slice = slice(None)
) -> Floats:
    """Treat items as independent, but for their shared uncertainty about the ability scale."""
    blocks = observed_blocks(estimate.responses, estimate.point, _degree(estimate), items)
    inverse = invert_blocks(blocks, chosen[items])
    if (tied := estimate.constraints.tied[items]).any():
        own = inverse[tied, SLOPE, SLOPE]
        column = inverse[tied, :, SLOPE] / own[:, None]
        shrinkage = (own - 1 / np.sum(1 / own))[:, None, None]
        inverse[tied] -= column[:, :, None] * column[:, None] * shrinkage
    of_mean = estimate.parameters[items, SLOPE] ** 2 / estimate.responses.n_respondents
    inverse[:, SLOPE, SLOPE] += of_mean / 2
    inverse[:, INTERCEPT, INTERCEPT] += of_mean
    return inverse
