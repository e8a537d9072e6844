"""The marginal likelihood, its gradient and each respondent's posterior over ability.

References
----------
Bock and Aitkin (1981). Marginal maximum likelihood estimation of item parameters.
Psychometrika, 46, 443-459.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scalewright.irt.curves import FLOOR, INTERCEPT, Curves
from scalewright.irt.responses import Floats, Matrix, Responses

# Respondents go in batches whose posteriors fit in the processor's cache.
BATCH_CELLS = 2**16


class Batch(NamedTuple):
    right: Matrix
    seen: Matrix | None
    density: Floats  # (n_nodes, n_respondents): proportional to each posterior
    log_scale: float  # what was taken out of the log densities, summed over respondents

    def posterior(self) -> Floats:
        return np.asarray(self.density / self.density.sum(axis=0))


def batches(responses: Responses, curves: Curves, cells: int = BATCH_CELLS) -> Iterator[Batch]:
    """Yield posteriors, from log p(x, θ) = Σ x·η(θ) + Σ log(1 − P(θ)) + log φ(θ)."""
    grid = curves.grid
    log_wrong = np.log(curves.wrong)
    constant = grid.log_weights + (log_wrong.sum(axis=0) if responses.seen is None else 0)
    # Without floors η is linear in θ, so answers matter only through Σ a·x and Σ d·x. The
    # floors' column of zeros is then free to carry the constant.
    by_node = np.concatenate([grid.design, constant[:, None]], axis=1)
    # P·(1 − P) at the middle node is less than the chance of either answer there.
    may_underflow = np.log(curves.variance[:, len(constant) // 2]).sum() < -200
    size = max(cells // len(constant), responses.n_items)
    for start in range(0, responses.n_respondents, size):
        rows = slice(start, start + size)
        right = responses.right[rows]
        seen = None if responses.seen is None else responses.seen[rows]
        if curves.is_logistic:
            sums = right @ curves.parameters
            sums[:, FLOOR] = 1
            log_joint = by_node @ sums.T
        else:
            log_joint = curves.log_odds.T @ right.T
            log_joint += constant[:, None]
        if seen is not None:
            log_joint += log_wrong.T @ seen.T
        log_scale = 0.0
        if may_underflow:
            log_peak = log_joint.max(axis=0)
            log_joint -= log_peak
            # The far tails still would, and exp is many times slower there.
            np.maximum(log_joint, -300, out=log_joint)
            log_scale = log_peak.sum()
        yield Batch(right, seen, np.exp(log_joint, out=log_joint), log_scale)


@dataclass(frozen=True, eq=False)
class Point:
    """The likelihood and its derivatives at one set of parameters."""

    curves: Curves
    log_likelihood: float
    gradient: Floats  # (n_items, n_parameters)
    # (n_items, n_parameters, n_parameters): each item's Fisher information, were abilities known
    blocks: Floats
    # (n_items, n_nodes): right answers beyond those expected. Only curves with a floor need it.
    surplus: Floats | None

    @property
    def parameters(self) -> Floats:
        return self.curves.parameters


def evaluate(responses: Responses, curves: Curves, *, with_floor: bool) -> Point:
    """Run the E-step. Without `with_floor`, every floor must be 0 and gets no gradient."""
    design = curves.grid.design
    log_likelihood = 0.0
    answers: Matrix = 0.0  # expected number at each node
    rights: Matrix = 0.0  # the same for right answers; without floors, only their moments in θ
    for right, seen, density, log_scale in batches(responses, curves):
        moments = design.T @ density
        scale = 1 / moments[-1]
        log_likelihood += float(log_scale - np.log(scale).sum())
        if with_floor or seen is not None:
            density *= scale
            answers += density.sum(axis=1) if seen is None else seen.T @ density.T
        else:
            answers += density @ scale
        rights += right.T @ (density if with_floor else moments * scale).T

    expected, weight = answers * curves.right, answers * curves.variance
    if with_floor:
        surplus = rights - expected
        gradient = (curves.gradient @ surplus[:, :, None])[:, :, 0]
        blocks = (curves.gradient * weight[:, None]) @ curves.gradient.transpose(0, 2, 1)
        return Point(curves, log_likelihood, gradient, blocks, surplus)

    n_items, size = curves.parameters.shape
    gradient, blocks = np.zeros((n_items, size)), np.zeros((n_items, size, size))
    gradient[:, :FLOOR] = rights - expected @ design
    blocks[:, :FLOOR, :FLOOR] = (weight @ curves.grid.products).reshape(n_items, size - 1, -1)
    return Point(curves, log_likelihood, gradient, blocks, None)


def peak_information(responses: Responses, curves: Curves) -> Floats:
    """The most that any respondent's answers can say about each factor."""
    peak = curves.peak_information()
    if responses.seen is None:
        return peak
    per_respondent = responses.seen @ (curves.parameters[:, :INTERCEPT] ** 2 / 4)
    return np.asarray(np.minimum(peak, per_respondent.max(axis=0)))


def abilities(responses: Responses, parameters: Floats) -> tuple[Floats, Floats]:
    """Compute each respondent's posterior mean (EAP) and standard deviation of ability.

    References
    ----------
    Bock and Mislevy (1982). Adaptive EAP estimation of ability in a microcomputer environment.
    Applied Psychological Measurement, 6, 431-444.
    """
    # Finer and wider than for fitting: here one person's error is not averaged away, and
    # a system can be far outside the range of people.
    curves = Curves.resolved(parameters, limit=10.0, extra_information=30)
    powers = curves.grid.theta ** np.arange(3)[:, None]
    total, first, second = np.hstack([powers @ b.density for b in batches(responses, curves)])
    mean = first / total
    return mean, np.sqrt(second / total - mean**2)
