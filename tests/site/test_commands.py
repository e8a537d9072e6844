import json
import re
import subprocess
import sys

import pytest

import scalewright
from tests.support import DISCARDED, LABELS, crowd, labelled_crowd, leaderboard, predictions


@pytest.fixture
def files(tmp_path):
    answers, key = labelled_crowd()
    names = {"q0": "<script>[red]x"}
    answers.rename(columns=names).to_csv(tmp_path / "crowd.csv")
    (tmp_path / "key.txt").write_text("".join(f"{names.get(i, i)} {key[i]}\n" for i in key))
    (tmp_path / "lazy.csv").write_text("item,label\n" + "".join(f"{i},neutral\n" for i in key))
    return tmp_path


def test_build_then_score(run, files):
    built = run(
        "build",
        "crowd.csv",
        "--key",
        "key.txt",
        "--by",
        "label",
        "--out",
        "out",
        "--exclude",
        "<script>[red]x",
    )
    assert built.returncode == 0
    assert re.search(r"contradiction +usable +11 of 12", built.stdout)
    assert "<script>[red]x" in built.stdout
    assert "neutral: Round 1" in built.stderr
    report = (files / "out/report.html").read_text()
    assert report.count("Chance of answering item") == 2 * 35
    assert "Rounds of the loop" in report
    assert not re.search(r'<script|<link|<img|(?<!xmlns=")https?:', report)

    flawless, lazy = json.loads(
        run("score", "out/crowd.scale.json", "key.txt", "lazy.csv", "--json").stdout
    )
    assert (flawless["system"], flawless["accuracy"], flawless["ceiling"]) == ("key", 1, True)
    assert lazy["percentile"] < 3 < 85 < flawless["percentile"]
    assert list(lazy["subscales"]) == LABELS
    assert f"{abs(lazy['theta']):.2f}" in run("score", "out/crowd.scale.json", "lazy.csv").stdout
    assert not (files / "home").exists()


def test_a_split_is_proposed_and_annotators_are_forecast(run, files):
    whole = run("build", "crowd.csv", "--key", "key.txt", "--out", "out")
    assert (whole.returncode, "Build again with --by label" in whole.stdout) == (1, True)
    assert "36 of 36 items load most on their own" in (files / "out/report.html").read_text()
    asked = "forecast", "crowd.csv", "--key", "key.txt", "--by", "label", "--precision", "0.05"
    answers, key = labelled_crowd()
    expected = scalewright.forecast(answers, 0.05, key=key, by="label")
    assert json.loads(run(*asked, "--json").stdout)["more"] == expected.more
    assert expected.explanation in run(*asked).stdout


def test_a_benchmark_and_its_short_form(run, tmp_path):
    models = leaderboard(63, 120)
    models[:60].to_csv(tmp_path / "models.csv")
    built = run("build", "models.csv", "--policy", "benchmark", "--out", ".")
    assert all(words in built.stdout for words in ("mis-keyed", "among the 60 models", "random"))
    listed = run("short-form", "models.scale.json", "--size", 20)
    assert "random items" in listed.stderr
    models[60:][listed.stdout.split()].to_csv(tmp_path / "new.csv")
    asked = "short-form", "models.scale.json", "new.csv", "--size", 20
    form = scalewright.build(models[:60], policy="benchmark").scale.short_form(20)
    expected = form.score(models[60:])["accuracy"].tolist()
    found = json.loads(run(*asked, "--json").stdout)["scores"]
    assert [score["accuracy"] for score in found] == pytest.approx(expected)
    assert f"{expected[0]:.1%}" in run(*asked).stdout


def test_probabilities_families_reports_and_exports(run, tmp_path):
    answers, key = labelled_crowd()
    scale = scalewright.build(answers, key=key, by="label").scale
    scale.save(tmp_path / "s.scale.json")
    for name, wrong in (("small", 20), ("large", 4)):
        predictions(scale, wrong).to_csv(tmp_path / f"{name}.csv")
    (tmp_path / "tags.csv").write_text("System;Family;Training size\nsmall;Net;1k\nlarge;Net;50k\n")
    score = "score", "s.scale.json", "small.csv", "large.csv"

    expected = scalewright.assess(scale, tmp_path / "large.csv").results(items=True)[0]
    assert json.loads(run(*score, "--json", "--items").stdout)[1] == json.loads(
        json.dumps(expected)
    )
    printed = run(*score, "--tags", "tags.csv", "--report", "r.html").stdout
    assert (
        f"large: Hellinger distance to the crowd: mean {expected['hellinger']['mean']:.3f}"
        in printed
    )
    assert "Cumulative change, hard items" in (tmp_path / "r.html").read_text()
    assert re.search(
        r"Net +hard +50k +77.8% +\+77.8", run(*score, "--tags", "tags.csv", "--families").stdout
    )
    assert "No system has both a family" in run(*score, "--families").stderr

    assert run("export", "s.scale.json", "--to", "py-irt", "--out", "out").returncode == 0
    assert (tmp_path / "out/s-3-neutral.py-irt.json").read_text() == scale.export(
        "py-irt", "neutral"
    )


def test_a_refused_build_writes_a_report_and_no_scale(run, files):
    result = run("build", "crowd.csv", "--key", "key.txt", "--out", "out", "--json")
    assert (result.returncode, json.loads(result.stdout)["verdict"]) == (1, "multidimensional")
    assert [path.name for path in (files / "out").iterdir()] == ["report.html"]


def test_bad_input_gets_one_line_and_writes_nothing(run, files):
    result = run("build", "crowd.csv", "--out", "out")
    assert result.returncode == 2
    assert re.match(r"Error: crowd.csv, row 2, .*--key", result.stderr.splitlines()[-1])
    assert not (files / "out").exists()


def test_a_system_without_a_score_is_null_in_json(run, tmp_path):
    scalewright.build(crowd(300, 12)[0]).scale.save(tmp_path / "s.scale.json")
    (tmp_path / "p.csv").write_text("system,item,correct\na,0,1\nb,0,\n")
    first, second = json.loads(run("score", "s.scale.json", "p.csv", "--json").stdout)
    assert (first["missing"], second["theta"]) == (11, None)


@pytest.mark.parametrize(("group", "suffix"), [(5, ""), (5, "_coded"), (4, ""), (4, "_coded")])
def test_the_papers_files_as_published(run, nli, reference, group, suffix):
    exclude = [f"--exclude={item}" for item in DISCARDED if group == 5]
    data = nli / f"irt_file_{group}{suffix}.csv", "--key", nli / f"group_{group}.txt"
    result = json.loads(
        run("build", *data, "--by", "label", "--out", "out", "--json", *exclude).stdout
    )
    assert [subset["name"] for subset in result["subsets"]] == LABELS
    for subset in result["subsets"]:
        name = f"{group}GS {subset['name']}"
        if name == "4GS entailment":
            assert result["notes"] == ["No subscale for entailment: multidimensional."]
        elif suffix:
            assert subset["kept"] == reference[name]["loop"]["retained"]
        else:
            # Here `na` is missing, where the authors coded it as wrong.
            assert len(subset["kept"]) == len(reference[name]["loop"]["retained"])


def test_help_imports_nothing_heavy():
    code = "import sys, scalewright_site.cli; print({'numpy', 'django', 'celery'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
