"""Do the items measure one ability, or two?

References
----------
Sclove (1987). Application of model-selection criteria to some problems in multivariate analysis.
Psychometrika, 52, 333-343.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from scalewright.irt.constraints import Constraints
from scalewright.irt.curves import FLOOR, INTERCEPT, SLOPE
from scalewright.irt.estimation import LOGISTIC_SCALE, Estimate, maximise
from scalewright.irt.responses import Floats
from scalewright.irt.tetrachorics import correlations

# Two factors need thousands of nodes, so larger data are sampled down to these. A second factor
# that is strong enough to matter shows in far less.
MOST_PER_ITEM, MOST_PER_RESPONDENT = 2000, 100


@dataclass(frozen=True)
class ModelFit:
    model: str
    factors: int
    log_likelihood: float
    parameters: int
    bic: float
    adjusted_bic: float  # Sclove's, with (n + 2) / 24 for n


@dataclass(frozen=True)
class Dimensionality:
    eigenvalues: list[float]  # the largest, of the tetrachoric correlations
    ratio: float  # first over second
    log_likelihood_one: float  # these four are the 2PL's, which decides
    log_likelihood_two: float
    bic_one: float
    bic_two: float
    multidimensional: bool
    models: list[ModelFit] = field(default_factory=list)
    sample: tuple[int, int] | None = None  # respondents and items, if not all were used


def dimensionality(
    one: Estimate, min_ratio: float, min_respondents: int, guessing: Estimate | None = None
) -> Dimensionality:
    """Call items multidimensional only if two factors win on BIC and the first does not dominate.

    `one` is a 2PL fit. With `guessing`, a 3PL fit of the same answers, that model is compared too.
    A pair with under `min_respondents` in common gets the correlation that two factors imply.
    """
    given, (one, *others) = one.responses, _sampled([one, guessing] if guessing else [one])
    responses = one.responses
    two = _with_two_factors(one, _second_slopes(one))
    fits = [one, two]
    for floored in others:
        fits += [floored, _with_two_factors(floored, two.parameters[:, 1])]
        if fits[-1].log_likelihood < two.log_likelihood:  # which it contains
            fits[-1] = _climb(fits[-1], two.parameters)

    slopes = two.parameters[:, :INTERCEPT]
    loadings = slopes / np.sqrt((slopes**2).sum(axis=1, keepdims=True) + LOGISTIC_SCALE**2)
    observed = correlations(responses, min_respondents)
    values = np.linalg.eigvalsh(np.where(np.isnan(observed), loadings @ loadings.T, observed))
    ratio = float(values[-1] / max(values[-2], 1e-9))
    models = [_judged(fit) for fit in fits]
    return Dimensionality(
        eigenvalues=values[::-1][:10].tolist(),
        ratio=ratio,
        log_likelihood_one=one.log_likelihood,
        log_likelihood_two=two.log_likelihood,
        bic_one=models[0].bic,
        bic_two=models[1].bic,
        multidimensional=models[1].bic < models[0].bic and ratio < min_ratio,
        models=models,
        sample=None if responses is given else (responses.n_respondents, responses.n_items),
    )


def _sampled(fits: list[Estimate]) -> list[Estimate]:
    """The same fits, or those of one seeded sample of their answers."""
    responses, rng = fits[0].responses, np.random.default_rng(0)
    n_answers = responses.answers_per_item.sum()
    people = rng.permutation(responses.n_respondents)
    people = people[: int(MOST_PER_ITEM * responses.n_items / n_answers * len(people) + 0.5)]
    items = rng.permutation(responses.n_items)
    items = items[
        : int(MOST_PER_RESPONDENT * responses.n_respondents / n_answers * len(items) + 0.5)
    ]
    if (len(people), len(items)) == (responses.n_respondents, responses.n_items):
        return fits
    responses = responses.take_respondents(people)
    items = items[~responses.constant[items]]
    responses = responses.take_items(items).without_absentees()
    return [
        _climb(
            replace(fit, responses=responses, constraints=fit.constraints.take(items)),
            fit.parameters[items],
        )
        for fit in fits
    ]


def _second_slopes(one: Estimate) -> Floats:
    """A start: the strongest pattern in how pairs go together beyond what one factor explains."""
    curves, tables = one.point.curves, one.responses.pair_tables
    n, sd = tables.sum(axis=(0, 1)), np.sqrt(curves.variance @ curves.grid.weights)
    centred = curves.right - (mean := curves.right @ curves.grid.weights)[:, None]
    deviations = np.array([-mean, 1 - mean])
    excess = np.einsum("xyjk,xj,yk->jk", tables, deviations, deviations)
    excess -= n * ((centred * curves.grid.weights) @ centred.T)
    np.fill_diagonal(excess, 0)
    values, vectors = np.linalg.eigh(excess / np.outer(sd, sd) / (n.mean() + 1))
    return np.asarray(vectors[:, -1] * np.sqrt(max(values[-1], 0.1)) / np.maximum(sd, 0.2))


def _with_two_factors(one: Estimate, second_slopes: Floats) -> Estimate:
    constraints = Constraints.of(one.constraints.free[:, FLOOR], n_factors=2)
    # A copied pair takes a factor for itself, with endless slopes and so an endless grid.
    # Stopping at a loading of 0.95 gives up little likelihood, and only where two factors win.
    steepest = min(max(5.0, 1.25 * np.abs(one.parameters[:, SLOPE]).max()), constraints.max_slope)
    constraints = replace(constraints, max_slope=steepest, priors=one.constraints.priors)
    start = np.insert(one.parameters, 1, second_slopes, axis=1)
    return _climb(replace(one, constraints=constraints), start)


def _climb(like: Estimate, start: Floats) -> Estimate:
    # Whatever fits only noise converges slowly, and BIC's margins grow with the data. Those of
    # the 3PL are in the tens, and decide nothing.
    rough = bool(like.constraints.free[:, FLOOR].any())
    tolerance = max(3e-8 * like.responses.answers_per_item.sum(), 1e-6 * len(start) ** 2, 1e-3)
    tolerance = min(tolerance * (20 if rough else 1), 0.5)
    start = start.clip(*like.constraints.bounds)
    return maximise(like.responses, like.constraints, start, tolerance=tolerance, rough=rough)


def _judged(fit: Estimate) -> ModelFit:
    n, factors = fit.responses.n_respondents, fit.parameters.shape[1] - 2
    # Rotating two factors changes nothing, so one parameter is not really free.
    size, deviance = fit.constraints.n_parameters - (factors - 1), -2 * fit.log_likelihood
    bic, adjusted = (deviance + size * np.log([n, (n + 2) / 24])).tolist()
    model = "3PL" if fit.constraints.free[:, FLOOR].any() else "2PL"
    return ModelFit(model, factors, fit.log_likelihood, size, bic, adjusted)
