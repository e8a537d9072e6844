import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import scalewright
from scalewright import InputError, Policy
from scalewright.irt.simulation import Flaw, simulate
from tests.support import LABELS, crowd, labelled_crowd, only


def test_flawed_items_are_caught_and_sound_ones_kept():
    flaws, missed, lost = [None] * 26 + list(Flaw), 0, 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        order = [*range(25), 26, 27, 28, 25, 29]  # the copy follows the sound item it copies
        answers = simulate(rng.normal(size=1000), [flaws[at] for at in order], rng)
        removed = set(scalewright.build(answers).removed.index)
        missed += len({25, 26, 27} - removed) + (not removed & {28, 29})
        lost += len(removed - {25, 26, 27, 28, 29}) + (removed >= {28, 29})
    assert missed <= 0.03 * 4 * 12
    assert lost <= 0.25 * 12


def test_a_huge_crowd_with_only_trivial_misfit_keeps_every_item():
    rng = np.random.default_rng(0)
    theta = rng.normal(size=(100_000, 1)) + np.tile(rng.normal(0, 0.15, (100_000, 3)), 4)
    chance = 0.01 + 0.98 * ndtr(rng.uniform(0.7, 1.2, 12) * (theta - np.linspace(-1.5, 1.2, 12)))
    subset = only(scalewright.build(rng.random(chance.shape) < chance))
    assert subset.quality.overall_fit.p < 1e-6
    assert len(subset.kept) == 12


def test_each_removal_and_round_is_recorded():
    answers = pd.DataFrame(crowd(1000, 20)[0]).add_prefix("q")
    answers["q0"] = 1 - answers["q0"]
    answers = answers.assign(
        twin=answers["q5"].where(answers.index % 8 > 0, 1 - answers["q5"]),
        easy=1,
        rare=answers["q1"][:50],
    )
    steps = []
    build = scalewright.build(answers, exclude=["q9"], on_progress=steps.append)
    removed = build.removed
    assert removed["reason"][:4].to_dict() == {
        "q9": "excluded",
        "easy": "constant",
        "rare": "too few answers",
        "q0": "discrimination",
    }
    assert "the gold label may be wrong" in removed["explanation"]["q0"]
    assert removed["statistic"]["q0"] < 0 < removed["threshold"]["q0"] == 0.715
    last = removed.iloc[-1]
    assert last.name in ("q5", "twin")
    assert last["statistic"] > last["threshold"]
    assert last["p"] < 0.001
    assert removed["round"].tolist() == [0, 0, 0, 1, 2]
    assert build.rounds["n_items"].tolist() == [20, 19, 18]
    assert [step.round for step in steps if step.round] == only(build).rounds
    assert set(build.scale.items.index) == set(answers) - set(removed.index)


def test_copies_that_take_the_scale_over_go_before_sound_items():
    answers = pd.DataFrame(crowd(1000, 24)[0])
    answers = answers.assign(**{f"copy{n}": answers[3] for n in range(3)})
    build = scalewright.build(answers, policy=Policy(min_eigenvalue_ratio=0))
    assert build.removed["reason"].iloc[0] == "runaway slope"
    assert set(build.removed.index) < {3, "copy0", "copy1", "copy2"}
    assert len(build.scale.items) == 24


@pytest.mark.parametrize("n_items", [20, 110])
def test_only_items_that_need_a_floor_keep_one(n_items):
    rng = np.random.default_rng(0)
    theta = rng.normal(size=4000)
    answers = simulate(theta, [None] * n_items, rng)
    answers[:, 0] = rng.random(4000) < 0.3 + 0.7 / (1 + np.exp(-2.5 * (theta - 0.8)))
    floors = scalewright.build(answers).scale.items["c"]
    assert floors[0] == pytest.approx(0.3, abs=0.05)
    assert (floors[1:] == 0).all()


def test_a_policy_can_fix_guessing_and_move_thresholds():
    answers = crowd(1500, 20, floor=0.25)[0]
    scale = scalewright.build(answers, policy=Policy(guessing=0.25, min_slope=1.3)).scale
    assert (scale.items["c"] == 0.25).all()
    assert scale.items["a"].min() >= 1.3
    assert len(scale.items) < 20


def test_two_abilities_are_refused_and_splitting_by_label_recovers_them():
    answers, key = labelled_crowd()
    whole = scalewright.build(answers, key=key)
    assert (whole.verdict, whole.scale) == ("multidimensional", None)
    split = scalewright.build(answers, key=key, by="label")
    assert [subscale.name for subscale in split.scale.subscales] == LABELS
    assert all(s.dimensionality_after.ratio > 3 for s in split.scale.subscales)


def test_five_models_are_too_little_data():
    build = scalewright.build(crowd(5, 1000)[0])
    assert (build.verdict, build.scale) == ("too little data", None)
    assert "10 items with 200 answers each" in build.explanation


@pytest.mark.parametrize("n_items", [1, 2, 9])
def test_a_short_test_has_too_few_items(n_items):
    assert scalewright.build(crowd(600, n_items)[0]).verdict == "too few items"


@pytest.mark.parametrize("seed", range(3))
def test_answers_without_ability_never_make_a_scale(seed):
    shuffled = np.random.default_rng(seed).permuted(crowd(600, 14, seed)[0], axis=0)
    assert scalewright.build(shuffled).scale is None


@pytest.mark.parametrize("seed", range(6))
def test_very_easy_noise_is_not_pruned_into_a_scale(seed):
    build = scalewright.build(np.random.default_rng(seed).random((200, 50)) < 0.975)
    assert "no ability in common" in build.explanation


def test_a_few_sound_items_among_many_flat_ones_still_make_a_scale():
    noise = np.random.default_rng(0).random((600, 36)) < 0.6
    scale = scalewright.build(np.hstack([crowd(600, 12, seed=1)[0], noise])).scale
    assert list(scale.items.index) == list(range(12))


def test_a_large_miskeyed_minority_does_not_turn_the_scale_round():
    rng = np.random.default_rng(0)
    difficulty = np.r_[np.linspace(-0.5, 0.5, 11), np.linspace(-2.5, -1.5, 19)]
    answers = rng.logistic(size=(1000, 30)) < 1.5 * (rng.normal(size=(1000, 1)) - difficulty)
    answers[:, :11] ^= True
    scale = scalewright.build(answers).scale
    assert list(scale.items.index) == list(range(11, 30))
    assert "11 items ran against the rest" in scale.all_notes[0]


def test_a_fit_that_did_not_converge_gives_no_scale():
    build = scalewright.build(crowd(600, 15)[0], policy=Policy(max_iterations=1))
    assert (build.verdict, build.scale) == ("not converged", None)
    assert "stopped after 1 iteration" in build.explanation


def test_a_small_crowd_is_provisional():
    assert "Provisional" in scalewright.build(crowd(300, 15)[0]).scale.all_notes[0]
    assert scalewright.build(crowd(500, 15)[0]).scale.all_notes == []


def test_what_could_not_be_tested_is_reported_as_untested():
    answers = crowd(1500, 24)[0]
    answers[np.random.default_rng(0).random(answers.shape) < 0.3] = np.nan
    answers[:750, 0] = answers[750:, 1] = np.nan
    subset = only(scalewright.build(answers))
    quality = subset.quality
    assert (quality.untested_items, quality.untested_pairs) == (0, 1)
    assert quality.overall_fit is None
    assert sum("untested" in note for note in subset.notes) == 2
    assert not subset.crowd.observed
    assert sum(subset.crowd.score_shares) == pytest.approx(1, abs=1e-4)


def test_groups_with_nobody_in_common_are_named():
    answers = crowd(1200, 20)[0]
    answers[:600, :10] = answers[600:, 10:] = np.nan
    assert "2 groups with no respondent in common" in only(scalewright.build(answers)).notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"exclude": ["typo"]}, "Cannot exclude 'typo'"),
        ({"by": "label"}, "needs a key"),
        ({"by": "colour"}, "by 'label' or by 'factor'"),
        ({"key": {0: "yes", 1: "no"}}, "no gold label for 10 items"),
        ({"policy": "strict"}, "must be a scalewright.Policy"),
    ],
)
def test_bad_options_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        scalewright.build(crowd(300, 12)[0], **arguments)


def test_a_policy_checks_its_values():
    with pytest.raises(InputError, match="alpha must be from 0 to 1"):
        Policy(alpha=5)
