import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from django.test import Client

import scalewright
from annotations.actions import entering, items, paying
from annotations.actions.annotators import decide
from annotations.actions.entering import Arrival
from annotations.actions.items import Reading, upload_items
from annotations.actions.keys import correct_gold, key_by_crowd
from annotations.actions.responses import upload_responses
from annotations.analysis import sheets
from annotations.analysis.flags import flags
from annotations.analysis.tally import Tally
from annotations.models import Answer, AuditEntry, Report, User
from scalewright import InputError
from tests.support import (
    accept,
    crowd,
    file,
    items_csv,
    labelled_crowd,
    on_the_board,
    small_study,
    work,
)


@pytest.fixture
def client(client, researcher):
    client.force_login(researcher)
    return client


def download(client, study, **query):
    response = client.get(f"/studies/{study.pk}/export/", query)
    assert response.streaming
    return response.getvalue().decode()


def rows(client, study, **query):
    return list(csv.DictReader(io.StringIO(download(client, study, **query))))


@pytest.mark.parametrize(
    ("group", "published"), [(5, ["0.60", "96.7%", "82.2%"]), (4, ["0.43", "95.6%", "61.1%"])]
)
def test_the_dashboard_shows_the_papers_agreement(
    client, empty_study, researcher, nli, group, published
):
    upload_items(empty_study, nli / f"group_{group}.txt", actor=researcher)
    upload_responses(empty_study, nli / f"irt_file_{group}.csv", actor=researcher)
    html = client.get(empty_study.get_absolute_url()).text
    for name, figure in zip(["Fleiss' κ", "Majority", "Supermajority"], published, strict=True):
        assert f"<dt>{name}</dt><dd>{figure}</dd>" in html


def test_the_funnel_follows_everyone_from_the_link(client, researcher):
    study = small_study(researcher, screening=1, countries=["US"])
    for _ in range(8):
        Client().get(study.get_join_url())
    Client().post(study.get_join_url(), {"decline": ""})
    abroad = entering.join(study, Arrival(country="FR"))
    assert "FR" not in download(client, study, layout="annotators")
    Client().post(abroad.get_absolute_url(), {"withdraw": ""})
    for how in (
        {},
        {"wrong": ["test0"]},
        {"wrong": ["check0"]},
        {"wrong": ["screening0"]},
        {"most": 1},
    ):
        work(entering.join(study, Arrival(country="US")), **how)
    figures = client.get(f"/studies/{study.pk}/live/").context["figures"]
    assert [(step["people"], step["exits"]) for step in figures["funnel"]] == [
        (8, {}),
        (6, {"declined": 1}),
        (5, {"withdrew": 1}),
        (4, {"screened out": 1}),
        (3, {"not finished": 1}),
        (2, {"failed attention checks": 1}),
    ]
    assert (figures["answers"], figures["answers_per_item"]["min"]) == (12, 2)
    assert (figures["agreement"]["majority"], figures["disputed"]) == (5 / 6, [])


def test_items_where_the_crowd_disagrees_are_listed_until_corrected(client, researcher):
    study = small_study(researcher)
    for wrong in (["test0"], ["test0"], ["test1"]):
        work(study, wrong=wrong)
    (row,) = client.get(study.get_absolute_url()).context["figures"]["disputed"]
    assert [row[name] for name in ("item", "gold", "top", "votes")] == ["test0", "yes", "no", 3]
    listed = client.get(f"/studies/{study.pk}/items/?show=disputed").context["page"]
    assert [item.name for item in listed] == ["test0"]
    correct_gold(study, {"test0": "no"}, actor=researcher)
    assert client.get(study.get_absolute_url()).context["figures"]["disputed"] == []


def test_flags_carry_evidence_and_leave_nobody_out(client, researcher):
    study = small_study(researcher, tests=12, checks=0, checks_each=0)
    sound, fast, same = work(study), work(study), work(study, label="yes")
    copier, absent = (
        work(work(study, most=2, copied=True)),
        work(work(study, most=3, left_tab=True)),
    )
    Answer.objects.update(seconds=9)
    fast.answers.update(seconds=2)
    assert flags(Tally(study)) == {
        fast.pk: {"too fast": "a median of 2.0 s per item, where the crowd's is 9.0 s"},
        same.pk: {"same label": "“yes” on 12 of 12 items"},
        copier.pk: {"copied": "copied text from 2 items"},
        absent.pk: {"left the tab": "left the page during 3 items"},
    }
    assert Tally(study).left_out() == {}
    page = client.get(f"/studies/{study.pk}/annotators/?show=flagged").text
    assert f">{same}<" in page
    assert f">{sound}<" not in page
    assert "on 12 of 12" in client.get(f"/studies/{study.pk}/annotators/{same.pk}/").text

    correct_gold(study, {f"test{n}": "yes" for n in range(12)}, actor=researcher)
    assert same.pk not in flags(Tally(study))


def test_misfit_is_the_librarys_lz(empty_study, researcher):
    answers, _, difficulty = crowd(400, 40)
    answers[0] = difficulty > np.median(difficulty)
    table = pd.DataFrame(answers).add_prefix("q").rename_axis("id")
    upload_responses(empty_study, file(table.to_csv()), actor=researcher)
    lz, found = scalewright.fit(table).person_fit(table), flags(Tally(empty_study))
    assert len(found) == (lz < -3).sum() < 4
    assert found[empty_study.annotators.get(external_id="0").pk]["misfit"].startswith(
        f"lz = {lz[0]:.1f}"
    )


def test_a_researcher_overrules_with_a_reason(client, researcher):
    study = small_study(researcher, screening=1)
    good, failed, out = (work(study, wrong=[name]) for name in ("", "check0", "screening0"))

    def send(person, decision, reason):
        sent = {"respondent": str(person), "decision": decision, "reason": reason}
        return client.post(f"/studies/{study.pk}/annotators/", sent, follow=True).text

    assert "Give a reason" in send(good, "exclude", " ")
    assert "cannot count" in send(out, "include", "Why not")
    assert "Choose annotators of this study" in send(work(small_study(researcher)), "exclude", "x")
    send(good, "exclude", "A bot")
    send(failed, "include", "The check was unclear")
    assert Tally(study).left_out() == {
        "excluded by a researcher": [str(good)],
        "screened out": [str(out)],
    }
    assert study.history.first().text == f"included {failed}: The check was unclear"


def test_exports_leave_out_checks_and_failed_annotators_and_say_so(client, researcher):
    study = small_study(researcher, practice=1)
    good = work(entering.join(study, Arrival(external_id="ann@example.org")), wrong=["test1"])
    failed, gone = work(study, wrong=["check1"]), work(study)
    Client().post(gone.get_absolute_url(), {"withdraw": ""})
    items.exclude_items(study, ["test5"], "Typo", actor=researcher)

    long = rows(client, study, layout="long")
    assert [(r["respondent"], r["item"], r["label"], r["correct"]) for r in long[:2]] == [
        (str(good), "test0", "yes", "1"),
        (str(good), "test1", "yes", "0"),
    ]
    assert len(long) == 5
    assert download(client, study, layout="graded").split() == [
        "respondent,test0,test1,test2,test3,test4",
        f"{good},1,0,1,1,1",
    ]
    response = client.get(f"/studies/{study.pk}/export/?layout=wide")
    assert set(response["Left-Out"].split(", ")) == {"1 failed attention checks", "1 withdrew"}
    assert "(failed attention checks)" in client.get(f"/studies/{study.pk}/export/").text
    assert [r["why"] for r in rows(client, study, layout="annotators")][:2] == ["", "1 of 2 wrong"]

    everything = rows(client, study, layout="long", everything="on")
    assert {(r["respondent"], r["left_out"]) for r in everything} == {
        (str(good), ""),
        (str(failed), "failed attention checks"),
    }
    assert len(everything) == 2 * 9
    decide(study, [failed.pk], include=False, reason="Same as ann@example.org", actor=researcher)
    for layout in ("long", "wide", "graded", "annotators"):
        assert "ann@" not in download(client, study, layout=layout, everything="on")
        assert "ann@" in download(client, study, layout=layout, identify="on")


@pytest.mark.parametrize("layout", ["long", "wide"])
def test_an_export_reads_back_as_the_answers_uploaded(
    client, draft, researcher, layout, monkeypatch
):
    monkeypatch.setattr(sheets, "ANSWERS_AT_ONCE", 100)
    answers, key = labelled_crowd(11)
    answers.iloc[3, 5] = None
    upload_responses(draft, file(answers.to_csv()), actor=researcher)
    for format in ("csv", "jsonl"):
        text = download(client, draft, layout=layout, format=format)
        back = scalewright.read_responses(file(text, f"x.{format}"), key, coded=False).to_frame()
        assert list(back["label"]) == list(answers.stack().dropna())


def test_exported_cells_never_run_as_formulas(client, empty_study, researcher):
    upload_items(empty_study, file(items_csv({"=1+1": "@a", "b": "-1"})), actor=researcher)
    upload_responses(empty_study, file("id,=1+1,b\n+x,@a,-1\n"), actor=researcher)
    header, row = download(client, empty_study, layout="wide", identify="on").split()
    assert (header, row.split(",")[1:]) == ("respondent,external_id,'=1+1,b", ["'+x", "'@a", "-1"])
    assert json.loads(download(client, empty_study, layout="wide", format="jsonl"))["=1+1"] == "@a"


def test_erasing_leaves_nothing_of_a_person(client, researcher):
    study = small_study(researcher, answers_per_item=2)
    other, person = work(study), work(entering.join(study, Arrival(external_id="ann")), most=3)
    Client().post(person.get_absolute_url(), {"position": 3, "report": "I am Ann"})
    decide(study, [person.pk], include=True, reason="Ann wrote to us", actor=researcher)
    assert "You have withdrawn" in Client().post(person.get_absolute_url(), {"withdraw": ""}).text
    assert "asked to be erased" in client.get(study.get_absolute_url()).text
    assert client.get(f"/studies/{study.pk}/annotators/?q=ANN").context["page"].paginator.count == 1
    client.post(f"/studies/{study.pk}/annotators/{person.pk}/erase/")
    assert set(Answer.objects.values_list("participant", flat=True)) == {other.pk}
    assert not Report.objects.exists()
    assert not AuditEntry.objects.filter(text__icontains="ann ").exists()
    assert client.get(person.get_absolute_url()).status_code == 404


def test_the_crowd_keys_only_clear_items_without_gold(empty_study, researcher):
    gold = {"given": "no", "clear": "", "split": "", "few": ""}
    upload_items(
        empty_study, file(items_csv(gold)), Reading(labels=["yes", "no"]), actor=researcher
    )
    with pytest.raises(InputError, match="20 votes"):
        key_by_crowd(empty_study, actor=researcher)
    votes = {
        "given": ["yes"] * 20,
        "clear": ["yes"] * 15 + ["no"] * 5,
        "split": ["yes"] * 14 + ["no"] * 6,
        "few": ["yes"] * 19 + [""],
    }
    upload_responses(empty_study, file(pd.DataFrame(votes).to_csv()), actor=researcher)
    assert key_by_crowd(empty_study, actor=researcher) == "keyed 1 of 3 items by the crowd"
    key = empty_study.keys.last()
    assert (key.gold, key.by_crowd) == ({"given": "no", "clear": "yes"}, ["clear"])
    correct_gold(empty_study, {"clear": "yes"}, actor=researcher)
    assert empty_study.keys.last().by_crowd == []


@pytest.mark.parametrize(
    "page", ["", "items/", "annotators/", "export/", "settings/", "items/sample/"]
)
def test_pages_work_at_every_stage(client, empty_study, researcher, page):
    started, nobody = small_study(researcher, screening=1), small_study(researcher)
    entering.join(started)
    work(started, wrong=["screening0"])
    for study in (empty_study, started, nobody):
        assert str(study) in client.get(f"/studies/{study.pk}/{page}").text
        for layout in ("long", "wide", "graded", "annotators") * (page == "export/"):
            assert download(client, study, layout=layout, identify="on").startswith("respondent,")


def test_assignments_are_filtered_found_and_paged(client, researcher, monkeypatch):
    monkeypatch.setattr("annotations.views.channels.PAGE", 2)
    board = on_the_board(small_study(researcher, tests=2, checks=1))
    ann, bo, cy = (
        work(accept(board, User.objects.create_user(name, country="GB")), wrong=["check0"])
        for name in ("Änn", "bo", "cy")
    )
    paying.decide(board, [ann.assignment.pk], "approve", actor=researcher)
    paying.decide(
        board, [bo.assignment.pk], "reject", reason="r", ground="checks", actor=researcher
    )

    def shown(**query):
        page = client.get(board.get_absolute_url(), query).context["page"]
        return [(row.worker, str(row.earned)) for row in page]

    assert shown() == [("cy", "0.00"), ("bo", "0.00")]
    assert shown(page=2) == shown(show="approved") == shown(q="äNN") == [("Änn", "1.10")]
    assert (shown(q=str(cy)), shown(show="to look into")) == ([("cy", "0.00")], [])
    correct_gold(board.study, {"check0": "no"}, actor=researcher)
    assert shown(show="to look into") == [("bo", "0.00")]


def test_a_tie_is_not_shown_as_the_crowds_answer(client, researcher):
    study = small_study(researcher, tests=2, checks=1)
    work(study), work(study, wrong=["test0"])
    client.force_login(researcher)
    html = client.get(f"/studies/{study.pk}/items/").text
    assert (html.count("a tie"), html.count(", 100%"), "50%" in html) == (1, 1, False)
