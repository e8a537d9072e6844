import json
import re
import shlex
import sys
from itertools import takewhile
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from annotations.actions.items import upload_items
from annotations.actions.studies import create_study, open_study
from annotations.actions.study_files import import_study
from annotations.models.studies import SETTING_NAMES
from scalewright_site.cli import app
from scalewright_site.demo import news
from tests.support import LABELS, file, work

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    ("page", "name", "size"), [("library", "scale", 18), ("models", "form", 100)]
)
def test_the_python_examples_run(tmp_path, monkeypatch, page, name, size):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(f"docs/{page}.md", "python"):
        exec(block, names)
    assert len(names[name].items) == size


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("scalewright ")
    ]


def test_the_tutorial_does_what_it_says(tmp_path, monkeypatch, researcher):
    monkeypatch.chdir(tmp_path)
    study = create_study(title="Tutorial", kind="text", actor=researcher)
    upload_items(study, file(dedent(*blocks("docs/tutorial.md", "csv"))), actor=researcher)
    open_study(study, actor=researcher)
    assert work(study).state == "finished"

    exec(*blocks("docs/tutorial.md", "python"), {})
    built, scored = (
        json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
        for words in commands("docs/tutorial.md")
    )
    assert [row["item"] for row in built["subsets"][0]["removed"]] == ["q0"]
    assert scored[0]["theta_low"] < 1 < scored[0]["theta_high"]


def test_the_language_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks("docs/language.md", "python")), names := {})
    assert set(names["models"]) >= {"en", "de"}


def test_the_diversity_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    articles = news.simulated_articles(rng := np.random.default_rng(0))
    behaviors, rankings = news.simulated_readers(articles, rng)
    tables = (
        articles[["title"]].assign(
            category="news", subcategory="any", story=1, activation=0.5, complexity=50
        ),
        behaviors,
        *rankings.values(),
    )
    for table, name in zip(
        tables, ["news.tsv", "behaviors.tsv", "nrms.txt", "lstur.txt"], strict=False
    ):
        table.to_csv(name, sep="\t", index=table.index.name is not None)
    exec(*blocks("docs/diversity.md", "python"), names := {})
    assert 0 <= names["result"].scores["nrms"]["calibration_topic"].mean < 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_exists_with_its_options(page):
    for words in commands(page):
        path = takewhile(lambda word: re.fullmatch("[a-z-]+", word) and word[0] != "-", words[:2])
        path = [*path, "identify"][: 2 if words[0] == "language" else -1]  # its default
        shown = CliRunner().invoke(app, [*path, "--help"])
        assert shown.exit_code == 0, words
        assert [w for w in re.findall(r"--[a-z-]+", " ".join(words)) if w not in shown.stdout] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        text = (page.parent / path if path else page).read_text(errors="ignore")
        lines = re.findall(r"^#+ (.*)", text, re.M)
        headings = [re.sub(r"[^\w -]", "", line.lower()).replace(" ", "-") for line in lines]
        assert not anchor or anchor in headings


def test_the_example_study_file_imports(researcher):
    (text,) = blocks("docs/files.md", "json")
    study = import_study(file(text), actor=researcher)
    assert (study.answers_per_item, study.keys.last().gold) == (200, {"a": "bad", "b": "good"})


def test_every_setting_is_in_the_manual():
    manual = (ROOT / "docs/studies.md").read_text()
    assert [name for name in SETTING_NAMES if f"`{name}`" not in manual] == []


def test_the_hugging_face_example_speaks_the_apis_language(client, public, monkeypatch, capsys):
    """The model is a stand-in that always says neutral, in the shape of transformers' pipeline."""
    (code,) = blocks("docs/api.md", "python")
    scores = [{"label": label, "score": float(label == "neutral")} for label in LABELS]
    requests = SimpleNamespace(
        get=client.get,
        post=lambda url, files: client.post(url, {"file": file(*files["file"][::-1])}),
    )
    monkeypatch.setitem(sys.modules, "requests", requests)
    monkeypatch.setitem(
        sys.modules, "transformers", SimpleNamespace(pipeline=lambda *_, **__: lambda pair: scores)
    )
    exec(code.replace("scales/2", f"scales/{public.pk}"), {})
    assert "'accuracy': 0.333" in capsys.readouterr().out
