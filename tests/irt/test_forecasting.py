import numpy as np
import pandas as pd
import pytest

import scalewright
from scalewright import InputError
from tests.support import DISCARDED, LABELS, crowd, labelled_crowd, with_gaps


@pytest.mark.parametrize("missing", [0, 0.6])
def test_collecting_the_forecast_number_reaches_the_precision(missing):
    reached = []
    for seed in range(6):
        answers = with_gaps(crowd(9000, 24, seed)[0], missing)
        more = scalewright.forecast(answers[:250], 0.07).more
        reached.append(scalewright.fit(answers[: 250 + more]).standard_errors()["b"].median())
    assert np.median(reached) == pytest.approx(0.07, rel=0.07)


def test_subsamples_of_the_papers_crowd_forecast_the_whole_of_it(nli):
    key = scalewright.read_key(nli / "group_5.txt")
    items = [i for i, gold in key.gold.items() if gold == "contradiction" and i not in DISCARDED]
    answers = pd.read_csv(nli / "irt_file_5_coded.csv", index_col=0)[items]
    reached = scalewright.fit(answers).standard_errors()["b"].median()
    needs = [
        scalewright.forecast(answers.sample(100, random_state=s), reached).need for s in range(40)
    ]
    assert np.median([need.more for need in needs]) == pytest.approx(883, rel=0.2)
    assert np.mean([need.fewest <= 883 <= need.most for need in needs]) >= 0.85


def test_a_rough_precision_still_waits_for_the_answers_that_a_build_needs():
    found = scalewright.forecast(crowd(120, 20)[0], 0.5)
    assert (found.need.more, found.more) == (0, 80)
    assert "is reached" in found.explanation


@pytest.mark.parametrize("answers", [crowd(10, 20)[0], np.ones((100, 20))])
def test_with_too_little_to_go_on_there_is_no_number(answers):
    found = scalewright.forecast(answers)
    assert (found.more, found.more_for_a_scale) == (None, 200 - len(answers))
    assert "too early" in found.explanation


def test_the_neediest_label_decides():
    answers, key = labelled_crowd(150)
    found = scalewright.forecast(answers, 0.1, key=key, by="label", exclude="q0")
    assert [(name, part.items) for name, part in found.sets.items()] == list(
        zip(LABELS, [11, 12, 12], strict=True)
    )
    assert found.more == max(part.needs[0].more for part in found.sets.values())


def test_a_set_that_is_too_short_for_a_scale_is_passed_over():
    answers, key = crowd(300, 14)[0], dict(enumerate(["a"] * 12 + ["b"] * 2))
    assert list(scalewright.forecast(answers, key=key, by="label").sets) == ["a"]
    with pytest.raises(InputError, match="needs 10 items"):
        scalewright.forecast(answers[:, :6])


@pytest.mark.parametrize("precision", [0, -1, 2, np.nan, None])
def test_an_impossible_precision_is_refused(precision):
    with pytest.raises(InputError, match="precision must be"):
        scalewright.forecast(crowd(50, 10)[0], precision)
