import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.stats import ortho_group

import scalewright
from scalewright import InputError
from scalewright.irt.factors import rotated
from tests.support import LABELS, crowd, labelled_crowd, only, with_gaps

BETWEEN = np.array([[1, 0.4, -0.2], [0.4, 1, 0.1], [-0.2, 0.1, 1]])


def planted(n, seed=0):
    """Normal variables with known loadings, cut at a threshold."""
    rng = np.random.default_rng(seed)
    pattern = np.repeat(np.eye(3), 8, axis=0) * rng.uniform(0.55, 0.85, (24, 1))
    common = rng.multivariate_normal(np.zeros(3), BETWEEN, n) @ pattern.T
    own = rng.normal(size=(n, 24)) * np.sqrt(1 - (pattern**2).sum(axis=1))
    return (common + own > rng.uniform(-1, 1, 24)).astype(float), pattern


@pytest.mark.parametrize("missing", [0, 0.3])
def test_planted_loadings_and_correlations_are_recovered(missing):
    answers, pattern = planted(20_000)
    found = scalewright.explore(with_gaps(answers, missing), dict(enumerate(np.repeat(LABELS, 8))))
    assert ([factor.name for factor in found.factors], found.split) == (LABELS, "label")
    assert_allclose(found.loadings, pattern, atol=0.05)
    assert_allclose([factor.correlations for factor in found.factors], BETWEEN, atol=0.04)


@pytest.mark.parametrize("seed", range(3))
def test_a_target_rotation_is_the_minimum_that_a_general_optimiser_finds(seed):
    rng, own = np.random.default_rng(seed), np.repeat(np.eye(3), 5, axis=0) > 0
    turn = ortho_group.rvs(3, random_state=seed)
    loadings = (0.7 * own + rng.normal(0, 0.15, own.shape)) @ turn

    def criterion(flat):
        axes = flat.reshape(3, 3) / np.linalg.norm(flat.reshape(3, 3), axis=0)
        return np.sum((loadings @ np.linalg.inv(axes).T)[~own] ** 2)

    pattern, between = rotated(loadings, lambda x: x * ~own, turn.T)
    assert np.sum(pattern[~own] ** 2) == pytest.approx(minimize(criterion, turn.T.ravel()).fun)
    assert_allclose(pattern @ between @ pattern.T, loadings @ loadings.T, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_one_ability_is_one_factor_whatever_the_labels_and_noise_is_none(seed):
    answers, key = crowd(600, 24, seed)[0], dict(enumerate(LABELS * 8))
    found = scalewright.explore(answers, key)
    assert (len(found.factors), found.split) == (1, None)
    noise = scalewright.explore(np.random.default_rng(seed).permuted(answers, axis=0))
    assert noise.eigenvalues[0] < 1.1 * noise.by_chance[0]
    assert noise.split is None


def test_labels_that_cut_across_the_factors_are_not_proposed():
    answers, _ = planted(1500)
    found = scalewright.explore(answers, dict(enumerate(LABELS * 8)))
    assert (found.split, found.factors[0].congruence) == ("factor", None)
    assert sorted(factor.items for factor in found.factors) == np.arange(24).reshape(3, 8).tolist()


def test_a_build_proposes_a_split_that_works():
    answers, key = labelled_crowd()
    assert scalewright.build(answers, key=key).proposal == "label"
    graded = (answers == pd.Series(key)).astype(int)
    blind = scalewright.build(graded)
    assert (blind.verdict, blind.proposal) == ("multidimensional", "factor")
    split = scalewright.build(graded, by="factor")
    assert split.proposal is None
    assert sorted(sorted({key[i] for i in s.ids}) for s in split.scale.subscales) == [
        [label] for label in LABELS
    ]


def test_four_models_are_compared_by_both_criteria():
    answers = crowd(2000, 15, floor=0.3)[0]
    models = only(scalewright.build(answers)).dimensionality_before.models
    assert [(m.model, m.factors, m.parameters) for m in models] == [
        *[("2PL", 1, 30), ("2PL", 2, 44)],
        *[("3PL", 1, 45), ("3PL", 2, 59)],
    ]
    for m in models:
        assert m.bic == pytest.approx(m.parameters * np.log(2000) - 2 * m.log_likelihood)
        assert m.bic - m.adjusted_bic == pytest.approx(m.parameters * np.log(24 * 2000 / 2002))
    plain, plain_two, floored, floored_two = (m.log_likelihood for m in models)
    assert plain < min(plain_two, floored) < max(plain_two, floored) < floored_two + 0.3
    assert min(models, key=lambda m: m.bic).factors == 1


def test_two_abilities_are_refused_though_no_pair_of_items_can_be_tested():
    answers = with_gaps(np.hstack([crowd(1500, 15, seed)[0] for seed in (0, 1)]), 0.8)
    assert scalewright.build(answers).verdict == "multidimensional"


@pytest.mark.parametrize(
    ("answers", "message"),
    [(crowd(200, 3)[0], "4 to 500 items"), (with_gaps(crowd(200, 20)[0], 0.8), "30 respondents")],
)
def test_what_cannot_be_explored_is_refused(answers, message):
    with pytest.raises(InputError, match=message):
        scalewright.explore(answers)


@pytest.mark.parametrize("group", [4, 5])
def test_the_papers_sets_have_three_factors_that_match_the_labels(nli, group):
    answers = pd.read_csv(nli / f"irt_file_{group}_coded.csv", index_col=0)
    key = scalewright.read_key(nli / f"group_{group}.txt")
    build = scalewright.build(answers, key=key)
    assert (build.verdict, build.proposal) == ("multidimensional", "label")
    assert [factor.name for factor in build.structure.factors] == LABELS
    assert min(factor.congruence for factor in build.structure.factors) > 0.85
    blind = scalewright.explore(answers).factors
    assert sorted(pd.Series(key.gold)[factor.items].mode()[0] for factor in blind) == LABELS
