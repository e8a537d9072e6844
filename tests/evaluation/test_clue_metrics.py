"""Expected values are worked out by hand from the published scorers' rules."""

import pytest

from scalewright import InputError
from scalewright.evaluation.clue import metrics
from scalewright.formats.clue import Example


def scored(task, golds, answers, text=""):
    examples = [Example("", str(at), {"text": text}, gold) for at, gold in enumerate(golds)]
    return metrics(task, examples, answers)


def test_accuracy_leaves_out_no_majority_and_counts_no_answer_as_wrong():
    golds = ["neutral", None, "neutral", "entailment", "neutral"]
    answers = ["neutral", "neutral", None, "neutral", "neutral"]
    assert scored("ocnli", golds, answers) == {"accuracy": 50}
    with pytest.raises(InputError, match="no gold answers"):
        scored("ocnli", [None], ["neutral"])


def test_chid_counts_blanks_and_not_lines():
    assert scored("chid", [[0, 1, 2], [3]], [[0, 1, 2], [None]]) == {"accuracy": 75}


@pytest.mark.parametrize(
    ("answer", "references", "em", "f1"),
    [
        ("光荣", ["光荣和ω-force"], 0, 2 / 3),
        (" 《光荣》和Ω_Force。", ["别的", "光荣和ω-force"], 1, 1),
        ("甲乙丁戊己", ["甲乙丙丁戊己"], 0, 6 / 11),  # the longest run, not a subsequence
        ("甲…", ["甲"], 0, 2 / 3),  # an ellipsis survives, as ASCII brackets and inner spaces do
        ("USS Port", ["号(USS Port Royal)"], 0, 4 / 8),
        ("1，000米", ["1000"], 0, 2 / 3),  # a deleted mark does not split a run
        ("4.9", ["4.9公里", "4"], 0, 2 / 4),
        ("", ["甲"], 0, 0),
        (None, ["。"], 0, 0),
    ],
)
def test_cmrc_matches_worked_examples(answer, references, em, f1):
    found = scored("cmrc2018", [references], [answer])
    assert found == pytest.approx({"em": 100 * em, "f1": 100 * f1})


def test_cluener_averages_sets_of_mentions_by_type_and_pools_spans():
    gold = [[0, 2, "name"], [3, 5, "name"], [6, 8, "address"]]
    answer = [[3, 5, "name"], [6, 8, "address"], [6, 7, "address"], [2, 3, "game"]]
    # name: one mention, found. address: 2·1/(1 + 2). game: 0. Spans: 2·2/(3 + 4).
    expected = {"f1": 100 * (1 + 2 / 3 + 0) / 3, "micro_f1": 100 * 4 / 7}
    assert scored("cluener", [gold], [answer], "张三和张三在北京") == pytest.approx(expected)
    assert scored("cluener", [gold], [None], "张三和张三在北京") == {"f1": 0, "micro_f1": 0}
