import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest

import scalewright
from scalewright import InputError, read_key, read_predictions, read_responses
from scalewright.formats import files
from scalewright.formats.items import item_table, read_items
from scalewright.tasks.kinds import PAIR
from tests.support import crowd, file, labelled_crowd

KEY = {"007": "entailment", "NA": "neutral", "x#1": "contradiction"}
WIDE = "userid,007,NA,x#1\nNA,e,c,c\n001,n,na,e\n"
GRADED = [["NA", "007", 1], ["NA", "NA", 0], ["NA", "x#1", 1], ["001", "007", 0], ["001", "x#1", 0]]
LONG = "worker,Item ID,answer\nNA,007,e\nNA,NA,c\nNA,x#1,c\n001,007,n\n001,x#1,e\n"


def workbook(text):
    rows, saved = [line.split(",") for line in text.splitlines()], io.BytesIO()
    with pd.ExcelWriter(saved) as book:
        pd.DataFrame([["About this file"]]).to_excel(
            book, sheet_name="a", header=False, index=False
        )
        pd.DataFrame(rows).to_excel(book, sheet_name="b", header=False, index=False, startrow=2)
    return file(saved.getvalue(), "data.XLSX")


SAVED_AS = {
    "clean": file,
    "byte-order mark and CRLF": lambda text: file("\ufeff" + text.replace("\n", "\r\n")),
    "semicolons": lambda text: file(text.replace(",", ";")),
    "tabs": lambda text: file(text.replace(",", "\t"), "data.tsv"),
    "title": lambda text: file("Spring study\n\n" + text),
    "padded title": lambda text: file("Spring study,,\n,,\n" + text),
    "empty rows": lambda text: file(text.replace("\n", "\n\n,,\n")),
    "empty columns": lambda text: file("," + text.replace("\n", ",\n,")),
    "spaces": lambda text: file(text.replace(",", " , ")),
    "quotes": lambda text: file('"' + text.strip().replace(",", '","').replace("\n", '"\n"') + '"'),
    "gzip": lambda text: file(gzip.compress(text.encode()), "data.csv.gz"),
    "workbook": workbook,
}


def graded(answers, key=KEY):
    return answers.graded(scalewright.Key.of(key)).to_frame().to_numpy().tolist()


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_every_way_of_saving_gives_the_clean_result(save):
    assert graded(read_responses(save(WIDE), KEY)) == GRADED
    assert graded(read_responses(save(LONG), KEY)) == GRADED
    pairs = "".join(f"{item},{gold}\n" for item, gold in KEY.items())
    assert read_key(save(pairs)).gold == read_key(save("Item,Gold\n" + pairs)).gold == KEY
    table = item_table(save("pairID,sentence1,sentence2,gold_label\n007,A b.,C d.,neutral\n"))
    (item,) = read_items(table, PAIR).rows
    assert (item.name, item.content, item.gold) == (
        "007",
        {"premise": "A b.", "hypothesis": "C d."},
        "neutral",
    )


@pytest.mark.parametrize(
    "text",
    [
        "userid,007,NA,x#1\nNA,Entailment,CONTRADICTION,contradiction.\n001,neu,,E\n",
        "userid,007,NA,x#1\nNA,1,0,1\n001,0,NA,0\n",
        "userid,007,NA,x#1\nNA,TRUE,False,1.0\n001,0.000e+00,n/a,0\n",
        "userid;007;NA;x#1\nNA;1,0;0,0;1,0\n001;0,0;;0,0\n",
        ",007,NA,x#1\nNA,e,c,c\n001,n,na,e\n",
        ",userid,007,NA,x#1\n0,NA,e,c,c\n1,001,n,na,e\n",
        "007,NA,x#1,Participant\ne,c,c,NA\nn,na,e,001\n",
        LONG + "NA,007,entailment\n",
    ],
)
def test_other_spellings_and_layouts(text):
    assert graded(read_responses(file(text), KEY)) == GRADED


def test_a_matrix_without_ids_keeps_its_first_item():
    assert list(read_responses(file("a,b,c\n1,0,1\n0,1,1\n")).items) == ["a", "b", "c"]
    assert list(read_responses(file("no,b,c\n1,0,1\n2,1,1\n3,1,1\n")).items) == ["b", "c"]


def test_a_key_may_be_separated_by_spaces_and_mix_its_spellings():
    key = read_key(file("a#1 Not sure\nb  not sure\n\nc not sure\n", "key.txt"), labels=["sure"])
    assert key.gold == dict.fromkeys(["a#1", "b", "c"], "not sure")
    assert key.labels == ["not sure", "sure"]


def test_zeros_and_ones_that_could_be_labels_are_not_guessed_at():
    key, text = {"a": "0", "b": "1"}, "id,a,b\np,0,1\n"
    with pytest.raises(InputError, match="could be the labels '0', '1', or mean right and wrong"):
        read_responses(file(text), key)
    assert [row[2] for row in graded(read_responses(file(text), key, coded=False), key)] == [1, 1]
    assert [row[2] for row in graded(read_responses(file(text), key, coded=True), key)] == [0, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "data.csv is empty"),
        ("userid,007\n", "a header and no responses"),
        (WIDE + "\nz,e,maybe,c\n", "row 5, item 'NA': 'maybe' is not one of the labels"),
        ("id,007,NA\np,1,0\nq,2,1\n", "row 3, item '007': '2' is not 1"),
        ("id,007,007\np,e,e\n", "more than one column for '007'"),
        ("1,0,1\n0,1,1\n", "needs a header"),
        (WIDE + "z,e,e,e,e\n", "row 4 has a cell under no item's name"),
        (WIDE + "z,e,e,e\n" * 70 + "z,e,e,e,e,e\n", "row 74 has more cells"),
        (WIDE + 'z,"e,e,e\n', "row 4: a quotation mark is never closed"),
        (LONG + "NA,007,n\n", "row 7: 'NA' answers item '007' twice, with 'e' and 'n'"),
        (LONG + ",007,n\n", "row 7: the respondent is blank"),
        ("id,who,item,label\n" + "".join(f"{n},p,{n % 2},e\n" for n in range(9)), "one answer per"),
        ("item,label\na,e\n", "needs a column named 'respondent'"),
        ("id,item,label,correct\np,007,e,0\n", "has both 'label' and 'correct'"),
        ("id,é\np,1\n".encode("cp1252"), "line 1: the text is not UTF-8"),
    ],
)
def test_bad_responses_name_the_cause_and_the_place(content, message):
    with pytest.raises(InputError, match=message):
        read_responses(file(content), KEY)


def test_two_labels_written_as_one_and_zero_are_not_taken_for_right_and_wrong():
    right, key = (
        pd.DataFrame(crowd(300, 12)[0]),
        {item: ["no", "yes"][item % 2] for item in range(12)},
    )
    said_yes = right.where(np.tile([False, True], (300, 6)), 1 - right)
    assert read_responses(file(right.to_csv()), key).labels is None
    with pytest.raises(InputError, match="1 seems to stand for one of 'no', 'yes'"):
        read_responses(file(said_yes.to_csv()), key)


def test_unreadable_files_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"Cannot read gone\.csv: No such file"):
        read_responses(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="not a workbook"):
        read_responses(file(WIDE, "data.xlsx"))
    with pytest.raises(InputError, match="row 3: item 'a' has two gold labels"):
        read_key(file("a,x\nb,y\na,y\n"))
    with pytest.raises(InputError, match="line 1 has a NUL, or half of a character"):
        read_key(file(r'{"item": "a", "gold": "\ud83d"}', "key.jsonl"))
    monkeypatch.setattr(files, "MAX_BYTES", 10**6)
    with pytest.raises(InputError, match="more than the limit of 1 MB"):
        read_responses(file(gzip.compress(b"0," * 10**6), "data.csv.gz"))


@pytest.mark.parametrize("seed", range(5))
def test_any_matrix_survives_being_written_and_read(seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice([0, 1, np.nan], rng.integers(3, 80, 2), p=rng.dirichlet([3, 3, 3]))
    frame = pd.DataFrame(cells).add_prefix('q, "', axis=1).add_prefix("p;", axis=0)
    answers = read_responses(file(frame.to_csv(sep=",;\t"[seed % 3])))
    assert (
        answers.to_frame().set_index(["respondent", "item"])["correct"].to_dict()
        == frame.stack().dropna().to_dict()
    )


@pytest.fixture(scope="module")
def scale():
    answers, key = labelled_crowd()
    return scalewright.build(answers, key=key, by="label").scale


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bert.csv", "item,label\nq0,C\nq1,neutral\n"),
        ("bert.csv", "id,label,prediction\nq0,contradiction,c\nq1,entailment,n\n"),
        ("bert.txt", "q0 contradiction\nq1 neutral\n"),
        ("bert.csv", "item,Neutral,entailment,p_contradiction\nq0,.1,.2,.7\nq1,.5,.4,.1\n"),
        ("bert.csv", "item;n;e;c\nq0;0,1;0,2;0,7\nq1;50%;40%;10%\nq2;;;\n"),
        ("bert.csv", "item,gold,output\nq0,c,c\nq1,e,n\n"),
        ("bert.csv", "item,label,c_prob,P(e),prob neutral\nq0,c,1,0,0\nq1,e,0,0,1\n"),
        ("bert.csv", "id,task,label\nq0,snli,c\nq1,snli,n\n"),
        ("bert.tsv", 'item\ttext\tlabel\nq0\t"Stop\tc\nq1\tIt is 12"\tn\n'),
        ("bert.tsv", 'item\ttext\tlabel\nq0\t"Two\nlines"\tc\n"q1"\t"12"""\tn\n'),
        ("bert.csv", "item,correct\nq0,1\nq1,0\n"),
        (
            "bert.jsonl",
            "\n".join(json.dumps({"item": i, "label": x}) for i, x in [("q0", "c"), ("q1", "n")]),
        ),
        ("many.csv", "system,item,label\nbert,q0,c\nbert,q1,n\n"),
        ("many.csv", "model,q0,q1\nbert,c,n\n"),
    ],
)
def test_each_kind_of_predictions_file(scale, name, text):
    answers = read_predictions(file(text, name), scale)
    assert graded(answers, scale.key) == [["bert", "q0", 1], ["bert", "q1", 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,label\nq0,maybe\n", "row 2: 'maybe' is not one of the labels"),
        ("item,label\nq0,1\nq1,0\n", "row 2: '1' is not one of the labels"),
        ("item,c,e,n\nq0,2.5,-1,0.3\n", "row 2: .* not probabilities"),
        ("item,label,output\nq0,c,n\n", "labels in each of 'label', 'output'"),
        (
            "item,label,logit\n" + "".join(f"q{n},{'cen'[n % 3]},0.3\n" for n in range(12)),
            "'label' is the gold label on every row",
        ),
        ("item,guess\nq0,0.3\n", "needs a 'label' column"),
        ("item,label\nq0,c\nq0,e\n", "twice"),
    ],
)
def test_bad_predictions_are_never_marked_wrong_in_silence(scale, text, message):
    with pytest.raises(InputError, match=message):
        read_predictions(file(text), scale)
