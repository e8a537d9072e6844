import json

import pytest
from typer.testing import CliRunner

from scalewright import InputError
from scalewright_site.cli.language import app

ENGLISH, GERMAN = "Well, the rain stopped at last.", "Na ja, der Regen hat endlich aufgehört."


@pytest.fixture
def language(tmp_path, monkeypatch):
    """In this process, so that the models load once."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, **more):
        return CliRunner().invoke(app, arguments, catch_exceptions=False, **more).stdout

    return invoke


def answers(printed, field="language"):
    return {row["row"]: row[field] for row in json.loads(printed)}


def test_a_text_needs_no_subcommand(run):
    done = run("language", f"\x1b[2J{GERMAN}")
    assert "de         German" in done.stdout
    assert "\x1b" not in done.stdout


def test_lines_columns_and_standard_input(language, tmp_path):
    lines = f"\ufeff{ENGLISH}\r\n\r\n{GERMAN}\r\n42\r\n".encode()
    (tmp_path / "a.txt").write_bytes(lines)
    expected = {1: "en", 3: "de", 4: ""}
    assert answers(language("a.txt", "--json")) == expected
    assert answers(language("--json", "-", input=lines)) == expected
    assert "none: too short" in language("--file", "a.txt")

    (tmp_path / "b.csv").write_text(f"Items\nid;Premise\n1;{ENGLISH}\n2;{GERMAN}\n")
    with pytest.raises(InputError, match=r"only 'id', 'Premise'\. Name one with --column"):
        language("b.csv")
    found = language("b.csv", "--column", "premise", "--expect", "English", "--json")
    assert answers(found, "verdict") == {3: "match", 4: "mismatch"}
    (tmp_path / "c.txt").write_text(f"{ENGLISH}\n" * 300 + "=1+1")
    *_, plain, formula = (line.split("\t") for line in language("c.txt").splitlines())
    assert (plain[:3], formula[1]) == (["300", ENGLISH, "en"], "'=1+1")


def test_controls(language):
    def best(*options):
        return answers(language("hand", "-c", "en,de", "--json", *options), "best")[1]

    assert (best("--boost", "de=0.9"), best("--prior", "English=0.999")) == ("de", "en")
    assert "none: too short" in language("hand", "--min-length", "5")


def test_train_tune_and_use(language, tmp_path):
    (tmp_path / "English.txt").write_text(ENGLISH)
    (tmp_path / "more.tsv").write_text(f"de\t{GERMAN}\nde\tGuten Tag\n")
    assert "2 models" in language("train", "English.txt", "more.tsv", "--out", "mine")
    assert sorted(path.name for path in (tmp_path / "mine").iterdir()) == ["de.lm", "en.lm"]

    rows = [
        f"{text} {n}\t{code}\n"
        for n in range(15)
        for text, code in [(ENGLISH, "en"), (GERMAN, "de")]
    ]
    (tmp_path / "labelled.tsv").write_text("Text\tLanguage\n" + "".join(rows))
    assert "100.0%" in language("tune", "labelled.tsv", "--models", "mine", "--out", "p.json")
    used = language("der Regen", "--models", "mine", "--profile", "p.json", "--json")
    assert answers(used) == {1: "de"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "Cannot read missing.csv"),
        (["hello", "--boost", "en"], "as in en=0.14"),
        (["hello", "--expect", "en", "-c", "de"], "fixed rules"),
        (["caf\udce9", "--json"], "not UTF-8"),
        (["--json"], "either a text or a file"),
    ],
)
def test_mistakes_are_named(language, arguments, message):
    with pytest.raises(InputError, match=message):
        language(*arguments)
