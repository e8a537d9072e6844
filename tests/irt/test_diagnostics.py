"""Each fast formula against the slow, plain one."""

from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space
from scipy.stats import multivariate_normal, norm

import scalewright
from scalewright.irt.curves import Curves
from scalewright.irt.dependence import local_dependence
from scalewright.irt.information import observed_information
from scalewright.irt.inputs import as_responses
from scalewright.irt.item_fit import item_fit, score_probabilities
from scalewright.irt.likelihood import evaluate
from scalewright.irt.overall_fit import overall_fit
from scalewright.irt.significance import holm
from scalewright.irt.tetrachorics import tetrachoric
from tests.support import crowd


def random_parameters(n_items, seed, floor=0.3):
    return np.random.default_rng(seed).uniform([-1, -2, floor / 10], [2.5, 2, floor], (n_items, 3))


def differences(function, at, step=1e-5):
    moves = step * np.eye(at.size).reshape(-1, *at.shape)
    return np.array([(function(at + move) - function(at - move)) / (2 * step) for move in moves])


def every_pattern(curves):
    patterns = np.array(list(product([0, 1], repeat=len(curves.right))))
    given_theta = np.where(patterns[:, :, None], curves.right, curves.wrong).prod(axis=1)
    return patterns, given_theta @ curves.grid.weights


@pytest.mark.parametrize("seed", range(3))
def test_derivatives_match_finite_differences(seed):
    answers = crowd(200, 6, seed)[0]
    answers[:: seed + 2, seed] = np.nan
    responses, parameters = as_responses(answers), random_parameters(6, seed)
    grid = Curves.resolved(parameters).grid

    def at(parameters):
        return evaluate(responses, Curves(parameters, grid), with_floor=True)

    gradient = differences(lambda p: at(p).log_likelihood, parameters)
    hessian = differences(lambda p: at(p).gradient.ravel(), parameters)
    assert_allclose(at(parameters).gradient.ravel(), gradient, rtol=1e-5, atol=1e-5)
    information = observed_information(responses, at(parameters), degree=14)
    assert_allclose(information, -hessian, rtol=1e-3, atol=0.02)


@pytest.mark.parametrize("n_items", [6, 7])
def test_score_probabilities_match_enumeration(n_items):
    parameters = random_parameters(n_items, seed=n_items)
    parameters[0] = 1, 0, 0  # exactly one half at θ = 0, where an even length would divide by 0
    curves = Curves.resolved(parameters)
    patterns, chance = every_pattern(curves)
    by_total = np.eye(n_items + 1)[patterns.sum(axis=1)] * chance[:, None]
    of_total, joint = score_probabilities(curves)
    assert_allclose(of_total, by_total.sum(axis=0), atol=1e-12)
    assert_allclose(joint, patterns.T @ by_total, atol=1e-12)


@pytest.mark.parametrize("model", ["2PL", "1PL", ["3PL"] + ["2PL"] * 6])
def test_m2_matches_its_definition(model):
    answers = crowd(1500, 7, floor=0.2)[0]
    fit = scalewright.fit(answers, model).estimate
    grid = Curves.resolved(fit.parameters).grid

    def moments_of(x):
        return np.column_stack([x, *(x[:, j] * x[:, k] for j, k in combinations(range(7), 2))])

    def expected(parameters):
        patterns, chance = every_pattern(Curves(parameters, grid))
        return chance @ moments_of(patterns)

    patterns, chance = every_pattern(Curves(fit.parameters, grid))
    covariance = np.cov(moments_of(patterns).T, aweights=chance, bias=True)
    beyond = null_space(fit.constraints.basis().T @ differences(expected, fit.parameters))
    residual = beyond.T @ (moments_of(answers).mean(axis=0) - expected(fit.parameters))
    m2 = 1500 * residual @ np.linalg.solve(beyond.T @ covariance @ beyond, residual)
    result = overall_fit(fit, 200)
    assert (result.m2, result.df) == (pytest.approx(m2, rel=1e-4), beyond.shape[1])


@pytest.mark.parametrize("seed", range(3))
def test_tetrachorics_invert_the_bivariate_normal(seed):
    rng = np.random.default_rng(seed)
    for h, k, rho in [
        (0, 0, 0.5),
        (0, 1, -0.4),
        *rng.uniform([-1.5, -1.5, -0.6], [1.5, 1.5, 0.9], (6, 3)),
    ]:
        both = multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf([h, k])
        first, second = norm.cdf(h) - both, norm.cdf(k) - both
        table = 1e9 * np.array([[1 - first - second - both, second], [first, both]])
        assert tetrachoric(table[:, :, None])[0] == pytest.approx(rho, abs=1e-3)


def test_holm_on_a_worked_example():
    adjusted = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    assert_allclose(adjusted, [0.03, 0.06, np.nan, 0.06, 0.02])


def test_blocks_are_tested_and_pairs_that_nobody_saw_together_are_not():
    answers = crowd(1600, 18)[0]
    answers[:800, :6] = answers[800:, 12:] = np.nan
    fit = scalewright.fit(answers).estimate
    pairs, items = local_dependence(fit, 100), item_fit(fit, 200)
    apart = (pairs.pairs[:, 0] < 6) & (pairs.pairs[:, 1] >= 12)
    assert (np.isnan(pairs.p) == apart).all()
    assert items.n.tolist() == [800] * 6 + [1600] * 6 + [800] * 6
    assert 0.7 < items.statistic.sum() / items.df.sum() < 1.4
    assert overall_fit(fit, 200).df == 2 * (78 - 24)
    assert overall_fit(fit, 801) is None
    assert np.isnan(item_fit(fit, 1601).p).all()


def test_pair_counts_do_not_overflow_with_270_000_respondents():
    answers = crowd(270_000, 5)[0].astype(np.int8)
    fit = scalewright.fit(answers).estimate
    both = np.count_nonzero(answers[:, 0] & answers[:, 1])
    assert fit.responses.pair_tables[1, 1, 0, 1] == both > 2**15
    assert local_dependence(fit, 100).effect.max() < 0.01
