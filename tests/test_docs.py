import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from annotations.actions.study_files import import_study
from annotations.models.studies import SETTING_NAMES
from tests.support import LABELS, file

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    ("page", "name", "size"), [("library", "scale", 18), ("models", "form", 100)]
)
def test_the_python_examples_run(tmp_path, monkeypatch, page, name, size):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S):
        exec(block, names)
    assert len(names[name].items) == size


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        text = (page.parent / path if path else page).read_text(errors="ignore")
        lines = re.findall(r"^#+ (.*)", text, re.M)
        headings = [re.sub(r"[^\w -]", "", line.lower()).replace(" ", "-") for line in lines]
        assert not anchor or anchor in headings


def test_the_example_study_file_imports(researcher):
    (text,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/files.md").read_text(), re.S)
    study = import_study(file(text), actor=researcher)
    assert (study.answers_per_item, study.keys.last().gold) == (200, {"a": "bad", "b": "good"})


def test_every_setting_is_in_the_manual():
    manual = (ROOT / "docs/studies.md").read_text()
    assert [name for name in SETTING_NAMES if f"`{name}`" not in manual] == []


def test_the_hugging_face_example_speaks_the_apis_language(client, public, monkeypatch, capsys):
    """The model is a stand-in that always says neutral, in the shape of transformers' pipeline."""
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)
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
