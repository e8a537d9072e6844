import csv
import gzip
import json

import numpy as np
import pandas as pd
import pytest

import scalewright
from scalewright import InputError, import_responses, read_key, read_predictions, read_responses
from scalewright.formats import files
from tests import exporting
from tests.exporting import RUN, annotation, in_layout, lines, sample, table, zipped
from tests.support import file, labelled_crowd

LAYOUTS = exporting.OF_LABELS + exporting.OF_MARKS


def rows(source, key=None, **how):
    return [tuple(row) for row in import_responses(source, key, **how).to_frame().to_numpy()]


@pytest.fixture
def samples(nli):
    return nli.parent / "exports"


def test_the_real_batch(samples):
    path = samples / "mturk/Batch_4041515_batch_results.csv"
    with path.open(newline="") as text:
        found = list(csv.DictReader(text))
    expected = [(r["WorkerId"], r["HITId"], r["Answer.semantic-similarity.label"]) for r in found]
    assert rows(path) == expected
    assert import_responses(path).size == "69 answers by 8 respondents to 23 items"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("qualtrics/sample.csv", [("R_000000000000001", "Q1", "2")]),
        ("qualtrics/sample_legacy.csv", [("R_000000000000001", "Q1", "2")]),
        ("label-studio/choices_completed_by_object.json", [("14", "6141", "Positive")]),
        (
            "py-irt/minitest.jsonlines",
            [
                (who, f"q{n + 1}", int(mark))
                for who, marks in {
                    "pedro": "1010",
                    "pinguino": "1100",
                    "ken": "1111",
                    "burt": "0000",
                }.items()
                for n, mark in enumerate(marks)
            ],
        ),
        (
            "lm-eval/generated",
            [("dummy-model", f"toy_mc/{n}", int(mark)) for n, mark in enumerate("111011")]
            + [("dummy-model", f"toy_two_filters/{n}", 0) for n in range(6)],
        ),
    ],
)
def test_the_other_real_exports(samples, name, expected):
    assert rows(samples / name) == expected


def test_a_real_log_takes_its_models_name_from_the_results_beside_it(samples):
    model = "RylanSchaeffer/mem_Qwen3-93M_minerva_math_rep_0_sbst_1.0000_epch_1_ot_1"
    found = rows(samples / f"lm-eval/samples_math_perturbed_full_{RUN}.jsonl")
    assert found == [(model, f"math_perturbed_full/{n}", 0) for n in range(10)]


def test_a_real_crowd_kit_table(nli):
    folder = nli.parent / "crowd-sparse"
    key = read_key(folder / "rte_gold.csv.gz")
    answers = read_responses(folder / "rte_labels.csv.gz", key)
    assert answers.size == "8,000 answers by 164 respondents to 800 items"
    both = pd.read_csv(folder / "rte_labels.csv.gz").merge(
        pd.read_csv(folder / "rte_gold.csv.gz"), on="task"
    )
    assert answers.graded(key).values.sum() == (both["label_x"] == both["label_y"]).sum()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("label-studio/polygon_completed_by_integer.json", "no submitted choices or ratings"),
        ("py-irt/best_parameters.json", "py-irt's parameters"),
        (f"lm-eval/results_{RUN}.json", "only totals"),
    ],
)
def test_real_files_without_answers_are_explained(samples, name, message):
    with pytest.raises(InputError, match=message):
        import_responses(samples / name)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("write", LAYOUTS)
def test_any_responses_survive_any_layout(write, seed):
    rng = np.random.default_rng(seed)
    labels, key = labelled_crowd(*rng.integers(3, 9, 2), seed)
    labels = labels.mask(rng.random(labels.shape) < 0.3)
    expected = {(who, item, int(x == key[item])) for who, item, x in exporting.long(labels)}
    found = read_responses(in_layout(write, labels, key), key).graded(scalewright.Key.of(key))
    assert sorted(map(tuple, found.to_frame().to_numpy())) == sorted(expected)


@pytest.fixture(scope="module")
def built():
    labels, key = labelled_crowd(300)
    key = {item: gold for item, gold in key.items() if gold == "neutral"}
    labels, key = labels[list(key)], scalewright.Key.of(key, labels.stack().unique())
    return labels, key, scalewright.build(labels, key=key).scale


@pytest.mark.parametrize("write", LAYOUTS)
def test_every_layout_gives_the_same_scale(built, write):
    labels, key, scale = built
    again = scalewright.build(read_responses(in_layout(write, labels, key.gold), key), key=key)
    pd.testing.assert_frame_equal(again.scale.items, scale.items)


@pytest.mark.parametrize("write", [exporting.mturk_numbered, exporting.qualtrics])
@pytest.mark.parametrize(
    "save",
    [
        lambda t: file("\ufeff" + t.to_csv(index=False, sep=";", lineterminator="\r\n\r\n")),
        lambda t: file(gzip.compress(t.to_csv(index=False, sep="\t").encode()), "a.tsv.gz"),
        lambda t: file(t.rename(columns=str.lower).to_csv(index=False)),
    ],
)
def test_an_export_saved_again_reads_the_same(write, save):
    labels = labelled_crowd(4, 2)[0]
    assert rows(save(pd.read_csv(write(labels), dtype=str))) == exporting.long(labels)


def assignment(worker, hit, label, **more):
    about = {"HITId": hit, "HITTypeId": "T", "Title": "a;b;c", "Reward": "$1", "WorkerId": worker}
    return about | {"AssignmentStatus": "Approved", "Answer.mood": label} | more


def test_rejected_and_repeated_assignments_are_counted():
    batch = [
        assignment("w1", "H1", "sad", SubmitTime="Mon Jun 01 09:00:00 PDT 2020"),
        assignment("w1", "H2", "glad", SubmitTime="Sun May 31 09:00:00 PDT 2020"),
        assignment("w2", "H1", "sad", AssignmentStatus="Rejected"),
        assignment("w2", "H2", "glad", AssignmentStatus="Submitted"),
        assignment("w3", "H2", "sad", Reject="Careless"),
    ]
    reposted = [row | {"Input.text": "One; two\n" * 40} for row in batch]
    assert rows(table(reposted)) == [("w1", "H1", "glad"), ("w2", "H1", "glad")]
    summary = import_responses(table(reposted)).summary
    assert summary.left_out == {"rejected assignment": 2, "repeated answer": 1}


def test_an_ambiguous_batch_lists_the_choices():
    batch = [
        assignment("w", f"H{n}", "sad")
        | {"Input.id": f"a{n}", "Input.pair_id": f"b{n}", "Answer.comment": "Thanks"}
        for n in range(2)
    ]
    with pytest.raises(InputError, match="'mood', 'comment' with --question"):
        rows(table(batch))
    with pytest.raises(InputError, match=r"'Input.id', 'Input.pair_id' with --item-column"):
        rows(table(batch), question="MOOD")
    expected = [("w", "b0", "sad"), ("w", "b1", "sad")]
    assert rows(table(batch), question="Answer.mood", item_column="pair_id") == expected
    assert rows(table(batch), {"b0": "sad", "b1": "glad"}) == expected
    with pytest.raises(InputError, match="nothing to choose with --metric"):
        rows(table(batch), {"b0": "sad"}, metric="acc")


def test_an_id_that_items_share_is_not_taken_for_theirs():
    batch = [
        assignment("w", f"H{n}", "sad") | {"Input.passage_id": "p", "Input.q": n} for n in "ab"
    ]
    with pytest.raises(InputError, match=r"'HITId', 'Input.passage_id' with --item-column"):
        rows(table(batch))


def test_other_forms_of_batch():
    about = {"HITId": "H", "WorkerId": "w"}
    buttons = {"Input.t": "x", "Answer.yes.on": "false", "Answer.no.on": "true"}
    assert rows(table([about | buttons])) == [("w", "H", "no")]
    skipped = [assignment("v", "H", "{}"), assignment("w", "H", "sad")]
    assert rows(table(skipped)) == [("w", "H", "sad")]
    pair = about | {"Input.text1": "x", "Input.text2": "y", "Answer.q1": "a", "Answer.q2": "b"}
    with pytest.raises(InputError, match="'q1', 'q2', 'q' with --question"):
        rows(table([pair]))
    assert rows(table([pair]), question="q") == [("w", "H-1", "a"), ("w", "H-2", "b")]
    assert rows(table([pair]), question="q2") == [("w", "H", "b")]
    survey = about | {"Answer.item1": "a", "Answer.item2": "b", "Answer.email": "w@example.org"}
    assert rows(table([survey])) == [("w", "item1", "a"), ("w", "item2", "b")]


def test_a_box_by_itself_is_a_question():
    about = {"HITId": "H", "WorkerId": "w", "Input.t": "x"}
    assert rows(table([about | {"Answer.q.answer": "False"}])) == [("w", "H", "False")]
    buttons = {"Answer.yes.yes": "true", "Answer.no.no": "false", "Answer.hard.on": "true"}
    assert rows(table([about | buttons]), {"H": "yes"}) == [("w", "H", "yes")]


def test_numbers_that_count_questions_are_not_taken_for_items():
    row = {"HITId": "H", "WorkerId": "w", "Input.id": "i"} | {f"Input.t{n}": n for n in "123"}
    with pytest.raises(InputError, match=r"several questions of each item.*'q1', 'q2', 'q3'"):
        rows(table([row | {f"Answer.q{n}": "a" for n in "123"}]), {"i": "a"})
    grid = row | {f"Answer.item{n}_q{q}": n + q for n in "123" for q in "12"}
    found = rows(table([grid]), question="item_q2", item_column="HITId")
    assert found == [("w", f"H-{n}", n + "2") for n in "123"]


def test_an_id_must_tell_all_the_inputs_apart():
    batch = [
        assignment("w", doc + system, "sad") | {"Input.doc_id": doc, "Input.system": system}
        for doc in "abc"
        for system in "XY"
    ]
    with pytest.raises(InputError, match=r"'HITId', 'Input.doc_id' with --item-column"):
        rows(table(batch))


def tasks(**fields):
    listed = [
        {"id": n + 1, "data": {f: values[n] for f, values in fields.items()}} for n in range(6)
    ]
    return file(json.dumps([task | {"annotations": [annotation(1, "no")]} for task in listed]))


@pytest.mark.parametrize(
    "fields", [{"index": range(11, 17)}, {"id": range(6)}, {"number": range(6, 0, -1)}]
)
def test_running_numbers_that_both_match_the_key_are_not_guessed_between(fields):
    with pytest.raises(InputError, match="more than one item column"):
        rows(tasks(**fields), {str(n): "no" for n in range(1, 21)})


def test_addresses_do_not_become_item_ids():
    found = rows(tasks(user_id=[f"{name}@example.org" for name in "abcdef"]))
    assert [item for _, item, _ in found] == list("123456")


def test_the_files_of_a_folder_are_read_alike():
    def batch(worker, hit, **more):
        return table([{"HITId": hit, "WorkerId": worker, "Input.text": "x"} | more]).read()

    first = {"a.csv": batch("v", "A", **{"Answer.mood": "sad"})}
    again = first | {"b.csv": batch("w", "B", **{"Answer.mood": "glad"})}
    assert rows(zipped(again)) == [("v", "A", "sad"), ("w", "A", "glad")]
    with pytest.raises(InputError, match="differ in their question: 'mood', 'topic'"):
        rows(zipped(first | {"b.csv": batch("v", "B", **{"Answer.topic": "sport"})}))


@pytest.mark.parametrize(
    "text",
    [
        "worker,task,label,answer\nv,a,yes,no\nv,b,yes,yes\n",
        "worker,task,item,label\nv,nli,a,no\nv,nli,b,yes\n",
        "response_id,respondent,item,answer,status,name\n1,v,a,no,x,y\n2,v,b,yes,x,y\n",
        "id,item,resp,rater\nv,a,no,NA\nv,b,yes,NA\n",
    ],
)
def test_a_table_that_resembles_another_layout_is_read_as_it_is(text):
    assert rows(file(text), {"a": "yes", "b": "no"}) == [("v", "a", "no"), ("v", "b", "yes")]


def test_batches_in_one_zip_share_their_workers():
    batches = {f"{hit}.csv": table([assignment("w", hit, "sad")]).read() for hit in "AB"}
    assert rows(zipped(batches | {"__MACOSX/._A.csv": "\0"})) == [
        ("w", "A", "sad"),
        ("w", "B", "sad"),
    ]


def test_label_studio_leaves_out_what_was_not_submitted_and_hides_addresses():
    annotations = [
        annotation(1, "no", created_at="2024-05-16"),
        annotation(1, "yes", created_at="2024-05-15"),
        annotation(2, "no", was_cancelled=True),
        annotation(3, "no", ground_truth=True),
        annotation(4, "no", last_action="rejected"),
        annotation({"email": "Ann@example.org", "first_name": "Ann"}, "no"),
    ]
    text = json.dumps([{"id": 7, "data": {"text": "x"}, "annotations": annotations}])
    answers = import_responses(file(text, "export.txt"))
    (first, (hidden, *rest)) = answers.to_frame().to_numpy().tolist()
    assert (first, rest) == (["1", "7", "yes"], ["7", "no"])
    assert hidden.startswith("person-")
    assert "ann" not in hidden.lower()
    kinds = "cancelled annotation", "ground-truth annotation", "rejected annotation"
    assert answers.summary.left_out == dict.fromkeys([*kinds, "repeated answer"], 1)


SURVEY = """Status,Progress,Finished,ResponseId,RecipientEmail,Q1,Q2,Q3,Q4,PROLIFIC_PID
Type,Progress,Finished,Response ID,Email,One?,Two?,Why?,Contact,PROLIFIC_PID
{},,,{},,"{""ImportId"":""QID1""}","{""ImportId"":""QID2_1""}","{""ImportId"":""QID3_TEXT""}",\
"{""ImportId"":""QID4_1""}",
0,100,1,R_a,a@example.org,1,-99,Because,a@example.org,p1
1,100,1,R_b,,1,1,,,
Survey Preview,100,True,R_c,,1,1,,,
8,100,1,R_d,,1,1,,,
0,50,Falsch,R_e,,1,,,,p2
0,100,1,R_f,,2,2,,,p1
0,100,1,R_g,,2,1,,,{{%PROLIFIC_PID%}}
"""


def test_a_survey_keeps_finished_answers_to_choices():
    expected = [("p1", "Q1", "1"), ("p1", "Q2", "2"), ("R_g", "Q1", "2"), ("R_g", "Q2", "1")]
    assert rows(file(SURVEY)) == expected
    assert import_responses(file(SURVEY)).summary.left_out == {
        "preview": 2,
        "spam response": 1,
        "unfinished response": 1,
        "repeated answer": 1,
    }
    chosen = rows(file(SURVEY), question="q2*", respondent_column="ResponseId")
    assert chosen == [("R_f", "Q2", "2"), ("R_g", "Q2", "1")]
    with pytest.raises(InputError, match="has no respondent column 'RecipientEmail'"):
        rows(file(SURVEY), respondent_column="RecipientEmail")
    with pytest.raises(InputError, match=r"row 4, item 'Q1': '1' is not one .* choice text"):
        read_responses(file(SURVEY), {"Q1": "yes", "Q2": "no"})


def survey(**columns):
    """Each column is its ImportId and then its cells."""
    size = len(next(iter(columns.values()))) - 1
    columns = {"ResponseId": ["_recordId", *(f"R_{n}" for n in range(size))]} | columns
    cells = {n: ["?", json.dumps({"ImportId": c[0]}), *c[1:]] for n, c in columns.items()}
    return pd.DataFrame(cells)


def test_only_ids_are_taken_for_a_surveys_respondents():
    answers = {"Q1": ["QID1", "1", "2", "1"]}
    choice, names = ["QID2", "Yes", "No", "Yes"], ["QID2_TEXT", "A B", "C D", "E F"]
    for cells in choice, names:
        found = rows(table(survey(**answers, participant=cells)), question="Q1")
        assert [who for who, *_ in found] == ["R_0", "R_1", "R_2"]
    with pytest.raises(InputError, match="'id', 'ResponseId' with --respondent-column"):
        rows(table(survey(**answers, id=["id", "7", "7", "7"])))


def test_a_surveys_earliest_attempt_counts_without_response_ids_too():
    dates = ["recordedDate", "2024-05-16 09:00:00", "2024-05-15 09:00:00"]
    twice = survey(Q1=["QID1", "1", "2"], RecordedDate=dates, PROLIFIC_PID=["pid", "p", "p"])
    assert rows(table(twice.drop(columns="ResponseId"))) == [("p", "Q1", "2")]


def test_a_key_can_name_any_question_and_a_pattern_takes_no_typed_text():
    found = survey(
        address=["QID1", "1"],
        Q5_1=["QID5_1", "2"],
        Q5_2_TEXT=["QID5_2_TEXT", "Mine"],
        Q5_3=["QID5_3", "a@example.org"],
    )
    assert rows(table(found), {"address": "1"}) == [("R_0", "address", "1")]
    assert rows(table(found), question="Q5_*") == [("R_0", "Q5_1", "2")]


def test_a_matrix_from_r_is_not_a_legacy_survey():
    matrix = pd.DataFrame(np.eye(10, dtype=int), columns=[f"V{n + 1}" for n in range(10)])
    assert read_responses(table(matrix)).size == "100 answers by 10 respondents to 10 items"


def test_the_warehouses_waves_and_raters():
    assert rows(file("id,item,resp,wave\np,a,0,2\np,a,1,1\np,b,NA,1\np,b,0,2\n")) == [
        ("p", "a", 1),
        ("p", "b", 0),
    ]
    rated = "id,item,resp,rater\np,a,3,r\np,b,2,s\n"
    with pytest.raises(InputError, match="'id', 'rater' with --respondent-column"):
        rows(file(rated))
    assert rows(file(rated), respondent_column="rater") == [("r", "p/a", "3"), ("s", "p/b", "2")]


def test_a_plain_table_imports_without_a_key_or_its_addresses():
    found = rows(file("q1,q2,Email\nyes,no,a@example.org\nno,Yes,b@example.org\nno,yes,\n"))
    assert found[:3] == [("row 2", "q1", "yes"), ("row 2", "q2", "no"), ("row 3", "q1", "no")]


def test_one_filter_one_metric_and_the_latest_run_count():
    both = {"metrics": ["f1", "acc_norm", "acc"], "f1": 0.5, "acc_norm": True}
    log = lines([sample(0, 0.0, "strict", **both), sample(0, 1.0, "loose", **both)])
    logs = {
        f"org__m/samples_sums_{RUN}.jsonl": log,
        "org__m/samples_sums_2025-01-01T00-00-00.1.jsonl": lines([sample(0, 1), sample(1, 1)]),
        f"org__m/samples_prose_{RUN}.jsonl": lines([sample(0, 0.4)]),
    }
    assert rows(zipped(logs)) == [("org/m", "sums/0", 0)]
    summary = import_responses(zipped(logs)).summary
    assert summary.left_out == {"earlier run": 1, "ungraded task": 1}
    assert "Metric 'acc' (not 'acc_norm'), filter 'strict' (not 'loose')." in summary.notes
    for how in {"filter": "loose"}, {"metric": "acc_norm"}:
        assert rows(zipped(logs), **how) == [("org/m", "sums/0", 1)]
    with pytest.raises(InputError, match=r"line 1, item 'sums/0': '0.5' is not 1"):
        read_responses(zipped(logs), metric="f1")


def test_a_missing_score_does_not_change_the_metric():
    both = {"metrics": ["acc", "acc_norm"], "acc_norm": 1}
    log = lines([sample(0, float("nan"), **both), sample(1, 0, **both)])
    assert rows(file(log, "m.jsonl")) == [("m", "1", 0)]
    assert import_responses(file(log, "m.jsonl")).summary.left_out == {"unscored sample": 1}


def test_checkpoints_of_one_model_stay_apart():
    logs = {}
    for step in 1, 0:
        logs[f"step{step}/m/samples_t_{RUN}.jsonl"] = lines([sample(0, step, doc_hash=f"{step}")])
        logs[f"step{step}/m/results_{RUN}.json"] = '{"model_name": "m"}'
    assert rows(zipped(logs)) == [("logs/step0/m", "t/0", 0), ("logs/step1/m", "t/0", 1)]
    assert "content of 1 item differs" in str(import_responses(zipped(logs)).summary)


def test_a_models_tasks_may_lie_in_different_folders():
    logs = {f"{task}/m/samples_{task}_{RUN}.jsonl": lines([sample(0, 1)]) for task in "ab"}
    assert rows(zipped(logs)) == [("m", "a/0", 1), ("m", "b/0", 1)]


def test_a_log_without_the_filter_in_use_is_counted():
    logs = {f"{name}/samples_t_{RUN}.jsonl": lines([sample(0, 1, name)]) for name in "ab"}
    assert import_responses(zipped(logs)).summary.left_out == {"differently filtered log": 1}


def test_a_log_is_graded_by_the_scales_key_if_it_chose_among_its_labels(built):
    _, key, scale = built
    options = {f"gen_args_{n}": {"arg_1": f" {label}"} for n, label in enumerate(key.labels)}
    likely = [["-3.0", "False"], ["-2.0", "False"], ["-1.0", "True"]]
    log = lines(
        sample(n, 0, doc={"pair_id": item}, arguments=options, filtered_resps=likely)
        for n, item in enumerate(key.gold)
    )
    (result,) = scalewright.assess(scale, file(log, "bert.jsonl")).results()
    assert (result["system"], result["accuracy"]) == ("bert", 1)
    assert "Item ids: 'doc.pair_id'" in result["note"]
    assert not read_predictions(file(log, "bert.jsonl"), scale, metric="acc").values.any()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            file('[{"id": 1, "annotator": 2}]'),
            "entry 1 is not a Label Studio task: at data.*JSON-MIN",
        ),
        (file('[{"id": 1,\n "data": {'), "is not JSON: it breaks off .* line 2"),
        (file('{"subject_id": "a", "responses": {}}\n{"subject_id": "b"}'), "line 2 needs"),
        (file('{"subject_id": "a", "responses": {"q": [1]}}'), "line 1, item 'q': '.1.' is not"),
        (file(lines([sample(0, 1), {"doc": 1}])), "line 2 is not a sample"),
        (file("HITId,WorkerId,Answer.a\nH,,x\n"), "row 2, item 'H': the respondent is blank"),
        (file("HITId,WorkerId,Answer.a\n"), "no answers"),
        (file("HITId,WorkerId,Answer.taskAnswers\nH,w,3\n"), "row 2: .* not the JSON of one form"),
        (file("HITId,WorkerId,Answer.a,Reject\nH,w,x,x\n"), "no answers .* 1 rejected assignment"),
        (file("not packed", "logs.zip"), "not a zip file"),
        (zipped({"notes.md": "x"}), "holds no exports"),
        (zipped({"a.csv": "id,a\np,1\n"}), "logs/a.csv is not one"),
    ],
)
def test_bad_exports_name_the_cause_and_the_place(source, message):
    with pytest.raises(InputError, match=message):
        import_responses(source)


def test_archives_that_unpack_to_too_much_are_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10**6)
    blank = b" " * 600_000
    for ending, content in ("jsonl", blank), ("jsonl.gz", gzip.compress(blank)):
        with pytest.raises(InputError, match=r"logs\.zip holds more than the limit of 1 MB"):
            read_responses(zipped({f"{m}/samples_t.{ending}": content for m in "ab"}))
