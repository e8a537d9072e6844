import gzip
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer import Typer
from typer.testing import CliRunner

from scalewright import InputError
from scalewright.evaluation.diversity import Recommendations, read_propensities
from scalewright.formats.news import blocks
from scalewright_site.cli.diversity import diversity
from tests.support import file

NEWS = (
    'N1\tsports\tgolf\t"A great win, says the champion\t\t\t[]\t[]\n'
    "N2\tnews\tus\tThe council meets on Monday\tIt will discuss the budget.\t\t[]\t[]\n"
    'N3\tnews\tus\t"Terrible" floods hit the coast\tMany people have left their homes.\t\t[]\t[]\n'
)
BEHAVIORS = (
    "1\tU1\t11/15/2019 8:55:22 AM\tN2 N1\tN1-0 N2-1 N3-0\n"
    "2\tU2\t11/15/2019 1:02:03 PM\t\tN3-1 N1-0\n"
)
RANKS = "1 [2,3,1]\n2 [1,2]\n"
LONG = "impression;article;score\n2;N1;0,1\n1;N2;-3\n1;N3;0,9\n1;N1;0,5\n2;N3;7\n"


def read(news=NEWS, behaviors=BEHAVIORS, ranks=RANKS):
    news, behaviors, ranks = (
        file(each, name) if isinstance(each, str) else each
        for each, name in ((news, "news.tsv"), (behaviors, "behaviors.tsv"), (ranks, "ours.txt"))
    )
    return Recommendations.read(news, behaviors, [ranks])


def in_order(lists, articles):
    rows = [lists[slice(row, row + 1)] for row in range(len(lists))]
    return [" ".join(articles[row.articles[np.argsort(row.ranks)]]) for row in rows]


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"behaviors": "\ufeff\r\n" + BEHAVIORS.replace("\n", "\r\n\r\n"), "news": NEWS * 2},
        {"behaviors": file(gzip.compress(BEHAVIORS.encode()), "b.tsv.gz")},
        {"behaviors": BEHAVIORS.replace("\t", ",")},
        {
            "behaviors": "Our log\n\nUser ID,Impression,History,Candidates,Clicked\n"
            "U1,1,\"['N2', 'N1']\",N1;N2;N3,N2\nU2,2,[],N3;N1,N3\n"
        },
        {"ranks": "2 [1, 2]\n1 [2, 3, 1]"},
        {"ranks": LONG},
        {
            "ranks": file(
                '{"impr_index": 1, "pred_rank": [2,3,1]}\n{"impr_index": 2, "pred_rank": [1,2]}',
                "ours.json",
            )
        },
    ],
)
def test_minds_files_and_plain_tables_say_the_same(given, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5)  # a block for each line
    found = read(**given)
    log = found.log
    assert in_order(found.rankings["ours"], log.articles) == ["N3 N1 N2", "N3 N1"]
    assert in_order(log.history, log.articles) == ["N1 N2", ""]
    assert in_order(log.clicks, log.articles) == ["N2", "N3"]


def test_ids_may_be_long_alike_and_end_like_a_click():
    ids = ["2024/01/01/störy-1", "2024/01/01/störy-0", "2024/01/01/stö", "2024/01/"]
    news = "id,topic\n" + "".join(f"{name},x\n" for name in ids)
    log = read(news, f"1\tu\t\t\t{' '.join(ids)}", "1 [1,2,3,4]").log
    assert (in_order(log.pool, log.articles), len(log.clicks.articles)) == ([" ".join(ids)], 0)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"ranks": "1 [2,3,1]\n2 [1]"}, "ours.txt, row 2 has 1 rank, and its impression has 2"),
        ({"ranks": "1 [2,2,1]\n2 [1,2]"}, "row 1: the ranks .* a rank of its own"),
        ({"ranks": "1 [2,3,1]\n2 [0,1]"}, "row 2: the ranks .* from 1 up"),
        ({"ranks": "1 [2,3,1]"}, "no ranking for 1 impression of the behaviors file: '2'"),
        ({"ranks": RANKS * 2}, "more than one ranking"),
        ({"ranks": RANKS + "\n9 [1]"}, "row 4: the impression '9' is not in the behaviors"),
        ({"ranks": LONG + "1;N9;2"}, "row 7: the article 'N9' is in neither"),
        ({"ranks": LONG + "1;N1;2"}, "row 7: .* twice"),
        ({"ranks": "impression;item;score\n1;N1;1,200\n1;N2;900"}, "'1,200' is not a number"),
        ({"ranks": ""}, "ours.txt is empty"),
        ({"behaviors": BEHAVIORS + "3\tU3\tN1"}, "row 3 does not have the columns"),
        ({"behaviors": BEHAVIORS * 2}, "more than one row for the impression '1'"),
        ({"behaviors": BEHAVIORS.replace("11/15", "15/11")}, "row 1: the time '15/11"),
        ({"behaviors": BEHAVIORS.replace("N", "X")}, "None of the articles"),
        ({"behaviors": "impression,user,pool,clicked\n1,u,N1 N2,0 1"}, "'clicked' must list"),
        ({"behaviors": NEWS}, "row 1 does not have the columns of MIND's file of behaviors"),
        ({"news": "article,topic\nN 1,x"}, "row 2: the article 'N 1' has a space"),
        ({"news": NEWS + "N1\tnews\tus\tAnother"}, "row 4: the article 'N1' has an earlier row"),
    ],
)
def test_faults_are_named_with_their_place(given, message):
    with pytest.raises(InputError, match=message):
        read(**given)


def test_propensities_are_told_apart_from_the_appeal_of_what_is_put_first():
    appeal, looks = np.array([0.5, 0.2, 0.1]), np.array([1, 0.5, 0.25])
    article, position = np.divmod(np.arange(9), 3)
    views = np.where(article == position, 8000, 1000)
    clicks = views * appeal[article] * looks[position]
    log = pd.DataFrame({"article": article, "position": position, "views": views, "clicks": clicks})
    assert_allclose(read_propensities(log), looks, 1e-4)
    assert read_propensities(log.drop(columns="article"))[1] < 0.3
    assert read_propensities(file("position,propensity\n2,0.2\n1,0.8")) == (1, 0.25)
    with pytest.raises(InputError, match=r"the views '1\.000' is not a whole number"):
        read_propensities(file("position;clicks;views\n1;30;1.000\n2;9;900"))
    with pytest.raises(InputError, match="no row for position 2"):
        read_propensities(file("position,clicked\n1,true\n3,false"))


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answers = "respondent,item,label\n" + "".join(
        f"{who},N{n},{('mayor', 'migrant')[n == 3]}\n" for who in "pqr" for n in (1, 2, 3)
    )
    files = {"n.tsv": NEWS, "b.tsv": BEHAVIORS, "c.csv": LONG, "answers.csv": answers}
    for name, text in (files | {"a/prediction.txt": RANKS, "b/prediction.txt": RANKS}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    app = Typer()
    app.command()(diversity)

    def run(more):
        given = f"--news n.tsv --behaviors b.tsv --predictions {more}".split()
        return CliRunner().invoke(app, given, catch_exceptions=False).stdout

    found = json.loads(
        run(
            "a/prediction.txt b/prediction.txt --predictions c.csv --json --report out/r.html "
            "--labels voices=answers.csv --meaning voices:migrant=minority,mayor=majority "
            "--discount none --smoothing 0 --cutoff 1 --also subcategory=pool"
        )
    )
    assert {"a/prediction", "b/prediction", "c", "random baseline"} < set(found)
    # (½, ½) against (1, 0) is √(1.5 − ¾ log₂3).
    assert found["c"]["calibration_topic"]["mean"] == pytest.approx(0.557923045)
    assert found["c"]["alternative_voices"]["direction"]["recommended"] == 1
    assert found["c"]["representation"]["mean"] is None
    assert found["c"]["fragmentation"]["mean"] == 0
    assert found["c"]["subcategory_vs_pool"]["sensitivity"]["cut-off none"] == 0
    assert "Representation: not computed" in (tmp_path / "out/r.html").read_text()
    printed = run("c.csv --sensitivity")
    assert "1 of 2 impressions could not be scored" in printed
    assert "Activation, from the strength of sentiment in the text" in printed
    assert "divergence hellinger" in printed
