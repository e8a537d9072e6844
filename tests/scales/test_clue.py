"""Each CLUE task as a study: from its own files to a scale that scores its submissions."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

from annotations.actions import Refused, annotating, entering, keys, studies
from annotations.actions.items import Reading, draw_sample, upload_items
from annotations.actions.responses import upload_responses
from annotations.actions.study_files import copy_study, export_study
from annotations.analysis.dashboard import dashboard
from annotations.analysis.tally import Tally
from annotations.models import Study
from annotations.models.items import current_key
from scales.actions import systems
from scalewright import InputError
from scalewright.formats import clue
from scalewright.formats.clue_studies import item_id, kind_and_labels
from scalewright.formats.items import item_table, read_items
from scalewright.tasks.kinds import KINDS
from tests.support import crowd, file, publish

FILES = dict.fromkeys(clue.TASKS, "dev") | {"c3": "m-dev", "chid": "fewclue_dev"}
CHID = [
    {"content": [f"#idiom{2 * n:06}#，", f"#idiom{2 * n + 1:06}#。"], "candidates": list("甲乙丙")}
    for n in range(12)
]


@pytest.fixture
def path(nli):
    return lambda task, name=None: nli.parent / "clue" / task / f"{name or FILES[task]}.json.gz"


def new_study(task, actor):
    return studies.create_study(title=task, kind=kind_and_labels(task)[0], actor=actor)


@pytest.mark.parametrize("task", clue.TASKS)
def test_a_tasks_file_gives_items_that_show_nothing_of_the_answer(task, path):
    examples, kind = clue.read_examples(task, path(task)), KINDS[kind_and_labels(task)[0]]
    items = read_items(item_table(path(task)), kind)
    # A few of CMRC2018's questions have no reference that is in their passage.
    assert len(items.problems) <= 10 * (task == "cmrc2018")
    assert len(items.rows) + len(items.problems) == len(examples)
    by_id = {item_id(example): example for example in examples}
    for row in items.rows:
        assert row.content.keys() <= {field.name for field in kind.fields}
        assert bool(row.gold) == (by_id[row.name].gold is not None)
        if description := by_id[row.name].description:
            assert row.gold == f"{description} [{by_id[row.name].gold}]"


def test_a_tasks_file_says_which_kind_of_study_it_needs(empty_study, researcher, path):
    with pytest.raises(InputError, match=r"CLUENER.*change the kind of item to 'Entities marked"):
        upload_items(empty_study, path("cluener"), actor=researcher)


def first_lines(task, path, n=12):
    """The start of a task's file, in its own layout."""
    text = gzip.decompress(path(task).read_bytes()).decode()
    if task == "c3":
        return json.dumps(json.loads(text)[:n])
    if task == "cmrc2018":
        return json.dumps({"data": json.loads(text)["data"][:4]})
    return "\n".join(text.split("\n")[:n])


@pytest.mark.parametrize("task", ["tnews", "wsc", "c3", "chid", "cmrc2018", "cluener"])
def test_a_task_becomes_a_scale_that_scores_its_submission(task, path, researcher, admin, finish):
    study, answers = new_study(task, researcher), None
    text = "\n".join(map(json.dumps, CHID)) if task == "chid" else first_lines(task, path)
    upload_items(study, file(text, "dev.json"), actor=researcher)
    if task == "chid":
        answers = json.dumps({f"#idiom{n:06}#": n % 3 for n in range(24)})
        keys.upload_gold(study, file(answers, "dev_answer.json"), actor=researcher)
    examples = clue.read_examples(task, file(text), answers and file(answers))
    key = current_key(study)
    assert export_study(copy_study(study, actor=researcher)).count('"gold"') == len(examples)

    def other(gold):
        wrong = {"excerpt": "别的", "letters": gold[::-1], "entities": "[]"}
        return wrong[key.answers] if key.form else key.labels[key.labels.index(gold) - 1]

    right = crowd(500, len(key.gold))[0].T
    first = key.form.references if task == "cmrc2018" else lambda gold: [gold]
    given = {
        item: np.where(marks, first(gold)[0], other(gold))
        for (item, gold), marks in zip(key.gold.items(), right, strict=True)
    }
    table = pd.DataFrame(given).rename_axis("respondent").add_prefix("p", axis=0)
    upload_responses(study, file(table.to_csv()), actor=researcher)
    scale = publish(finish(study, by_label=False), admin)

    said = [e.gold[0] if task == "cmrc2018" else e.gold for e in examples]
    at = [item_id(e) for e in examples].index(scale.load().asked[0])
    slips = {"cmrc2018": "", "cluener": [], "chid": said[at][::-1]}
    said[at] = slips.get(task, next(each for each in said if each != said[at]))
    submission = file(clue.submission_text(task, examples, said), f"{task}_predict.json")
    (result,) = systems.try_out(scale, submission, systems.Tags())
    assert [row["item"] for row in result["items"] if not row["correct"]] == [item_id(examples[at])]
    assert not result["missing_items"]


@pytest.fixture
def entities(researcher):
    study = studies.create_study(title="Names", kind="entities", checks_each=0, actor=researcher)
    row = {"item": "a", "text": "😀=𠮷田在北京", "gold": [[1, 4, "name"], [5, 7, "place"]]}
    upload_items(study, file(json.dumps(row), "a.jsonl"), actor=researcher)
    studies.open_study(study, actor=researcher)
    return Study.objects.get(pk=study.pk)


def give(study, *sent):
    return annotating.answer(annotating.find_seat(entering.join(study).token), 0, *sent)


@pytest.mark.parametrize("sent", ["", "{}", '[[0, 99, "name"]]', '[[0, 1, "x"]]', "[" * 10**5])
def test_an_answer_that_is_no_list_of_spans_is_not_stored(entities, sent):
    with pytest.raises(Refused):
        give(entities, sent)
    assert Tally(entities).answers.empty


def test_spans_are_graded_compared_and_exported(entities, client, researcher):
    for sent in '[[5, 7, "place"], [1, 4, "name"]]', '[[1, 4, "name"]]', "[]":
        give(entities, sent)
    # Of the three pairs, one shares one span: F1 = 2·1 / ((2 + 1) + (2 + 0) + (1 + 0)).
    assert dashboard(Tally(entities))["agreement"]["pairwise_f1"] == pytest.approx(1 / 3)
    client.force_login(researcher)
    url, item = entities.get_absolute_url(), entities.items.get()
    rows = client.get(f"{url}export/?layout=spans").getvalue().decode("utf-8-sig").splitlines()
    assert [row.split(",", 2)[2] for row in rows] == [
        "start,end,type,text,correct",
        "1,4,name,'=𠮷田,1",
        "5,7,place,北京,1",
        "1,4,name,'=𠮷田,0",
        ",,,,0",
    ]
    person = entities.annotators.first()
    for page in f"{url}items/", item.get_absolute_url(), f"{url}annotators/{person.pk}/":
        assert "=𠮷田 (name), 北京 (place)" in client.get(page).text
    assert "Change the gold answer" in client.post(item.get_absolute_url(), {"gold": ""}).text
    client.post(item.get_absolute_url(), {"gold": "[]"})
    assert list(Tally(entities).answers["right"]) == [0, 0, 1]


def test_a_sample_of_open_items_needs_no_strata(researcher, path):
    study = new_study("cluener", researcher)
    upload_items(study, file(first_lines("cluener", path), "d.json"), Reading(), actor=researcher)
    assert draw_sample(study, strata={}, size=5, seed=1, actor=researcher) == "drew 5 items of 12"
