"""Small, sparse and disconnected data."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit

import scalewright
from scalewright import ConvergenceWarning, DesignWarning
from scalewright.irt import responses, retention
from scalewright.irt.item_fit import item_fit
from scalewright.irt.simulation import Flaw, simulate
from tests.support import brute_force, crowd, only, with_gaps


def long_table(n, n_items, each, seed=0):
    rng = np.random.default_rng(seed)
    a, b, theta = rng.uniform(1.1, 2.2, n_items), rng.normal(size=n_items), rng.normal(size=n)
    rows = np.repeat(np.arange(n), each)
    items = np.concatenate([rng.choice(n_items, each, replace=False) for _ in range(n)])
    correct = rng.random(len(rows)) < expit(a[items] * (theta[rows] - b[items]))
    return pd.DataFrame({"respondent": rows, "item": items, "correct": correct}), b, theta


def stated_penalty(a, b, c):
    """The priors as the manual gives them, with the typical values found by search."""

    def cost(typical):
        inverse, difficulty, floor = typical
        slopes = np.sum((np.r_[a * inverse - 1, inverse] / 0.4) ** 2) + np.mean(a**2) / 2**2
        floors = np.sum(((np.r_[c, 0.15] - floor) / 0.08) ** 2) * c.any()
        return (slopes + floors + np.sum((np.r_[a * (b - difficulty), difficulty] / 3) ** 2)) / 2

    return minimize(cost, [1, 0, 0]).fun


@pytest.mark.parametrize("model", ["2PL", "3PL"])
def test_a_small_crowds_fit_is_the_mode_under_the_stated_priors(model):
    answers = crowd(60, 8, floor=0.15)[0]
    fit = scalewright.fit(answers, model)
    assert (fit.priors, fit.converged) == (True, True)
    assert "the median item has 60 answers" in fit.message
    best, rng = fit.items.to_numpy().T, np.random.default_rng(0)
    assert fit.estimate.point.penalty.value == pytest.approx(stated_penalty(*best))
    assert fit.log_likelihood == pytest.approx(brute_force(answers, *best)[0], abs=0.001)
    for move in rng.normal(0, 0.02, (4, 3, 8)) * [[1], [1], [model == "3PL"]]:
        near = np.maximum(best + move, [[-9], [-9], [0]])
        assert brute_force(answers, *near)[0] - stated_penalty(*near) < fit.estimate.point.objective


def test_priors_leave_real_guessing_in_place():
    floors = [scalewright.fit(crowd(190, 60, 0, c)[0], "3PL").items["c"].mean() for c in (0, 0.25)]
    assert_allclose(floors, [0, 0.25], atol=0.06)


def test_a_few_answers_from_each_of_many_people_get_priors():
    fit = scalewright.fit(long_table(6000, 100, 4)[0])
    assert (fit.priors, fit.items["a"].max() < 3.5) == (True, True)


def test_dense_crowds_of_several_hundred_stay_plain_unless_told_otherwise():
    answers = crowd(300, 20)[0]
    assert not scalewright.fit(answers).priors
    assert not any("priors" in note for note in scalewright.build(answers).scale.all_notes)
    assert scalewright.fit(answers, priors=True).priors
    assert not scalewright.fit(answers[:100], priors=False).priors


def test_an_item_that_only_the_best_get_right_brings_priors_in_and_the_report_says_so():
    answers = pd.DataFrame(crowd(300, 40)[0])
    answers["hard"] = 1.0 * (scalewright.fit(answers).score(answers)["theta"].rank() > 297)
    with pytest.warns(ConvergenceWarning):
        scalewright.fit(answers, priors=False)
    build = scalewright.build(answers)
    assert "hard" in build.scale.items.index
    assert "Weak priors" in build.scale.all_notes[0]
    answers["hard"] = 1 - answers["hard"]  # now it is pruned, and the need for priors goes with it
    build = scalewright.build(answers)
    assert list(build.removed.index) == ["hard"]
    assert not any("priors" in note for note in build.scale.all_notes)


def test_priors_on_many_items_leave_theta_standard():
    answers = crowd(50, 2000)[0]
    answers[:, ::2] *= crowd(50, 2000)[0][:, 1::2]  # hard on the whole, as fixed priors are not
    theta = scalewright.fit(answers).score(answers)["theta"]
    assert_allclose([theta.mean(), theta.std(ddof=0)], [0, 1], atol=0.03)


def test_a_handful_of_answers_per_item_still_places_people():
    table, _, theta = long_table(400, 1500, 30)
    fit = scalewright.fit(table)
    assert (fit.priors, fit.converged) == (True, True)
    assert fit.items["a"].between(-1, 4).all()
    assert np.corrcoef(fit.score(table)["theta"], theta)[0, 1] > 0.9


def test_memory_follows_the_answers_and_not_the_cells():
    table, *_ = long_table(10_000, 5000, 10)
    tracemalloc.start()
    fit = scalewright.fit(table)
    fit.standard_errors(), fit.score(table), scalewright.build(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 10_000 * 5000  # half of one dense matrix


def test_sparse_and_dense_storage_give_the_same_figures(monkeypatch):
    answers, found = with_gaps(crowd(3000, 30, floor=0.1)[0], 0.6), []
    for below in (0, 1):
        monkeypatch.setattr(responses, "SPARSE_BELOW", below)
        fit = scalewright.fit(answers, ["3PL"] + ["2PL"] * 29, priors=True)
        assert fit.estimate.responses.is_sparse == below
        found.append(np.c_[fit.standard_errors(), item_fit(fit.estimate, 200).statistic])
    assert_allclose(*found, rtol=1e-4)


def test_item_fit_with_scattered_answers_keeps_its_level_and_finds_a_bent_curve():
    p = np.concatenate(
        [
            item_fit(scalewright.fit(with_gaps(crowd(1500, 30, s)[0], 0.4, s)).estimate, 200).p
            for s in range(10)
        ]
    )
    assert 0.02 < np.mean(p < 0.05) < 0.09
    rng = np.random.default_rng(0)
    answers = simulate(rng.normal(size=2000), [None] * 29 + [Flaw.NON_MONOTONE], rng)
    assert item_fit(scalewright.fit(with_gaps(answers, 0.4)).estimate, 200).p[-1] < 1e-9


@pytest.mark.parametrize("groups", [2, 8])
def test_a_disconnected_design_is_detected_and_one_bridge_joins_it(groups):
    answers = crowd(250 * groups, 10 * groups)[0]
    answers[np.kron(np.eye(groups), np.ones((250, 10))) == 0] = np.nan
    with pytest.warns(DesignWarning, match=f"disconnected: the items form {groups} groups"):
        assert not scalewright.fit(answers).connected
    answers[::250, 0] = 1
    assert scalewright.fit(answers).connected


def test_a_very_large_set_is_pruned_in_bulk_and_says_what_was_not_tested(monkeypatch):
    monkeypatch.setattr(retention, "MAX_ITEMS", 20)
    answers = crowd(600, 40)[0]
    answers[:, :3] = 1 - answers[:, :3]
    build = scalewright.build(answers)
    assert build.removed[["reason", "round"]].values.tolist() == [["mis-keyed", 1]] * 3
    assert "item fit and local dependence are untested" in only(build).notes[0]


@pytest.mark.parametrize(("name", "each"), [("rte", 10), ("web_relevance", 6)])
def test_real_sparse_crowds_are_too_little_data_and_are_told_what_would_do(nli, name, each):
    folder = nli.parent / "crowd-sparse"
    key = scalewright.read_key(folder / f"{name}_gold.csv.gz")
    answers = scalewright.read_responses(folder / f"{name}_labels.csv.gz", key)
    build = scalewright.build(answers, key=key)
    assert any("no gold label" in note for note in only(build).notes) == (name != "rte")
    assert (build.verdict, build.scale) == ("too little data", None)
    assert f"median item has {each} answers" in build.explanation
    assert f"have {200 - each} more respondents answer all" in build.explanation
    assert scalewright.fit(answers.graded(key)).converged
