"""Item response curves, and the grid of abilities on which they are integrated.

Parameters are an array with a row per item: a slope for each factor, the intercept d = −a·b,
and the guessing floor c. With z = a·θ + d, P(correct) = c + (1 − c) / (1 + exp(−z)).
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander
from scipy.special import expit

from scalewright.irt.responses import Floats

type Number = Floats | float

SLOPE, INTERCEPT, FLOOR = 0, -2, -1

# Node spacing, in standard deviations of the narrowest posterior. The trapezoid rule's relative
# error on a normal density is 2·exp(−2π² / spacing²): 2e-6 here.
SPACING_IN_SDS = 1.2
# A second factor is usually weak, and its nodes multiply the work.
WIDEST_SPACING = np.array([0.5, 0.8])
# A curve's logarithm is smooth to within π / a of the real line, so interpolating it from this
# many Chebyshev nodes, per unit of a and of the grid's limit, errs by about 1e-5.
NODES_PER_SLOPE = 2.7


def chance_right(theta: Number, a: Number, b: Number, c: Number) -> Floats:
    """The curve at any abilities, in the parameters that users know."""
    return np.asarray(c + (1 - c) * expit(a * (theta - b)))


def a_b_c(parameters: Floats) -> Floats:
    """Restate one-factor parameters as users know them, with a difficulty for the intercept."""
    table = parameters.copy()
    table[:, INTERCEPT] /= -parameters[:, SLOPE]
    return table


def a_d_c(table: Floats) -> Floats:
    """Undo `a_b_c`."""
    parameters = table.copy()
    parameters[:, INTERCEPT] *= -table[:, SLOPE]
    return parameters


@dataclass(frozen=True, eq=False)
class Grid:
    """Equally spaced abilities, weighted by the standard normal density.

    A long test's posteriors need far more nodes than its curves do. A `thinned` grid has curves
    computed on a few nodes, and carries their sums over to the many by interpolation.
    """

    design: Floats  # (n_nodes, n_factors + 1): the abilities, then a column of ones
    log_weights: Floats
    spacing: tuple[float, ...]
    interpolation: Floats | None = None  # (n_fine_nodes, n_nodes)

    @classmethod
    def resolving(cls, information: Floats, limit: float = 6.0) -> Grid:
        """A grid fine enough for tests with this much information about each factor."""
        return _grid(tuple(np.ceil(limit / needed_spacing(information)).astype(int)), limit)

    @property
    def theta(self) -> Floats:
        return self.design[:, 0]

    @cached_property
    def weights(self) -> Floats:
        return self.gather(np.exp(self.refine(self.log_weights)))

    def thinned(self, steepest: float) -> Grid:
        """For curves up to this slope. If that saves little, the grid stays as it is."""
        limit = self.theta[-1]
        degree = 2 * int(NODES_PER_SLOPE * limit * max(1.2 * steepest, 2) / 2)
        if self.design.shape[1] > 2 or 1.5 * degree > len(self.design):
            return self
        nodes = chebpts2(degree + 1)
        to_series = np.linalg.inv(chebvander(nodes, degree))
        return replace(
            self,
            design=np.column_stack([limit * nodes, np.ones(degree + 1)]),
            log_weights=self.log_weights.max() - (limit * nodes) ** 2 / 2,
            interpolation=chebvander(self.theta / limit, degree) @ to_series,
        )

    def refine(self, smooth: Floats) -> Floats:
        """From values on the nodes to values on the fine nodes, along the first axis."""
        return smooth if self.interpolation is None else self.interpolation @ smooth

    def gather(self, masses: Floats) -> Floats:
        """From masses on the fine nodes to ones on the nodes that give smooth curves equal sums."""
        return masses if self.interpolation is None else self.interpolation.T @ masses

    @cached_property
    def products(self) -> Floats:
        """Outer products of the design's rows, flattened."""
        return (self.design[:, :, None] * self.design[:, None]).reshape(len(self.design), -1)


def needed_spacing(information: Floats) -> Floats:
    widest = WIDEST_SPACING[: len(information)]
    return np.asarray(np.minimum(SPACING_IN_SDS / np.sqrt(1 + information), widest))


@lru_cache(maxsize=64)
def _grid(steps: tuple[int, ...], limit: float) -> Grid:
    axes = [np.linspace(-limit, limit, 2 * n + 1) for n in steps]
    nodes = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(steps))
    nodes = nodes[(nodes**2).sum(axis=1) <= limit**2 + 1e-9]
    log_density = -(nodes**2).sum(axis=1) / 2
    return Grid(
        design=np.column_stack([nodes, np.ones(len(nodes))]),
        log_weights=log_density - np.log(np.exp(log_density).sum()),
        spacing=tuple(limit / n for n in steps),
    )


class Curves:
    """Every item's curve on a grid. Arrays have shape (n_items, n_nodes) unless noted."""

    def __init__(self, parameters: Floats, grid: Grid) -> None:
        self.parameters = parameters
        self.grid = grid
        self.floor = parameters[:, FLOOR:]
        # No fitted item gets past this range, where squared odds would overflow.
        self.odds = np.exp((parameters[:, :FLOOR] @ grid.design.T).clip(-300, 300))
        total = 1 + self.odds
        self.wrong = (1 - self.floor) / total
        self.right = (self.floor + self.odds) / total
        self.variance = self.right * self.wrong
        self.is_logistic = not self.floor.any()

    @classmethod
    def resolved(cls, parameters: Floats) -> Curves:
        """The curves on a grid that suits a respondent who answers every item."""
        return cls(parameters, Grid.resolving(cls.rough(parameters).peak_information()))

    @classmethod
    def rough(cls, parameters: Floats, limit: float = 6.0) -> Curves:
        return cls(parameters, Grid.resolving(np.zeros(parameters.shape[1] - 2), limit))

    def are_resolved(self, information: Floats) -> bool:
        """Whether the grid still suits these curves, and posteriors with this information."""
        grid = self.grid
        return bool((grid.spacing <= 1.1 * needed_spacing(information)).all()) and (
            grid.interpolation is None
            or len(grid.design) >= NODES_PER_SLOPE * grid.theta[-1] * self.steepest
        )

    def unthinned(self) -> Curves:
        """For ratios of probabilities, which grow too fast to be interpolated."""
        return self if self.grid.interpolation is None else Curves.resolved(self.parameters)

    @property
    def steepest(self) -> float:
        return float(np.abs(self.parameters[:, :INTERCEPT]).max())

    @cached_property
    def log_odds(self) -> Floats:
        """η = logit P, which is z itself when there is no guessing."""
        return np.asarray(np.log(self.right / self.wrong))

    @cached_property
    def by_z(self) -> Floats:
        """∂η/∂z."""
        return np.asarray(self.odds / (self.floor + self.odds))

    @cached_property
    def gradient(self) -> Floats:
        """∂η/∂parameters, of shape (n_items, n_parameters, n_nodes)."""
        by_floor = 1 / (self.floor + self.odds) + 1 / (1 - self.floor)
        return np.concatenate([self.by_z[:, None] * self.grid.design.T, by_floor[:, None]], axis=1)

    def _information_about_z(self) -> Floats:
        return np.asarray(self.variance if self.is_logistic else self.variance * self.by_z**2)

    def item_information(self) -> Floats:
        return np.asarray(self.parameters[:, [SLOPE]] ** 2 * self._information_about_z())

    def information(self) -> Floats:
        """Fisher information of the whole test, of shape (n_factors, n_nodes)."""
        return np.asarray((self.parameters[:, :INTERCEPT] ** 2).T @ self._information_about_z())

    def reliability(self) -> float:
        """Marginal reliability: the mean of I / (I + 1) over abilities."""
        information = self.information()[0]
        return float(information / (information + 1) @ self.grid.weights)

    def peak_information(self) -> Floats:
        # A steep item peaks between nodes, so it also counts alone, at its known maximum a²/4.
        steepest = (self.parameters[:, :INTERCEPT] ** 2).max(axis=0) / 4
        return np.asarray(np.maximum(self.information().max(axis=1), steepest))
