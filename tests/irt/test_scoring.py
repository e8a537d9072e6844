import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import scalewright
from scalewright import InputError
from scalewright.irt.inputs import as_responses
from scalewright.irt.likelihood import abilities
from scalewright.tasks.key import Key
from tests.support import LABELS, brute_force, crowd, labelled_crowd

ANSWERS = crowd(800, 16)[0]
LABELLED, KEY = labelled_crowd()


@pytest.fixture(scope="module")
def scale():
    return scalewright.build(ANSWERS, exclude=[2]).scale


@pytest.fixture(scope="module")
def by_label():
    return scalewright.build(LABELLED, key=KEY, by="label").scale


def always(label):
    return pd.Series(label, index=list(KEY), name=label)


def test_scores_match_an_independent_posterior(scale):
    answers = ANSWERS[:50].copy()
    answers[::3, 5] = np.nan
    _, theta, se = brute_force(
        answers[:, scale.items.index], *scale.items[["a", "b", "c"]].T.values
    )
    scores = scale.score(answers)
    assert_allclose(scores[["theta", "se"]], np.column_stack([theta, se]), atol=1e-5)
    assert_allclose(scores["percentile"], 100 * norm.cdf(theta), atol=1e-3)
    se = np.sqrt(se**2 + (1 + theta**2 / 2) / len(ANSWERS))
    assert_allclose(scores["percentile_low"], 100 * norm.cdf(theta - 1.96 * se), atol=0.01)
    assert_allclose(scores["percentile_high"], 100 * norm.cdf(theta + 1.96 * se), atol=0.01)
    assert scores["missing"].tolist() == [int(row % 3 == 0) for row in range(50)]


def test_a_steep_easy_item_does_not_distort_the_ceiling():
    a, b, c = np.r_[14, np.full(50, 1.5)], np.r_[-3.5, np.linspace(-2, 2, 50)], np.zeros(51)
    found = abilities(as_responses(np.ones((1, 51))), np.column_stack([a, -a * b, c]))
    assert_allclose(found, brute_force(np.ones((1, 51)), a, b, c)[1:], atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_one_more_right_answer_always_raises_theta(scale, seed):
    order = np.random.default_rng(seed).permutation(len(scale.items))
    staircase = np.tri(len(order) + 1, len(order), -1)[:, order]
    assert (np.diff(scale.score(staircase)["theta"]) > 0).all()


def test_perfect_zero_and_absent_respondents(scale):
    scores = scale.score(np.repeat([[1], [0], [np.nan]], 16, axis=1))
    assert np.isfinite(scores[["theta", "se"]][:2]).all(axis=None)
    assert scores[["ceiling", "floor"]].to_numpy().tolist() == [[1, 0], [0, 1], [0, 0]]
    perfect = ANSWERS[:, scale.items.index].all(axis=1).mean()
    assert f"ties with {perfect:.0%} of people" in scores["note"][0]
    assert scores.loc[2, ["theta", "se", "percentile"]].isna().all()
    assert "No answers" in scores["note"][2]


def test_columns_are_matched_by_name_and_arrays_by_width(scale):
    expected = scale.score(ANSWERS[:5])["theta"]
    backwards = pd.DataFrame(ANSWERS[:5]).iloc[:, ::-1].rename(columns=str).assign(extra=1)
    assert_allclose(scale.score(backwards)["theta"], expected)
    assert "Ignored 1 unknown item: 'extra'" in scale.score(backwards)["note"][0]
    assert_allclose(scale.score(ANSWERS[:5, scale.items.index])["theta"], expected)
    with pytest.raises(InputError, match="An array needs a column for each"):
        scale.score(ANSWERS[:5, :9])
    with pytest.raises(InputError, match="None of the 1 item"):
        scale.score(pd.DataFrame({"other": [1]}))


def test_pivoted_and_indexed_tables_build_and_score(scale):
    long = pd.DataFrame(ANSWERS).rename_axis(index="respondent", columns="item").stack()
    long = long.to_frame("correct")
    assert_allclose(scale.score(long)["theta"], scale.score(ANSWERS)["theta"])
    pivoted = long.unstack()
    theta = scalewright.build(pivoted, exclude=[("correct", 2)]).scale.score(pivoted)["theta"]
    assert_allclose(theta, scale.score(ANSWERS)["theta"], atol=1e-6)


def test_the_headline_is_the_weakest_subscale(by_label):
    table, parts = by_label.score_in_full(LABELLED)
    thetas = pd.DataFrame({name: part["theta"] for name, part in parts.items()})
    assert_allclose(table["theta"], thetas.min(axis=1))
    assert table["subscale"].tolist() == thetas.idxmin(axis=1).tolist()
    assert by_label.items["subscale"][:3].tolist() == LABELS


@pytest.mark.parametrize("label", LABELS)
def test_always_giving_one_label_lands_at_the_bottom(by_label, label):
    result = by_label.score(always(label)).iloc[0]
    assert result["floor"]
    assert result["percentile"] < 3


def test_skipping_a_subscale_gives_no_score(by_label):
    result = by_label.score(always("neutral")[[i for i in KEY if KEY[i] == "neutral"]]).iloc[0]
    assert np.isnan(result["theta"])
    assert "No answers on contradiction" in result["note"]


def test_a_lone_subscale_is_guarded_by_the_other_labels_items():
    few = [item for item in KEY if KEY[item] != "neutral"][:18]
    scale = scalewright.build(LABELLED, key=KEY, by="label", exclude=few).scale
    assert scale.notes == [f"No subscale for {label}: too few items." for label in LABELS[:2]]
    assert len(scale.controls) == 6
    systems = pd.DataFrame(
        [always("neutral"), pd.Series(KEY), always("neutral")[scale.items.index]]
    )
    constant, flawless, evasive = scale.score(systems)["percentile"]
    assert constant == scale.score(np.zeros(36))["percentile"][0] < 5 < 90 < flawless
    assert np.isnan(evasive)
    assert scale.score_in_full(systems)[1]["neutral"]["percentile"].iloc[0] == constant


def test_one_label_gains_nothing_on_a_lopsided_scale():
    key = {item: "yes" if item < 14 else "no" for item in range(16)}
    scale = scalewright.build(ANSWERS, key=key).scale
    result = scale.score(pd.Series("yes", index=range(16))).iloc[0]
    assert result["accuracy"] == 14 / 16
    assert result["theta"] == scale.score(np.zeros(16))["theta"][0]


def test_a_scale_of_one_label_says_that_it_can_be_gamed():
    scale = scalewright.build(ANSWERS, key=dict.fromkeys(range(16), "yes")).scale
    assert "always giving it scores full marks" in scale.notes[0]


def test_a_scale_of_excerpts_tells_no_gold_answer_and_reads_numbers_as_text():
    right = pd.DataFrame(crowd(400, 12)[0]).add_prefix("q")
    key = Key({item: f"secret {item}" for item in right}, [], answers="excerpt")
    scale = scalewright.build(right, key=key).scale
    once, never = (pd.Series("no", right.columns) for _ in range(2))
    once["q0"] = "secret q0"
    scores = scale.score(pd.DataFrame([once, never]))
    assert scores["theta"][0] > scores["theta"][1]
    assert "secret" not in " ".join(scores["note"])
    assert scale.adaptive_test(lambda item: "1").score["theta"] < 0
