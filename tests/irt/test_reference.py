"""The paper's real data, against R mirt and against the paper's own figures."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import scalewright
from scalewright.irt.dependence import local_dependence
from scalewright.irt.dimensionality import dimensionality
from scalewright.irt.guessing import guessing_tests
from scalewright.irt.item_fit import item_fit
from scalewright.irt.overall_fit import overall_fit
from tests.support import DISCARDED, LABELS

SUBSETS = [f"{group}GS {label}" for group in (5, 4) for label in LABELS]


def coded(nli, name):
    return pd.read_csv(nli / f"irt_file_{name[0]}_coded.csv", index_col=0)


@pytest.fixture(params=SUBSETS)
def case(request, nli, reference):
    expected = reference[request.param] | {"name": request.param}
    return coded(nli, request.param)[expected["items"]], expected


def test_2pl_parameters_errors_and_scores_are_mirts(case):
    answers, expected = case[0], case[1]["two_pl"]
    fit = scalewright.fit(answers)
    errors, scores = fit.standard_errors(), fit.score(answers[:20])
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.001)
    assert_allclose(fit.items["a"], expected["slope"], atol=0.002)
    assert_allclose(
        fit.items["b"], -np.divide(expected["intercept"], expected["slope"]), atol=0.005
    )
    assert_allclose(errors["a"], expected["slope_se"], atol=0.001)
    assert_allclose(errors["d"], expected["intercept_se"], atol=0.001)
    assert_allclose(scores["theta"], expected["eap_first_20"], atol=0.001)
    assert_allclose(scores["se"], expected["eap_se_first_20"], atol=0.001)


def test_fit_statistics_are_mirts(case):
    estimate, expected = scalewright.fit(case[0]).estimate, case[1]["two_pl"]
    items, pairs = item_fit(estimate, 200), local_dependence(estimate, 100)
    assert_allclose(items.statistic, expected["s_x2"], atol=0.02)
    assert items.df.tolist() == expected["s_x2_df"]
    assert_allclose(pairs.statistic, expected["pair_x2_lower_triangle_by_column"], atol=0.02)
    whole = overall_fit(estimate, 200)
    for name, value in expected["m2"].items():
        assert getattr(whole, name.lower()) == pytest.approx(value, rel=2e-4), name


def test_guessing_tests_agree_with_mirt(case):
    answers, expected = case[0], case[1]["loop"]["guessing"]
    fit = scalewright.fit(answers, "3PL")
    assert fit.converged
    assert fit.log_likelihood > expected["log_likelihood_3pl"] - 0.01
    screened = guessing_tests(fit.estimate, 0.01, alpha=0.05)
    assert list(answers.columns[screened.significant]) == expected["significant"]
    # mirt's EM stops up to 0.15 short of the maximum, and a ratio doubles such an error.
    exact = guessing_tests(fit.estimate, 0.01, alpha=1)
    assert_allclose(exact.likelihood_ratio, expected["likelihood_ratio"], atol=0.4)
    assert (screened.likelihood_ratio >= exact.likelihood_ratio - 0.005).all()


def test_two_factors_fit_as_well_as_in_mirt(case):
    answers, expected = case
    # The reference has mirt's default of 31 points a factor, whose quadrature error flatters
    # this subset by 0.15. This is mirt(x, 2, quadpts = 61, TOL = 2e-5).
    finer = {"4GS neutral": -11599.39633}
    target = finer.get(expected["name"], expected["log_likelihood_two_factor_2pl"])
    result = dimensionality(scalewright.fit(answers).estimate, 3, 100)
    assert target - 0.01 < result.log_likelihood_two < target + 0.2


def test_the_loop_removes_what_mirts_does(case):
    answers, expected = case
    build = scalewright.build(answers)
    if expected["name"] == "4GS entailment":
        assert (build.verdict, build.scale) == ("multidimensional", None)
        return
    removed = [{"item": item, "reason": why} for item, why in build.removed["reason"].items()]
    assert removed == expected["loop"]["removed"]
    assert list(build.scale.items.index) == expected["loop"]["retained"]


@pytest.mark.parametrize(
    ("name", "ratio"), list(zip(SUBSETS, [5.2, 8.0, 13.0, 6.2, 2.6, 8.9], strict=True))
)
def test_eigenvalue_ratios(nli, name, ratio):
    key = scalewright.read_key(nli / f"group_{name[0]}.txt")
    answers = coded(nli, name)[[item for item, gold in key.gold.items() if gold == name[4:]]]
    result = dimensionality(scalewright.fit(answers).estimate, 3, 100)
    assert result.ratio == pytest.approx(ratio, abs=0.06)


@pytest.mark.parametrize(
    ("name", "b", "a"),
    [
        ("5GS entailment", (-3.253, -1.898), (0.78, 2.61)),
        ("5GS contradiction", (-2.765, 0.704), (0.846, 2.731)),
        ("5GS neutral", (-2.082, -0.555), (1.271, 3.598)),
        ("4GS neutral", (-2.148, 0.386), (1.133, 3.313)),
    ],
)
def test_the_papers_parameter_ranges(nli, name, b, a):
    decisions = pd.read_csv(nli / "author_decisions.csv")
    chosen = decisions["set"] + " " + decisions["gold"] + " " + decisions["author_decision"]
    items = scalewright.fit(coded(nli, name)[decisions["item"][chosen == f"{name} retained"]]).items
    assert_allclose(items[["b", "a"]].agg(["min", "max"]).T, [b, a], atol=0.01)


def test_scoring_on_the_papers_scale(nli):
    key = scalewright.read_key(nli / "group_5.txt")
    scale = scalewright.build(coded(nli, "5"), key=key, by="label", exclude=DISCARDED).scale
    systems = pd.DataFrame([key.gold, dict.fromkeys(key.gold, "contradiction")])
    table, parts = scale.score_in_full(systems)
    flawless, constant = table.iloc[0], table.iloc[1]
    assert (round(flawless["percentile"]), round(flawless["se"], 2)) == (75, 0.77)
    assert "ties with 39% of people" in flawless["note"]
    assert round(parts["contradiction"]["percentile"].iloc[1]) == 95
    assert constant["percentile"] < 0.1
