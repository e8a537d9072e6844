"""The benchmark policy, short forms and adaptive tests."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import hypergeom

import scalewright
from scalewright import InputError
from scalewright.irt.accuracy import Leaderboard
from scalewright.report.builds import BuildReport
from tests.support import LABELS, crowd, labelled_crowd, leaderboard, only, with_gaps

EVERYONE = leaderboard(400, 300)
KNOWN, NEW = EVERYONE[:200], EVERYONE[200:]


@pytest.fixture(scope="module")
def build():
    return scalewright.build(KNOWN, policy="benchmark")


@pytest.fixture(scope="module")
def bank(build):
    return build.scale


def test_constant_flat_and_miskeyed_items_are_flagged_in_bulk(build):
    flags = build.removed["reason"].to_dict()
    assert flags == {"q0": "constant", "q1": "mis-keyed", "q2": "mis-keyed", "q3": "flat"}
    assert len(build.rounds) == 2
    assert (only(build).dimensionality_before, only(build).dependence) == (None, None)


def test_fifty_models_are_enough_but_not_five_nor_noise():
    assert scalewright.build(KNOWN[:50], policy="benchmark").verdict == "usable"
    few = scalewright.build(KNOWN[:5], policy="benchmark")
    assert (few.verdict, "35 more" in few.explanation) == ("too little data", True)
    noise = np.random.default_rng(0).permuted(KNOWN[:50], axis=0)
    assert scalewright.build(noise, policy="benchmark").scale is None
    assert "benchmark policy" in scalewright.build(KNOWN[:50]).explanation


@pytest.mark.parametrize("changes", [{"benchmark": True, "min_slope": 1}, {"flat_below": 0.5}])
def test_a_threshold_that_would_do_nothing_is_refused(changes):
    with pytest.raises(InputError, match="to a benchmark"):
        scalewright.Policy(**changes)


def test_copies_of_five_models_are_five_models():
    assert (
        scalewright.build(pd.concat([KNOWN[:5]] * 10), policy="benchmark").verdict
        == "too little data"
    )


def test_fifty_close_models_make_a_scale_and_a_quirk_is_not_passed_off_as_accuracy(nli):
    arc, musr = (
        pd.read_csv(nli.parent / f"models/{name}.csv.gz", index_col=0)
        for name in ("arc_challenge", "musr")
    )
    best = arc.iloc[np.argsort(arc.mean(axis=1), kind="stable")[-50:]]
    for answers, doubted in (best, False), (musr, True):
        notes = scalewright.build(answers, policy="benchmark").scale.all_notes
        assert any("θ is not the same as accuracy" in note for note in notes) == doubted


def test_percentiles_are_ranks_among_the_models_and_say_so(bank):
    scores = bank.score(KNOWN)
    assert_allclose(scores["percentile"], 100 * scores["theta"].rank() / 201, atol=0.5)
    assert set(scores["among"]) == {"models"}
    assert_allclose(scores["accuracy"], KNOWN.mean(axis=1))
    assert "among the 200 models" in bank.notes[0]


def test_a_form_beats_random_items_and_its_interval_covers(bank):
    form, truth = bank.short_form(40), NEW.mean(axis=1)
    found = form.score(NEW[form.items.index])
    error = (found["accuracy"] - truth).abs().mean()
    right, drawn = NEW.sum(axis=1).to_numpy()[:, None], np.arange(41)
    chance = hypergeom.pmf(drawn, 300, right, 40)
    random_error = (chance * np.abs(drawn / 40 - right / 300)).sum(axis=1).mean()
    assert error < 0.85 * random_error
    assert 0.9 <= truth.between(found["accuracy_low"], found["accuracy_high"]).mean() <= 0.99
    assert form.held_out.error == pytest.approx(error, rel=0.2)
    assert form.held_out.random_error == pytest.approx(random_error, rel=0.06)


def test_a_form_scores_its_own_items_alone_in_any_layout(bank):
    form = bank.short_form(30)
    expected = form.score(NEW[form.items.index])["accuracy"]
    for given in (NEW, NEW.to_numpy(), NEW[form.items.index].to_numpy(), NEW.iloc[:, ::-1]):
        assert_allclose(form.score(given)["accuracy"], expected)


def test_skipped_items_widen_the_interval_and_no_answers_get_no_score(bank):
    form = bank.short_form(40)
    answers = NEW[form.items.index].iloc[[0, 0, 0]].astype(float)
    answers.iloc[1, ::2] = answers.iloc[2] = np.nan
    found = form.score(answers)
    width = (found["accuracy_high"] - found["accuracy_low"]).tolist()
    assert width[0] < width[1]
    assert found["missing"].tolist() == [0, 20, 40]
    assert found.iloc[2][["theta", "accuracy", "accuracy_low"]].isna().all()


def test_a_form_of_every_item_gives_the_exact_accuracy(bank):
    assert_allclose(bank.short_form(300).score(NEW)["accuracy"], NEW.mean(axis=1))


def test_each_item_chosen_most_cuts_the_variance_of_the_total(monkeypatch):
    monkeypatch.setattr("scalewright.irt.accuracy.FRONTIER", 0)
    answers = crowd(80, 25)[0]
    covariance, variance = np.cov(answers.T, bias=True), answers.var(axis=0)
    covariance += np.diag(0.125 * (variance + variance.mean()))

    def explained(items):
        with_total = covariance[items].sum(axis=1)
        return with_total @ np.linalg.solve(covariance[np.ix_(items, items)], with_total)

    chosen = []
    for _ in range(6):
        chosen.append(max(set(range(25)) - set(chosen), key=lambda j: explained([*chosen, j])))
    assert Leaderboard(answers.astype(np.float32)).choose(6).tolist() == sorted(chosen)


def test_a_saved_bank_makes_the_same_form_and_a_damaged_one_is_refused(bank, tmp_path):
    bank.save(path := tmp_path / "bank.scale.json")
    loaded = scalewright.load(path)
    assert loaded.short_form(20).score(NEW).equals(bank.short_form(20).score(NEW))
    content = json.loads(path.read_text())
    content["bank"]["answers"] = content["bank"]["answers"][:400]
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match="damaged"):
        scalewright.load(path).short_form(20).score(NEW)


def test_a_bank_with_gaps_labels_and_exclusions_works():
    graded, key = with_gaps(KNOWN, 0.05), pd.Series(LABELS * 100, KNOWN.columns)
    labels = pd.DataFrame(np.where(graded == 1, key, key.shift(1, fill_value=LABELS[2])))
    labels = labels.mask(np.isnan(graded)).set_axis(key.index, axis=1)
    bank = scalewright.build(labels, key=key, exclude="q9", policy="benchmark").scale
    assert set(key.index) - set(bank.bank.items) == {"q9"}
    assert bank.short_form(299).score(key)["accuracy"].item() == 1
    assert bank.adaptive_test(key.get, max_items=10).answers["correct"].all()


def test_the_report_has_the_flags_and_the_errors_beside_random_items(build):
    page = BuildReport(build).page()
    assert "Probably mis-keyed: 2 items" in page
    assert all(
        words in page for words in ("A fixed short form", "An adaptive test", "Random items")
    )
    assert "among models" in page


@pytest.mark.parametrize("size", [0, 301, 2.5, "ten"])
def test_an_impossible_size_is_refused(bank, size):
    with pytest.raises(InputError, match="1 to 300 items"):
        bank.short_form(size)


def test_a_scale_of_people_has_no_short_form():
    with pytest.raises(InputError, match="benchmark policy"):
        scalewright.build(crowd(300, 12)[0]).scale.short_form(5)


def test_an_adaptive_test_stops_at_its_precision_and_that_precision_is_true(bank):
    a, b, _ = bank.items[["a", "b", "c"]].T.values
    rng, errors = np.random.default_rng(0), []
    for theta in rng.normal(size=60).clip(-1.5, 1.5):
        sheet = pd.Series(rng.random(len(a)) < expit(a * (theta - b)), bank.items.index)
        result = bank.adaptive_test(sheet.get, se=0.3)
        assert result.reached
        assert result.answers["se"].iloc[-1] <= 0.3 < result.answers["se"].iloc[:-1].min()
        assert result.score["theta"] == pytest.approx(result.answers["theta"].iloc[-1], abs=1e-3)
        errors.append(result.score["theta"] - theta)
    assert 0.22 < np.std(errors) < 0.37
    assert result.held_out.error < result.held_out.random_error


def test_the_first_item_asked_is_the_most_informative_about_anyone(bank):
    a, b = bank.items[["a"]].to_numpy(), bank.items[["b"]].to_numpy()
    chance = expit(a * (np.linspace(-6, 6, 601) - b))
    information = a**2 * chance * (1 - chance) @ np.exp(-(np.linspace(-6, 6, 601) ** 2) / 2)
    asked = bank.adaptive_test(lambda item: True, max_items=1)
    assert list(asked.answers.index) == [bank.items.index[information.argmax()]]
    assert not asked.reached


def test_adaptive_tests_of_people_scales_take_labels_and_expose_a_constant_system():
    answers, key = labelled_crowd()
    split = scalewright.build(answers, key=key, by="label").scale
    result = split.adaptive_test(lambda item: "Neutral", se=0.5)
    assert set(result.answers["subscale"]) == set(LABELS)
    assert (result.score["percentile"] < 10, result.held_out) == (True, None)
    others = [item for item in key if key[item] != "neutral"][6:]
    one = scalewright.build(answers, key=key, by="label", exclude=others).scale
    assert one.adaptive_test(lambda item: "neutral").score["percentile"] < 10
    assert one.adaptive_test(key.get).score["percentile"] > 80


def test_an_answering_function_may_skip_but_not_talk_nonsense(bank):
    assert np.isnan(bank.adaptive_test(lambda item: None, max_items=1).score["theta"])
    with pytest.raises(InputError, match=r"answering function.*'maybe'"):
        bank.adaptive_test(lambda item: "maybe", max_items=1)
    with pytest.raises(InputError, match="gave a Series"):
        bank.adaptive_test(NEW.get, max_items=1)
    with pytest.raises(InputError, match="`se` must be"):
        bank.adaptive_test(bool, se=-1)


def test_on_real_leaderboards_a_form_of_100_halves_the_error_of_random_items(nli):
    rng, ratios = np.random.default_rng(1), []
    for path in sorted((nli.parent / "models").glob("*.csv.gz")):
        answers, errors = pd.read_csv(path, index_col=0).to_numpy(), []
        for held in np.array_split(rng.permutation(len(answers)), 5):
            known = Leaderboard(np.delete(answers, held, axis=0).astype(np.float32))
            items = known.choose(100)
            errors += list(
                known.predict(items, answers[held][:, items] * 1.0).accuracy
                - answers[held].mean(axis=1)
            )
        draws = [rng.choice(answers, 100, replace=False, axis=1).mean(axis=1) for _ in range(100)]
        ratios.append(np.abs(errors).mean() / np.abs(draws - answers.mean(axis=1)).mean())
    assert (len(ratios), max(ratios) < 1, np.mean(ratios) < 0.5) == (4, True, True)
