import gzip
import json
import subprocess
import sys
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import torch

import scalewright
import scalewright_site
from scalewright import InputError, Key
from scalewright.baselines import data, runs, training
from scalewright.baselines.data import read_task
from scalewright.baselines.settings import settings_for
from scalewright.evaluation.growth import families_of
from scalewright.formats.clue import TASKS
from scalewright.formats.clue_studies import kind_and_labels
from scalewright.formats.items import item_table, read_items
from scalewright.tasks.kinds import KINDS
from tests.support import labelled_crowd

ANSWERS = {"cmrc2018": "excerpt", "chid": "letters", "cluener": "entities"}
QUICK = ("--epochs", 1, "--max-length", 48, "--full-precision")


def rows_of(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


@pytest.mark.parametrize("task", TASKS)
def test_each_task_trains_predicts_and_evaluates(task, baseline, encoder, sample, tmp_path):
    file, run, out = sample(task), tmp_path / "run", tmp_path / "out"
    (trained,) = baseline(
        "train", task, file, "--dev", file, "--model", encoder, "--out", run, *QUICK, "--json"
    )
    baseline("predict", run, file, "--out", out)
    found = baseline(
        "evaluate", task, file, out / f"{TASKS[task].submission}_predict.json", "--json"
    )
    assert found == baseline("evaluate", task, file, out / "predictions.jsonl", "--json")
    questions = sum(example.gold is not None for example in read_task(task, file))
    assert found == trained["best"]["dev"] | {"questions": questions, "unanswered": 0}

    # A study made from the same file takes the predictions, and its scale's items get the same.
    kind = KINDS[kind_and_labels(task)[0]]
    items = read_items(item_table(file), kind)
    key = Key({row.name: row.gold for row in items.rows}, items.labels, answers=ANSWERS.get(task))
    scale = SimpleNamespace(key=key, pool=list(key.gold))
    read = scalewright.read_predictions(out / "predictions.jsonl", scale)
    assert (set(read.items), read.note) == (set(key.gold), "")
    assert (read.probabilities is None) == (task in ANSWERS)
    shown = [json.dumps({"item": row.name, **kind.in_full(row.content)}) for row in items.rows]
    (tmp_path / "items.jsonl").write_text("\n".join(shown))
    baseline("predict", run, tmp_path / "items.jsonl", "--out", tmp_path)
    assert rows_of(tmp_path / "predictions.jsonl") == rows_of(out / "predictions.jsonl")

    for row in rows_of(out / "predictions.jsonl"):
        if chances := {name[2:]: p for name, p in row.items() if name.startswith("p_")}:
            assert list(chances) == list(TASKS[task].labels or "ABCD")
            assert sum(chances.values()) == pytest.approx(1, abs=1e-3)
            assert chances[row["prediction"]] == max(chances.values())
        else:
            assert task == "cluener" or 0 < row["confidence"] <= 1


def test_chid_in_clues_own_layout_finds_its_answers(baseline, encoder, nli, tmp_path):
    file, key = (nli.parent / f"clue/chid/example{end}.json.gz" for end in ("", "_answer"))
    baseline("train", "chid", file, "--dev", file, "--model", encoder, "--out", tmp_path, *QUICK)
    baseline("predict", tmp_path, file, "--out", tmp_path)
    (row,) = rows_of(tmp_path / "predictions.jsonl")
    assert len(set(row["prediction"].split())) == 7
    assert [row["item"]] == item_table(file).column("item").tolist()
    found = baseline("evaluate", "chid", key, tmp_path / "chid11_predict.json", "--json")
    assert found == baseline("evaluate", "chid", file, tmp_path / "predictions.jsonl", "--json")
    assert found["questions"] == 7


@pytest.mark.parametrize(
    ("task", "size", "repeats"),
    [("tnews", 4, 120), ("c3", 4, 40), ("cmrc2018", 2, 15), ("cluener", 3, 150)],
)
def test_each_head_can_overfit_a_few_examples(task, size, repeats, encoder, sample, tmp_path):
    examples = read_task(task, sample(task))[:size]
    chosen = {"batch_size": 4, "accumulate": 1, "max_length": 128, "mixed_precision": False}
    settings = settings_for(task, encoder, epochs=1, learning_rate=0.002, **chosen)
    (run,) = runs.train(settings, examples * repeats, examples, tmp_path)
    assert run.best.score == 100


class Killed(Exception):
    pass


@pytest.mark.parametrize("stage", ["Epoch 2 of 3: 2 of", "Epoch 2 of 3, on dev"])
def test_a_killed_run_ends_as_an_unbroken_one(stage, encoder, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(training, "SECONDS_BETWEEN_REPORTS", 0)
    examples, said = read_task("tnews", sample("tnews", 12)), []
    settings = settings_for(
        "tnews", encoder, epochs=3, batch_size=2, accumulate=2, learning_rate=0.01
    )

    def kill(message):
        if message.startswith(stage):
            raise Killed

    unbroken = runs.train(settings, examples, examples, tmp_path / "a")
    with pytest.raises(Killed):
        runs.train(settings, examples, examples, tmp_path / "b", say=kill)
    assert runs.train(settings, examples, examples, tmp_path / "b", say=said.append) == unbroken
    assert said[1] == f"Resuming after step {6 if 'dev' in stage else 4} of 9"
    torch.testing.assert_close(
        *(training.load(tmp_path / n / "best.pt") for n in "ab"), rtol=0, atol=0
    )
    assert not (tmp_path / "b/checkpoint.pt").exists()


def test_the_best_epoch_is_kept_and_another_run_cannot_replace_it(sample, tmp_path, monkeypatch):
    examples = dev = read_task("ocnli", file := sample("ocnli", 30))
    scores, answers = iter([10, 30, 20]), []
    monkeypatch.setattr(
        training, "metrics", lambda *given: answers.append(given[2]) or {"accuracy": next(scores)}
    )
    settings = settings_for("ocnli", "bow", epochs=3, learning_rate=3e-4)
    (run,) = runs.train(settings, examples, dev, tmp_path / "run")
    runs.predict(tmp_path / "run", file, tmp_path)
    kept = [row["prediction"] for row in rows_of(tmp_path / "predictions.jsonl")]
    assert (run.best.number, [kept == each for each in answers]) == (2, [False, True, False])

    with pytest.raises(InputError, match="differs in seed, data"):
        runs.train(settings.model_copy(update={"seed": 1}), examples[1:], dev, tmp_path / "run")


def test_accumulated_batches_take_the_step_of_one_large_batch(sample, tmp_path):
    examples, losses = read_task("afqmc", sample("afqmc", 10)), []
    for size, accumulate in (10, 1), (4, 3):
        settings = settings_for("afqmc", "bow", epochs=3, batch_size=size, accumulate=accumulate)
        (run,) = runs.train(settings, examples, examples, tmp_path / str(size))
        losses.append([epoch.loss for epoch in run.epochs])
    assert losses[1] == pytest.approx(losses[0], rel=1e-4)


def test_weights_that_would_run_code_are_refused(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"weight": Touch()}, tmp_path / "best.pt")
    with pytest.raises(InputError, match="holds more than weights"):
        training.load(tmp_path / "best.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("model", ["lstm", "bow"])
def test_a_series_of_sizes_reaches_the_size_chart(model, baseline, nli, tmp_path):
    with gzip.open(nli.parent / "nli-text/train.jsonl.gz", "rb") as file:
        (tmp_path / "snli.jsonl").write_bytes(b"".join(islice(file, 300)))
    sizes = ("--size", 30, "--size", "0.1k", "--size", "all")
    trained = baseline(
        "train", "snli", tmp_path / "snli.jsonl", "--model", model, *sizes,
        *("--epochs", 1, "--out", tmp_path / "run", "--json"),
    )  # fmt: skip
    sizes = [run["training_size"] for run in trained]
    assert sizes[:2] == [30, 100]
    assert 250 < sizes[2] < 290  # the rest are held out

    crowd, gold = labelled_crowd(300)
    scale = scalewright.build(crowd, key=gold, by="label").scale
    items = pd.read_csv(Path(scalewright_site.__file__).parent / "demo/inference.csv")
    items[: len(gold)].assign(item=list(gold)).to_csv(tmp_path / "items.csv", index=False)
    baseline("predict", tmp_path / "run", tmp_path / "items.csv", "--out", tmp_path)
    results = scalewright.assess(scale, tmp_path / "predictions.jsonl").results(items=True)
    assert [result["system"] for result in results] == [f"{model}-{size}" for size in sizes]
    assert all(result["hellinger"] for result in results)
    trends = families_of(scale, results)
    assert {(c["family"], c["training_size"]) for c in trends["changes"]} == {
        (model, n) for n in sizes
    }


def test_snli_is_read_in_pieces_that_keep_ids_and_places(tmp_path, monkeypatch):
    monkeypatch.setattr(data, "LINES_AT_ONCE", 2)
    rows = [
        {"pairID": f"p{n}", "sentence1": "A.", "sentence2": "B.", "gold_label": label}
        for n, label in enumerate(["neutral", "-", "Entailment.", "maybe"])
    ]
    file = tmp_path / "snli_1.0_train.jsonl"
    file.write_text("\n".join(map(json.dumps, rows[:3])))
    found = [(example.id, example.gold) for example in read_task("snli", file)]
    assert found == [("p0", "neutral"), ("p1", None), ("p2", "entailment")]
    file.write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(InputError, match="row 4: the label 'maybe'"):
        read_task("snli", file)
    file.write_text(json.dumps(rows[0] | {"sentence2": " "}))
    with pytest.raises(InputError, match="row 1: the premise or the hypothesis is blank"):
        read_task("snli", file)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--model", "lstm"), "takes pairs of texts"),
        (("--epochs", 0), "at epochs: Input should be greater than 0"),
        (("--size", 9), "only 8 examples"),
        (("--size", "many"), "In --size"),
        (("--model", Path(__file__).parent), "Cannot load the encoder"),
    ],
)
def test_a_run_that_cannot_start_leaves_nothing(options, message, baseline, sample, tmp_path):
    file = sample("tnews")
    with pytest.raises(InputError, match=message):
        baseline("train", "tnews", file, "--dev", file, "--out", tmp_path / "run", *options)
    assert not (tmp_path / "run").exists()


def test_without_the_extra_evaluate_works_and_train_says_what_to_install(sample):
    code = (
        "import sys; sys.modules.update(torch=None, transformers=None)\n"
        "from scalewright_site.cli.baseline import app\n"
        "app(['evaluate', 'tnews', *sys.argv[1:] * 2, '--json'], standalone_mode=False)\n"
        "app(['train', 'tnews', sys.argv[1], '--out', 'run'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, sample("tnews")], capture_output=True, text=True
    )
    assert json.loads(done.stdout) == {"accuracy": 100, "questions": 8, "unanswered": 0}
    assert "pip install 'scalewright[baselines]'" in " ".join(done.stderr.split())
