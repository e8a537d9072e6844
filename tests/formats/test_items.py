import io
import json

import pandas as pd
import pytest

from scalewright import InputError
from scalewright.formats.items import item_table, read_items
from scalewright.tasks.kinds import KINDS
from tests.support import LABELS, file

QUIZ = [("Sky?", ["red", "blue", "green"], 1), ("Grass?", ["red", "blue", "green"], 2)]
QUIZ += [("Blood?", ["red", "blue", "green"], 0)]


def read(text, kind="choice", name="items.csv", **how):
    return read_items(item_table(file(text, name)), KINDS[kind], **how)


def lines(record):
    return "\n".join(json.dumps(record(*item)) for item in QUIZ), "choice", "quiz.jsonl"


def table(header, row):
    return ("\n".join([header, *(row(*item) for item in QUIZ)]),)


LAYOUTS = {
    "letters": table("Question,A,B,C,Answer", lambda q, o, at: f"{q},{','.join(o)},{'abc'[at]}"),
    "backwards": table(
        "question,C,B,A,gold", lambda q, o, at: f"{q},{','.join(o[::-1])},{'ABC'[at]}"
    ),
    "numbers from 1": table(
        "question,option 1,option 2,option 3,gold", lambda q, o, at: f"{q},{','.join(o)},{at + 1}.0"
    ),
    "bars and texts": table(
        "question,options,gold", lambda q, o, at: f"{q},{' | '.join(o)},{o[at].upper()}"
    ),
    "a list, from 0": lines(lambda q, o, at: {"question": q, "choices": o, "answer": at}),
    "parallel lists": lines(
        lambda q, o, at: {
            "question": q,
            "choices": {"text": o, "label": [*"ABC"]},
            "answerKey": "ABC"[at],
        }
    ),
    "nested objects": lines(
        lambda q, o, at: {
            "question": {"stem": q, "choices": [{"text": t} for t in o]},
            "answerKey": "ABC"[at],
        }
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_of_multiple_choice_reads_the_same(layout):
    items = read(*layout)
    assert [(row.content, row.gold) for row in items.rows] == [
        ({"question": question, "options": options}, "ABC"[at]) for question, options, at in QUIZ
    ]
    assert items.labels == ["A", "B", "C"]


@pytest.mark.parametrize(
    "rows",
    ["Q,x|y|z,1\nR,x|y|z,2", "Q,3|2|1,3\nR,3|2|1,1", "Q,4|3|2|1,2\nR,4|6|7|8,4\nS,3.5|4|5|6,3"],
)
def test_gold_answers_that_could_mean_two_things_are_refused(rows):
    with pytest.raises(InputError, match="Write them as letters"):
        read(f"question,options,gold\n{rows}")


def test_every_bad_row_is_reported():
    rows = [
        "a,Q,x,y,,A,",
        "b,Q,x,,z,A,",
        "c,Q,x,,,A,",
        "d,Q,x,y,,C,",
        "a,Q,x,y,,A,",
        "f,Q,x,y,,,check",
    ]
    items = read("\n".join(["id,question,A,B,C,gold,role", *rows]))
    causes = [
        "option 2 is blank",
        "2 to 26 options",
        "'C' is not one",
        "also on row 2",
        "needs a gold",
    ]
    assert [row.name for row in items.rows] == ["a"]
    for number, (problem, cause) in enumerate(zip(items.problems, causes, strict=True), start=3):
        assert problem.startswith(f"items.csv, row {number}: ")
        assert cause in problem


def test_a_dash_is_no_gold_label_unless_it_is_a_label():
    text = "text,gold\nA,+\nB,-\n"
    assert [row.gold for row in read(text, "text").rows] == ["+", "-"]
    assert [row.gold for row in read(text.replace("+", "yes"), "text").rows] == ["yes", ""]


def test_an_unquoted_comma_does_not_cut_a_text_short():
    items = read("gold,text\n" + "a,Good\n" * 100 + "b,Well, not good\n", "text")
    assert len(items.rows) == 100
    assert "row 102: it has more cells" in items.problems[0]


def test_a_file_can_be_one_column_of_text():
    texts, workbook = ["Well, hello there", 'Say "hi"', "Two\nlines"], io.BytesIO()
    frame = pd.DataFrame({"Text": texts})
    frame.to_excel(workbook, index=False)
    for content, name in ((frame.to_csv(index=False), "a.csv"), (workbook.getvalue(), "a.xlsx")):
        assert [row.content["text"] for row in read(content, "text", name).rows] == texts
    assert read("text\nWell, unquoted\n", "text").rows[0].content == {"text": "Well, unquoted"}


def test_a_header_that_is_also_a_label_stays_a_header():
    items = read("text,spam\nWin now,spam\nHi mum,ham\n", "text", columns={"gold": ["spam"]})
    assert [(row.content["text"], row.gold) for row in items.rows] == [
        ("Win now", "spam"),
        ("Hi mum", "ham"),
    ]


def test_the_gold_column_cannot_be_shown():
    with pytest.raises(InputError, match="cannot be shown"):
        read("text,gold\nA,yes\n", "text", columns={"text": ["gold"]})


def test_items_without_an_id_are_numbered(nli):
    items = read_items(item_table(nli.parent / "nli-text" / "train.jsonl.gz"), KINDS["pair"])
    assert (len({row.name for row in items.rows}), items.problems) == (19_738, [])
    assert sum(not row.name.startswith("row-") for row in items.rows) == 2137


def test_chaosnli_reads_with_its_nested_text(nli):
    source = nli.parent / "nli-text" / "chaosNLI_snli.jsonl.gz"
    items = read_items(
        item_table(source), KINDS["pair"], {"gold": ["majority_label"]}, labels=LABELS
    )
    assert (len(items.rows), items.problems) == (1514, [])
    first = items.rows[0]
    assert (first.name, first.gold) == ("2407214681.jpg#0r1n", "neutral")
    assert first.content["hypothesis"] == "Two kids at a ballgame wash their hands."


def test_lettered_columns_are_options_as_far_as_they_run_from_a():
    (row,) = read(f"question,{','.join('ABCDEFGHIJKLX')}\nQ,{','.join('abcdefghijklx')}\n").rows
    assert (row.content["options"], row.tags) == (list("abcdefghijkl"), {"X": "x"})


def test_a_short_key_needs_no_header():
    rows = read("q1 entailment\nq2 neutral\n", "pair").rows
    assert [(row.name, row.gold) for row in rows] == [("q1", "entailment"), ("q2", "neutral")]


def test_a_nul_is_refused_but_a_text_that_spells_one_out_is_not():
    assert read("text\nNUL is \\u0000\n", "text").rows[0].content == {"text": "NUL is \\u0000"}
    (problem,) = read('question,options\nQ,"[""a"", ""\\u0000""]"\n').problems
    assert "has a NUL" in problem
