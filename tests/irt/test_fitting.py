import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import scalewright
from scalewright import ConvergenceWarning, InputError
from scalewright.irt import standard_errors
from tests.support import brute_force, crowd, with_gaps

MIXTURE = ["1PL", "1PL", "2PL", "3PL"] * 3


def test_lsat_gives_the_published_estimates():
    # Section 6 of the LSAT (Bock and Lieberman 1970), with the estimates in Rizopoulos (2006).
    counts = [3, 6, 2, 11, 1, 1, 3, 4, 1, 8, 0, 16, 0, 3, 2, 15]
    counts += [10, 29, 14, 81, 3, 28, 15, 80, 16, 56, 21, 173, 11, 61, 28, 298]
    answers = np.repeat([[int(bit) for bit in f"{n:05b}"] for n in range(32)], counts, axis=0)
    two, one = scalewright.fit(answers), scalewright.fit(answers, "1PL")
    assert two.log_likelihood == pytest.approx(-2466.653, abs=0.002)
    assert_allclose(two.items["a"], [0.825, 0.723, 0.890, 0.689, 0.657], atol=0.003)
    assert_allclose(two.items["b"], [-3.360, -1.370, -0.280, -1.866, -3.124], atol=0.006)
    assert one.log_likelihood == pytest.approx(-2466.938, abs=0.002)
    assert_allclose(one.items["a"], 0.755, atol=0.002)


@pytest.mark.parametrize("model", ["1PL", "2PL", "3PL", MIXTURE])
@pytest.mark.parametrize("missing", [0, 0.25])
def test_the_fit_is_a_maximum_of_an_independent_likelihood(model, missing):
    answers = with_gaps(crowd(1500, 12, floor=0.15)[0], missing)
    fit = scalewright.fit(answers, model)
    a, b, c = fit.items.to_numpy().T
    best = brute_force(answers, a, b, c)[0]
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(best, abs=0.005)
    models, rng = np.broadcast_to(model, 12), np.random.default_rng(0)
    for _ in range(2):
        da, db, dc = rng.normal(0, 0.002, (3, 12))
        da[models == "1PL"], dc[models != "3PL"] = da[0], 0
        for sign in (1, -1):
            nearby = a + sign * da, b + sign * db, (c + sign * dc).clip(0)
            assert brute_force(answers, *nearby)[0] < best


@pytest.mark.parametrize("seed", range(3))
def test_true_parameters_are_recovered_within_their_standard_errors(seed):
    answers, a, b = crowd(3000, 60, seed)
    fit = scalewright.fit(with_gaps(answers, 0.3))
    z = (fit.items[["a", "b"]] - np.column_stack([a, b])) / fit.standard_errors()[["a", "b"]]
    assert 0.75 < np.sqrt((z**2).to_numpy().mean()) < 1.3


def test_1pl_items_share_a_slope_and_only_3pl_items_guess():
    fit = scalewright.fit(crowd(3000, 12, floor=0.2)[0], MIXTURE)
    models = np.array(MIXTURE)
    assert np.ptp(fit.items["a"][models == "1PL"]) < 1e-9
    assert (fit.items["c"][models != "3PL"] == 0).all()
    assert fit.items["c"][models == "3PL"].max() > 0.1
    assert fit.n_parameters == 12 + 7 + 3


@pytest.mark.parametrize("model", ["1PL", "2PL", "3PL"])
def test_fixed_guessing_stays_fixed(model):
    fit = scalewright.fit(crowd(2000, 12, floor=0.25)[0], model, guessing=0.25)
    assert (fit.items["c"] == 0.25).all()
    assert fit.standard_errors()["c"].isna().all()


def test_models_and_guessing_can_name_items():
    answers = pd.DataFrame(crowd(2000, 8, floor=0.25)[0], columns=list("abcdefgh"))
    floors = scalewright.fit(answers, {"a": "3PL"}, guessing={"b": 0.2}).items["c"]
    assert floors["b"] == 0.2
    assert (floors["c":] == 0).all()


def test_wide_long_and_nullable_tables_give_one_result():
    wide = pd.DataFrame(with_gaps(crowd(400, 8)[0], 0.2)).add_prefix("q")
    long = (
        wide.rename_axis("respondent")
        .reset_index()
        .melt("respondent", var_name="item", value_name="correct")
    )
    expected = scalewright.fit(wide).items
    for table in (long, long.dropna().sample(frac=1, random_state=0), wide.astype("boolean")):
        assert_allclose(scalewright.fit(table).items.loc[expected.index], expected, atol=1e-8)


def test_sparse_answers_stay_sparse_and_fit_correctly():
    answers = with_gaps(crowd(4000, 100)[0], 0.9)
    fit = scalewright.fit(answers)
    assert not isinstance(fit.estimate.responses.right, np.ndarray)
    expected = brute_force(answers, *fit.items.to_numpy().T)[0]
    assert fit.log_likelihood == pytest.approx(expected, abs=0.01)
    assert fit.standard_errors()["a"].between(0.05, 1).all()


def test_constant_items_are_set_aside_by_name():
    answers = pd.DataFrame(crowd(300, 6)[0]).assign(easy=1, hard=0, unseen=np.nan)
    fit = scalewright.fit(answers)
    assert list(fit.set_aside) == ["easy", "hard", "unseen"]
    assert_allclose(fit.items, scalewright.fit(answers.iloc[:, :6]).items)


def test_respondents_with_no_answers_change_nothing():
    answers = crowd(300, 8)[0]
    padded = np.vstack([answers, np.full((900, 8), np.nan)])
    assert_allclose(scalewright.fit(padded).items, scalewright.fit(answers).items)


@pytest.mark.parametrize("seed", range(5))
def test_order_does_not_matter_and_a_miskeyed_slope_is_negative(seed):
    answers, rng = pd.DataFrame(crowd(500, 10, seed)[0]), np.random.default_rng(seed)
    answers[0] = 1 - answers[0]
    items = scalewright.fit(answers).items
    assert items.equals(scalewright.fit(answers).items)
    shuffled = scalewright.fit(answers.iloc[rng.permutation(500), rng.permutation(10)]).items
    assert_allclose(shuffled.sort_index(), items, atol=1e-6)
    assert items["a"][0] < -0.7 < 0.7 < items["a"][1:].min()


def test_a_long_test_neither_underflows_nor_outruns_its_grid():
    answers = crowd(400, 1400)[0]
    fit = scalewright.fit(answers)
    likelihood, theta, se = brute_force(answers, *fit.items.to_numpy().T)
    assert fit.log_likelihood == pytest.approx(likelihood, abs=0.01)
    assert_allclose(fit.score(answers)[["theta", "se"]], np.column_stack([theta, se]), atol=1e-4)
    assert se.min() < 0.05
    assert fit.estimate.point.curves.grid.interpolation is not None


@pytest.mark.parametrize(("n", "n_items", "runs"), [(600, 20, 30), (200, 1500, 25)])
def test_intervals_cover_the_truth_95_times_in_100(n, n_items, runs):
    covered = []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        a, b, theta = rng.uniform(0.8, 2, n_items), rng.normal(size=n_items), rng.normal(size=n)
        answers = rng.logistic(size=(n, n_items)) < a * (theta[:, None] - b)
        fit = scalewright.fit(answers)
        scores, truth = fit.score(answers), np.column_stack([a, b])[fit.items.index]
        inside = (fit.items[["a", "b"]] - truth).abs() < 1.96 * fit.standard_errors()[["a", "b"]]
        held = (scores["theta_low"] < theta) & (theta < scores["theta_high"])
        covered.append([*inside.mean(), held.mean()])
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.03)


def test_a_large_banks_standard_errors_are_close_to_the_exact_ones(monkeypatch):
    fit = scalewright.fit(crowd(500, 200)[0], ["1PL", "2PL"] * 100)
    exact = fit.standard_errors()
    monkeypatch.setattr(standard_errors, "MAX_EXACT_ITEMS", 0)
    assert_allclose(fit.standard_errors(), exact, rtol=0.06)


def test_stopping_at_the_iteration_limit_is_said_plainly():
    answers, likelihoods = crowd(500, 10, floor=0.2)[0], []
    for limit in range(4):
        with pytest.warns(ConvergenceWarning, match=f"stopped after {limit} iteration"):
            fit = scalewright.fit(answers, "3PL", max_iterations=limit)
        assert not fit.converged
        likelihoods.append(fit.log_likelihood)
    assert likelihoods == sorted(likelihoods)


def test_a_runaway_slope_is_named():
    answers = pd.DataFrame(crowd(500, 6)[0]).assign(twin=lambda t: t[0], triplet=lambda t: t[0])
    with pytest.warns(ConvergenceWarning, match="'twin'.* ran away"):
        assert not scalewright.fit(answers).converged


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"responses": crowd(100, 1)[0]}, "not identified"),
        ({"responses": crowd(100, 2)[0], "model": "1PL"}, "not identified"),
        ({"responses": crowd(100, 3)[0], "model": "3PL"}, "not identified"),
        ({"responses": np.empty((0, 5))}, "not identified"),
        ({"responses": [[1, 0, 2], [0, 1, 1]]}, "Respondent '0', item '2': 2 is not"),
        ({"responses": [[1, 0, 1], [0, 1]]}, "same number of items"),
        ({"responses": "answers.csv"}, "read_responses"),
        ({"responses": pd.DataFrame({"item": ["a"], "x": [1]})}, "long table needs"),
        ({"model": "4PL"}, "Unknown model '4PL'"),
        ({"model": ["2PL"]}, "1 value for 5 items"),
        ({"model": {"nope": "3PL"}}, "not in the data: 'nope'"),
        ({"guessing": 1.5}, "between 0 and"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        scalewright.fit(**{"responses": crowd(100, 5)[0]} | arguments)
