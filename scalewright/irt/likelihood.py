"""The marginal likelihood, its gradient and each respondent's posterior over ability.

References
----------
Bock and Aitkin (1981). Marginal maximum likelihood estimation of item parameters.
Psychometrika, 46, 443-459.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from scalewright.irt.curves import FLOOR, INTERCEPT, Curves, Grid
from scalewright.irt.priors import Penalty, penalty
from scalewright.irt.responses import Floats, Mask, Matrix, Responses

# Respondents go in batches whose posteriors fit in the processor's cache.
BATCH_CELLS = 2**16
MOST_ANSWERS = 2**21


class Batch(NamedTuple):
    right: Matrix
    seen: Matrix | None
    density: Floats  # (n_fine_nodes, n_respondents): proportional to each posterior
    log_scale: float  # what was taken out of the log densities, summed over respondents

    def posterior(self) -> Floats:
        return np.asarray(self.density / self.density.sum(axis=0))

    def by_answer(self, weights: Floats, if_right: Floats, if_wrong: Floats) -> Matrix:
        """For every answer, sum the item's table for that outcome over its respondent's weights.

        Tables have the shape (n_items, k, n_nodes), and the result (n_items · k, n_respondents).
        It is 0 where there is no answer, and sparse if the answers are.
        """
        n_items, k, n_nodes = if_right.shape
        if isinstance(self.right, np.ndarray):
            sums = ((if_right - if_wrong).reshape(-1, n_nodes) @ weights).reshape(n_items, k, -1)
            sums *= np.ascontiguousarray(self.right.T)[:, None]
            base = (if_wrong.reshape(-1, n_nodes) @ weights).reshape(sums.shape)
            sums += base if self.seen is None else base * self.seen.T[:, None]
            return sums.reshape(n_items * k, -1)
        answers = (self.right + self.seen).tocsc()
        weights, ends = np.ascontiguousarray(weights.T), answers.indptr.tolist()
        both = np.empty((answers.nnz, 2 * k))
        for item, table in enumerate(np.concatenate([if_wrong, if_right], axis=1)):
            own = slice(ends[item], ends[item + 1])
            both[own] = weights[answers.indices[own]] @ table.T
        sums = np.where(answers.data[:, None] == 2, both[:, k:], both[:, :k])
        shape = n_items * k, len(weights)
        return sparse.bsr_array((sums[:, :, None], answers.indices, answers.indptr), shape).tocsr()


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
    # Each batch costs something for every item, so it has as many rows, if they fit in memory.
    width = responses.right.size // max(responses.n_respondents, 1) + 1
    cells *= 8 if responses.is_sparse else 1  # slicing those costs more than missing the cache
    size = max(cells // len(constant), min(responses.n_items, MOST_ANSWERS // width), 1)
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
        log_joint, log_scale = grid.refine(log_joint), 0.0
        if may_underflow:
            log_peak = log_joint.max(axis=0)
            log_joint -= log_peak
            # The far tails still would, and exp is many times slower there.
            np.maximum(log_joint, -300, out=log_joint)
            log_scale = log_peak.sum()
        yield Batch(right, seen, np.exp(log_joint, out=log_joint), log_scale)


@dataclass(frozen=True, eq=False)
class Point:
    """The likelihood at one set of parameters, and the derivatives of the `objective`."""

    curves: Curves
    log_likelihood: float
    gradient: Floats  # (n_items, n_parameters)
    # (n_items, n_parameters, n_parameters): each item's Fisher information, were abilities known
    blocks: Floats
    # (n_items, n_nodes): right answers beyond those expected. Only curves with a floor need it.
    surplus: Floats | None
    answers: Floats  # expected at each node, by item unless none is missing
    penalty: Penalty | None = None

    @property
    def parameters(self) -> Floats:
        return self.curves.parameters

    @property
    def objective(self) -> float:
        return self.log_likelihood - (self.penalty.value if self.penalty else 0)

    def with_priors(self, free_floors: Mask) -> Point:
        cost = penalty(self.parameters, free_floors)
        gradient, blocks = self.gradient - cost.gradient, self.blocks + cost.block
        return replace(self, gradient=gradient, blocks=blocks, penalty=cost)


def evaluate(responses: Responses, curves: Curves, *, with_floor: bool) -> Point:
    """Run the E-step. Without `with_floor`, every floor must be 0 and gets no gradient."""
    design = curves.grid.design
    log_likelihood = 0.0
    answers: Matrix = 0.0  # expected number at each node
    rights: Matrix = 0.0  # the same for right answers; without floors, only their moments in θ
    for right, seen, density, log_scale in batches(responses, curves):
        density = curves.grid.gather(density)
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
        return Point(curves, log_likelihood, gradient, blocks, surplus, answers)

    n_items, size = curves.parameters.shape
    gradient, blocks = np.zeros((n_items, size)), np.zeros((n_items, size, size))
    gradient[:, :FLOOR] = rights - expected @ design
    blocks[:, :FLOOR, :FLOOR] = (weight @ curves.grid.products).reshape(n_items, size - 1, -1)
    return Point(curves, log_likelihood, gradient, blocks, None, answers)


def peak_information(responses: Responses, curves: Curves) -> Floats:
    """The most that any respondent's answers can say about each factor."""
    peak = curves.peak_information()
    if responses.seen is None:
        return peak
    per_respondent = responses.seen @ (curves.parameters[:, :INTERCEPT] ** 2 / 4)
    return np.asarray(np.minimum(peak, per_respondent.max(axis=0)))


def grid_for(responses: Responses, curves: Curves, extra: float = 0, share: float = 1) -> Grid:
    """A grid with the range of `curves`, for a `share` of their information, plus `extra`."""
    information = share * peak_information(responses, curves) + extra
    grid = Grid.resolving(information, curves.grid.theta[-1])
    # Interpolation costs a little for each respondent, and saves a little for each item.
    worth_it = responses.n_items > max(responses.n_respondents / 4, 200)
    return grid.thinned(curves.steepest) if worth_it else grid


def abilities(responses: Responses, parameters: Floats) -> tuple[Floats, Floats]:
    """Compute each respondent's posterior mean (EAP) and standard deviation of ability.

    References
    ----------
    Bock and Mislevy (1982). Adaptive EAP estimation of ability in a microcomputer environment.
    Applied Psychological Measurement, 6, 431-444.
    """
    # Finer and wider than for fitting: here one person's error is not averaged away, and
    # a system can be far outside the range of people.
    grid = grid_for(responses, Curves.rough(parameters, limit=10.0), extra=30)
    curves, powers = Curves(parameters, grid), grid.refine(grid.theta) ** np.arange(3)[:, None]
    total, first, second = np.hstack([powers @ b.density for b in batches(responses, curves)])
    mean = first / total
    return mean, np.sqrt(second / total - mean**2)
