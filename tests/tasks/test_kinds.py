"""The kinds of item whose answer is more than a label, from a file to a grade."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import scalewright
from scalewright.evaluation.open_votes import OpenVotes
from scalewright.formats.items import item_table, read_items
from scalewright.tasks.key import Key
from scalewright.tasks.kinds import KINDS
from scalewright.tasks.open_answers import ENTITIES, EXCERPT, LETTERS
from tests.support import crowd, file

TEXT = "😀𠮷田在 New York"  # in UTF-16, each of the first two is two units


def read(kind, *rows, **more):
    lines = "\n".join(json.dumps(row) for row in rows)
    return read_items(item_table(file(lines, "items.jsonl")), KINDS[kind], **more)


@pytest.mark.parametrize(
    "gold",
    [
        [[5, 13, "place"], [1, 3, "name"]],
        [[1, 3, "NAME", "𠮷田"], [5, 13, "place"], [1, 3, "name"]],
        [
            {"start": 1, "end": 3, "text": "𠮷田", "labels": ["name"]},
            {"id": 4, "label": "place", "start_offset": 5, "end_offset": 13},
        ],
    ],
)
def test_entities_are_read_by_code_point_however_they_are_listed(gold):
    (row,) = read("entities", {"text": TEXT, "gold": gold}, labels=["name", "place"]).rows
    assert json.loads(row.gold) == [[1, 3, "name", "𠮷田"], [5, 13, "place", "New York"]]


def test_spaces_before_a_text_still_count_in_its_offsets():
    (row,) = read("entities", {"text": "  Ann ran", "gold": [[2, 5, "name"]]}).rows
    assert ENTITIES.spans(row.gold)[0].text == "Ann"
    table = item_table(file('text,gold\n"  Ann ran","[[2, 5, ""name""]]"'))
    assert read_items(table, KINDS["entities"]).rows[0].gold == row.gold


@pytest.mark.parametrize(
    ("kind", "row", "problem"),
    [
        ("entities", {"text": "Ann", "gold": [[0, 4, "name"]]}, "ends after the text's 3"),
        ("entities", {"text": "Ann ran", "gold": [[0, 4, "name"]]}, "a space at one end"),
        ("entities", {"text": "Anna", "gold": [[0, 3, "name", "Anna"]]}, "is 'Ann', not 'Anna'"),
        ("entities", {"text": "Ann", "gold": [[2, 2, "name"]]}, "not a start, a later end"),
        ("entities", {"text": "Ann", "gold": "Ann"}, "not a JSON list"),
        ("passage", {"passage": "Ann ran", "question": "Who?", "gold": "Bo"}, "not in the passage"),
        (
            "passage",
            {"passage": "Ann, ran", "question": "Who?", "gold": "："},
            "not in the passage",
        ),
        ("blanks", {"text": "No gap", "options": "a|b"}, "has no blank"),
        ("blanks", {"text": "___ ___ ___", "options": "a|b"}, "3 blanks cannot share 2"),
        ("blanks", {"text": "___ ___", "options": "x|y", "gold": "A"}, "2 letters from A to B"),
        ("blanks", {"text": "___ ___", "options": "x|y", "gold": "A A"}, "only one blank"),
        ("blanks", {"text": "___ ___", "options": "x|y", "gold": [0, 1]}, "letter for each"),
        ("marked", {"text": "He ran"}, "mark spans in the text"),
        ("marked", {"text": "He ran", "spans": [[True, 2]]}, "not a start and a later end"),
    ],
)
def test_an_item_that_nobody_could_get_right_is_refused(kind, row, problem):
    (found,) = read(kind, row).problems
    assert found.startswith("items.jsonl, row 1: ")
    assert problem in found


@pytest.mark.parametrize("gold", ["C A", "c,a", ["C", "A"], "cat|dog", ["cat", "dog"]])
def test_blanks_are_keyed_by_letter_or_by_text(gold):
    (row,) = read("blanks", {"text": "A ___, a ____.", "options": "dog|hen|cat", "gold": gold}).rows
    assert row.gold == "C A"


def test_marks_in_a_text_are_the_same_as_offsets():
    inline, listed = read(
        "marked",
        {"text": "😀 [[Ann]] said [[she]] ran", "gold": "yes"},
        {"text": "😀 Ann said she ran", "spans": [[2, 5], [11, 14]], "gold": "no"},
    ).rows
    assert inline.content == listed.content
    assert KINDS["marked"].in_full(listed.content) == {"text": "😀 [[Ann]] said [[she]] ran"}


def test_an_excerpt_is_right_if_it_matches_any_reference_as_in_cmrc2018():
    gold = json.dumps(["光荣和ω-force", "《战国无双》"])
    given = {"光荣和ωForce": True, '[3, 7, "战国无双"]': True, "光荣": False, "战国 无双": False}
    assert {answer: EXCERPT.is_right(answer, gold) for answer in given} == given


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_has_an_attention_check_that_its_own_rules_accept(name):
    kind, labels = KINDS[name], ["sports [103]", "travel [112]"]
    content, gold = kind.attention_check(labels)
    assert kind.read_golds([content], [gold], labels) == [gold]
    assert "[1" not in " ".join(kind.in_full(content).values())


def test_a_label_with_a_code_is_found_by_either():
    key = Key({}, ["sports [103]", "stock [114]", "103 [7]"])
    found = {"Sports": 0, "114.0": 1, "stock [114]": 1, "7": 2, "103": None, "s": None}
    assert {text: key.match(text) for text in found} == found


@pytest.mark.parametrize("seed", range(5))
def test_agreement_equals_a_count_over_all_pairs_of_annotators(seed):
    rng = np.random.default_rng(seed)
    given = {
        f"i{item}": [" ".join(rng.permutation(list("ABC"))[:2]) for _ in range(rng.integers(2, 9))]
        for item in range(6)
    }
    long = [(item, answer) for item, answers in given.items() for answer in answers]
    votes = OpenVotes(*zip(*long, strict=True), LETTERS)
    pairs = [list(combinations(answers, 2)) for answers in given.values()]
    assert votes.pairwise == pytest.approx(
        np.mean([np.mean([a == b for a, b in p]) for p in pairs])
    )
    same = [a[at] == b[at] for each in pairs for a, b in each for at in (0, 2)]
    assert votes.pairwise_f1 == pytest.approx(np.mean(same))
    assert np.isnan(votes.fleiss_kappa)


def test_the_same_words_at_two_places_are_one_answer():
    given = ['[0, 3, "Ann"]'] * 12 + ['[9, 12, "ann"]'] * 12 + ['[4, 7, "ran"]']
    votes = OpenVotes(["q"] * 25, given, EXCERPT)
    assert votes.crowd_key().gold == {"q": "Ann"}
    assert votes.disputed(Key({"q": "ran"}, [], answers="excerpt")).loc["q", "gold_share"] == 1 / 25
    assert votes.disputed(Key({"q": '["x", "ANN"]'}, [], answers="excerpt")).empty


def test_a_scale_of_open_answers_is_that_of_their_grades_and_grades_after_saving(tmp_path):
    right = pd.DataFrame(crowd(400, 12)[0]).add_prefix("q")
    gold = {item: json.dumps([[n, n + 1, "name"]]) for n, item in enumerate(right)}
    given = right.apply(lambda column: np.where(column, gold[column.name], "[]"))
    scale = scalewright.build(given, key=Key(gold, ["name"], answers="entities")).scale
    assert scale.items.equals(scalewright.build(right).scale.items)

    scale.save(tmp_path / "s.scale.json")
    scale = scalewright.load(tmp_path / "s.scale.json")
    said = {item: text.replace("name", "Name") for item, text in gold.items()} | {"q0": "[]"}
    (result,) = scalewright.assess(scale, said).results(items=True)
    assert result["accuracy"] == pytest.approx(11 / 12)
    assert [result["items"][0][name] for name in ("label", "gold")] == ["no entities", "0–1 (name)"]
    with pytest.raises(scalewright.InputError, match="row 1: 'town' is not one of the types"):
        scalewright.assess(scale, {"q0": '[[0, 1, "town"]]'})


def test_a_lone_letter_is_an_options_text_where_other_rows_give_texts():
    rows = [{"text": "___ hen", "options": "The|A|An", "gold": gold} for gold in ("A", "An")]
    assert [row.gold for row in read("blanks", *rows).rows] == ["B", "C"]
    assert read("blanks", rows[0]).rows[0].gold == "A"


def test_an_excerpt_may_look_like_a_missing_value():
    rows = [{"passage": text, "question": "?", "gold": "Na"} for text in ("It is Na.", "Nadir")]
    assert [row.gold for row in read("passage", *rows).rows] == ["Na", ""]


def test_offsets_after_a_windows_line_break_are_refused():
    text = 'text,gold\r\n"好\r\n张三去北京","[[3,5,""p""]]"\r\n'
    with pytest.raises(scalewright.InputError, match="row 2: the text has a Windows line break"):
        read_items(item_table(file(text)), KINDS["entities"])
    assert read_items(item_table(file(text.replace("好\r", "好"))), KINDS["entities"]).rows


@pytest.mark.parametrize("labels", ["01", "012"])
def test_pairs_that_only_look_like_clues_keep_their_labels(labels):
    rows = [{"sentence1": "雨", "sentence2": "傘", "label": label} for label in labels]
    assert read("pair", *rows).labels == list(labels)
