"""What a build records for its reviewer, and keeping items against the rules."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import chi2

import scalewright
from scalewright import InputError, Policy
from tests.support import crowd, labelled_crowd


def flawed(seed=0):
    """Item 0 is flat, and item 2 mostly copies item 1."""
    answers, rng = crowd(1500, 16, seed)[0], np.random.default_rng(seed)
    answers[:, 0] = rng.random(1500) < 0.6
    answers[:, 2] = np.where(rng.random(1500) < 0.45, answers[:, 1], answers[:, 2])
    return answers


def test_a_kept_item_stays_and_the_scale_says_that_it_fails():
    build = scalewright.build(flawed(), keep=[0])
    assert build.fates["0"].status == "kept"
    assert [margin.rule for margin in build.fates["0"].record.failures] == ["discrimination"]
    assert "Kept by request, though failing a test: 1 item." in build.scale.all_notes[0]


def test_keeping_one_of_a_dependent_pair_removes_the_other():
    assert set(scalewright.build(flawed(), keep=1).removed.index) == {0, 2}
    assert set(scalewright.build(flawed(), keep=2).removed.index) == {0, 1}
    both = scalewright.build(flawed(), keep=[1, 2])
    assert both.fates["1"].record.failures[-1].partner == 2
    found = both.subsets["all items"].dependence
    assert found.effects[found.items.index(2)][found.items.index(1)] > 0.1


def test_keeping_two_copies_gives_no_scale():
    answers = crowd(800, 14)[0]
    answers[:, 1] = answers[:, 0]
    assert scalewright.build(answers, keep=[0, 1]).scale is None


def test_a_kept_miskeyed_item_is_called_what_it_is():
    answers = crowd(800, 14)[0]
    answers[:, 3] = 1 - answers[:, 3]
    notes = scalewright.build(answers, keep=3).scale.all_notes
    assert "A wrong answer raises θ on 1 item" in notes[-1]


@pytest.mark.parametrize(
    ("keep", "message"), [(99, "Cannot keep '99'"), (1, "both keep and exclude")]
)
def test_keeping_what_cannot_be_kept_is_refused(keep, message):
    with pytest.raises(InputError, match=message):
        scalewright.build(flawed(), keep=keep, exclude=1)


@pytest.mark.parametrize("seed", range(4))
def test_an_item_fails_exactly_when_it_is_past_its_threshold(seed):
    build = scalewright.build(flawed(seed), keep=[1, 2] if seed % 2 else [])
    for fate in build.fates.values():
        for margin in fate.record.margins:
            past = (
                margin.value < margin.threshold
                if margin.at_least
                else margin.value > margin.threshold
            )
            assert margin.fails == past == (margin.nearness == 1)
        if fate.removal:
            last = fate.record.margins[-1]
            assert (last.rule, last.value) == (fate.removal.reason, fate.removal.statistic)


def test_a_sound_items_thresholds_are_bonferronis():
    policy = Policy(min_dependence=0)
    margins = scalewright.build(crowd(1000, 12)[0], policy=policy).fates["0"].record.margins
    assert margins[-1].threshold == pytest.approx(chi2.isf(0.05 / 66, 1))


def test_a_removed_item_has_nearly_the_exact_standard_errors_of_its_round():
    record, exact = (
        scalewright.build(flawed()).fates["0"].record,
        scalewright.fit(flawed()).standard_errors(),
    )
    assert_allclose([record.a_se, record.b_se], exact.loc[0, ["a", "b"]], rtol=0.05)


def test_options_show_which_wrong_answer_abler_people_choose():
    answers, key = labelled_crowd(1500)
    answers.iloc[::7, 1] = np.nan
    build = scalewright.build(answers, key=key | {"q1": "neutral"})  # it is an entailment
    assert build.votes["q1"] == answers["q1"].value_counts().to_dict()
    item = build.fates["q1"].record
    _, right, sizes = np.transpose(item.observed)
    assert_allclose(sum(map(np.array, item.options.values())), 1, atol=1e-3)
    assert_allclose(item.options["neutral"], right, atol=1e-4)
    assert sizes @ item.options["entailment"] == pytest.approx(
        build.votes["q1"]["entailment"], rel=0.01
    )


def test_the_measured_range_is_where_the_standard_error_is_at_most_a_half():
    scale = scalewright.build(crowd(1000, 20)[0]).scale
    (subscale,), theta = scale.subscales, np.linspace(-6, 6, 1201)
    a, b = scale.items[["a", "b"]].to_numpy().T
    p = expit(a * (theta[:, None] - b))
    good = theta[(1 + (p * (1 - p)) @ a**2) ** -0.5 <= 0.5]
    assert_allclose(subscale.measured_range, good[[0, -1]], atol=0.1)
    assert sum(subscale.crowd.abilities) == pytest.approx(1, abs=0.002)


def test_a_score_outside_that_range_says_so():
    rng = np.random.default_rng(0)
    easy = pd.DataFrame(rng.logistic(size=(1500, 16)) < 1.5 * (rng.normal(size=(1500, 1)) + 1.8))
    scale = scalewright.build(easy.astype(int)).scale
    scores, high = scale.score(easy.astype(int)), scale.subscales[0].measured_range[1]
    above = scores[(scores["theta"] > high) & ~scores["ceiling"]]
    assert above["beyond"].all()
    assert above["note"].str.startswith("Above the well-measured range").sum() == len(above) > 0
    assert not scores.query("-2 < theta < -1")["beyond"].any()


def test_a_policy_tells_looser_from_stricter():
    changes = Policy(min_slope=0.5, alpha=0.1, min_dependence=0.2, guessing=0.25).changes()
    loosened = {change.name: change.loosened for change in changes}
    assert loosened == {
        "min_slope": True,
        "alpha": False,
        "min_dependence": True,
        "guessing": False,
    }
