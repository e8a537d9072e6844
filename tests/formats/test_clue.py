import gzip
import io
import json

import pytest

from scalewright import InputError
from scalewright.formats.clue import (
    answers_to,
    read_examples,
    read_submission,
    submission_text,
    task_of,
)

# Examples, and those with a gold answer, as the slices' README counts them.
SLICES = {
    "iflytek/dev": (1000, 1000),
    "tnews/dev": (1000, 1000),
    "afqmc/dev": (1000, 1000),
    "cmnli/dev": (1000, 1000),
    "ocnli/dev": (1000, 982),
    "wsc/dev": (301, 301),
    "csl/dev": (700, 700),
    "cmrc2018/dev": (1000, 1000),
    "c3/d-dev": (500, 500),
    "chid/fewclue_dev": (404, 404),
    "cluener/dev": (1000, 1000),
}
CLOZE = {"content": ["甲#idiom000002#乙#idiom000001#", "#idiom000003#"], "candidates": [*"一二三"]}


@pytest.fixture
def clue(nli):
    return nli.parent / "clue"


def named(text, name="dev.json"):
    file = io.BytesIO(text.encode())
    file.name = name
    return file


def lines(*records):
    return named("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


@pytest.mark.parametrize("path", SLICES)
def test_a_real_slice_is_recognised_read_and_answered_by_its_own_gold(clue, path):
    task, file = path.partition("/")[0], clue / f"{path}.json.gz"
    assert task_of(file.name, gzip.decompress(file.read_bytes())) == task
    examples = read_examples(task, file)
    known = [example for example in examples if example.gold is not None]
    assert (len({example.id for example in examples}), len(known)) == SLICES[path]

    answers = [example.gold[0] if task == "cmrc2018" else example.gold for example in known]
    written = named(submission_text(task, known, answers))
    assert answers_to(known, read_submission(task, written)) == answers


def test_test_files_have_no_gold_and_keep_their_ids(clue):
    found = {
        file.parent.name: read_examples(file.parent.name, file) for file in clue.glob("*/test*")
    }
    assert {example.gold for examples in found.values() for example in examples} == {None}
    firsts = [found[task][0].id for task in ("c3", "csl", "wsc", "cmrc2018")]
    assert firsts == ["508", "2415", "1", "TEST_0_QUERY_0"]


def test_content_holds_nothing_that_gives_the_answer_away(clue):
    news = read_examples("tnews", clue / "tnews/dev.json.gz")[0]
    assert (list(news.content), news.gold, news.description) == (["text"], "113", "news_world")
    pair = read_examples("ocnli", clue / "ocnli/dev.json.gz")[0]
    assert (list(pair.content), pair.votes) == (["premise", "hypothesis"], ("entailment",) * 5)


def test_both_cmrc_layouts_agree_and_offsets_are_verified(clue):
    squad = {e.id: e for e in read_examples("cmrc2018", clue / "cmrc2018/dev.json.gz")}
    for example in read_examples("cmrc2018", clue / "cmrc2018/native_layout_sample.json.gz"):
        assert (example.content, example.gold) == (
            squad[example.id].content,
            squad[example.id].gold,
        )
    for example in squad.values():
        assert example.content["passage"][slice(*example.span)] in example.gold


def test_offsets_are_half_open_code_points_into_unstripped_text():
    text = " 😀张三说他到了"
    (entities,) = read_examples(
        "cluener", lines({"text": text, "label": {"name": {"张三": [[2, 3]]}}})
    )
    assert (entities.content, entities.gold) == ({"text": text}, [[2, 4, "name"]])
    target = {"span1_text": "张三", "span1_index": 2, "span2_text": "他", "span2_index": 5}
    (pronoun,) = read_examples("wsc", lines({"text": text, "target": target, "label": True}))
    assert (pronoun.content["spans"], pronoun.gold) == ([[2, 4], [5, 6]], "true")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{\n "#idiom000001#": 0,\n "#idiom000002#": 2,\n "#idiom000003#": 1\n}'),
        ("a.csv", "#idiom000001#,0\r\n#idiom000002#,2\r\n#idiom000003#,1\r\n"),
        ("a.csv", "blank;answer\n#idiom000001#;0\n#idiom000002#;2\n#idiom000003#;1"),
    ],
)
def test_chid_answers_follow_the_blanks_in_reading_order(name, text):
    (line,) = read_examples("chid", lines(CLOZE), named(text, name))
    assert line.gold == [2, 0, 1]
    written = json.loads(submission_text("chid", [line], [line.gold]))
    assert written == {"#idiom000001#": 0, "#idiom000002#": 2, "#idiom000003#": 1}
    assert answers_to([line], {"#idiom000001#": 1}) == [[None, 1, None]]


def test_repeated_ids_are_told_apart_alike_in_data_and_submission():
    rows = [{"id": id, "sentence": "甲", "label": 100} for id in (7, "7-2", 7.0, "7")]
    ids = [example.id for example in read_examples("tnews", lines(*rows))]
    assert ids == list(read_submission("tnews", lines(*rows))) == ["7", "7-2", "7-3", "7-4"]


@pytest.mark.parametrize(
    ("task", "record", "message"),
    [
        ("tnews", {"sentence": "甲", "label": "105"}, "line 1: the label '105' is not one of"),
        ("tnews", {"text": "甲"}, "line 1 is not in this task's layout, at sentence"),
        ("cluener", {"text": "甲乙", "label": {"name": {"甲": [[0, 1]]}}}, "not characters 0 to 1"),
        ("cluener", {"text": "甲", "label": {"city": {}}}, "the type 'city'"),
        ("chid", {"content": "甲", "candidates": ["一", "二"]}, "1 to 2 different blanks"),
        ("chid", {"content": "#idiom#", "candidates": ["一", "二"], "answer": 2}, "from 0 to 1"),
        ("c3", [[["甲"], [{"question": "?", "choice": [1, 2], "answer": 3}]]], "question 1: the"),
        ("c3", [], "has no questions"),
        ("cmrc2018", {"data": [{}]}, "at data.0.paragraphs"),
        ("glue", {}, "There is no task 'glue'"),
    ],
)
def test_a_faulty_record_is_refused_with_its_place(task, record, message):
    with pytest.raises(InputError, match=message):
        read_examples(task, lines(record))


def test_answers_for_another_file_are_refused():
    with pytest.raises(InputError, match="has none for '#idiom000002#'"):
        read_examples("chid", lines(CLOZE), named('{"#idiom000001#": 0}'))
    with pytest.raises(InputError, match="There are answers to '9'"):
        answers_to(read_examples("tnews", lines({"sentence": "甲"})), {"9": "100"})


@pytest.mark.parametrize(
    ("name", "text", "task"),
    [
        ("snli.jsonl", '{"sentence1": "A", "sentence2": "B", "gold_label": "neutral"}', None),
        ("rte.jsonl", '{"sentence1": "A", "sentence2": "B", "label": 1}', None),
        ("pairs.csv", "sentence1,sentence2,label\n甲,乙,1", None),
        ("texts.jsonl", '{"text": "甲", "target": "乙"}', None),
        ("test.json", '{"id": 0, "text": "甲"}', None),
        ("cluener_test.json", '{"id": 0, "text": "甲"}', "cluener"),
        ("dev.json", '\ufeff\r\n{"sentence1": "甲", "sentence2": "乙", "label": 1}\r\n', "afqmc"),
    ],
)
def test_other_files_are_not_taken_for_clue(name, text, task):
    assert task_of(name, text.encode()) == task
