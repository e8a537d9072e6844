import csv

import pytest
from django.test import Client

from annotations.actions import Refused, annotators, channels
from annotations.models import Participant
from tests.support import small_study, work

SONA = "https://school.example.edu/webstudy_credit.aspx?experiment_id=1&survey_code={id}"


@pytest.fixture
def study(researcher):
    return small_study(researcher, screening=2)


def link(study, **settings):
    return channels.create_channel(study, "link", {"name": "Mine"} | settings, actor=study.owner)


def last_page(channel, query, **how):
    own = Client().post(f"{channel.get_entry_url()}?{query}").url
    work(Participant.objects.get(token=own.split("/")[2]), **how)
    return Client().get(own).text


def test_each_ending_has_its_own_code_or_redirect(study):
    exits = {"completed_url": SONA, "screened_out_code": "OUT1", "failed_checks_code": "<b>FAIL"}
    channel = link(study, id_parameter="survey_code", **exits)
    pages = [
        last_page(channel, "survey_code=a%2Bb"),
        last_page(channel, "survey_code=2", wrong=["screening0"]),
        last_page(channel, "survey_code=3", wrong=["check0"]),
        last_page(channel, "survey_code=4", most=9),
    ]
    marks = "survey_code=a%2Bb", "OUT1", "&lt;b&gt;FAIL"
    assert [[mark for mark in marks if mark in page] for page in pages] == [
        *([m] for m in marks),
        [],
    ]
    assert ["credit.aspx" in page for page in pages] == [True, False, False, False]


def test_without_a_code_for_it_failing_the_checks_stays_secret(study):
    assert "DONE1" in last_page(link(study, completed_code="DONE1"), "id=a", wrong=["check0"])
    page = last_page(link(study), "id=b")
    assert Participant.objects.get(external_id="b").code in page


def test_a_missing_or_unfilled_id_is_asked_for_and_resumes(client, study):
    channel = link(study, id_parameter="PROLIFIC_PID")
    address = channel.get_entry_url() + "?PROLIFIC_PID={{%PROLIFIC_PID%}}"
    assert client.post(address).status_code == 400
    first, again = (Client().post(address, {"external_id": name}).url for name in ("abc", "ABC"))
    assert first == again == Participant.objects.get().get_absolute_url()


def test_the_same_id_from_another_platform_does_not_reach_the_first_ones_page(client, study):
    client.post(f"{link(study).get_entry_url()}?id=123")
    for address in (link(study).get_entry_url(), study.get_join_url()):
        assert "You came another way" in Client().post(f"{address}?id=123").text


def test_personal_links_admit_only_their_holders(client, study):
    channel = link(study, is_personal=True)
    client.force_login(study.owner)
    address = f"{channel.get_absolute_url()}links/"
    (
        client.post(address, {"names": "s1\r\n\r\n s2 \r\nS1"}),
        client.post(address, {"names": "s2\ns3"}),
    )
    assert "no spaces" in client.post(address, {"names": "s4\nAnn Lee"}, follow=True).text
    rows = list(csv.DictReader(client.get(address).text.splitlines()))
    assert [row["name"].lower() for row in rows] == ["s1", "s2", "s3"]
    for query in ("", "id=s2", "key=guess"):
        assert "by invitation" in Client().post(f"{channel.get_entry_url()}?{query}").text
    own = Client().post(rows[1]["link"]).url
    person = work(Participant.objects.get(external_id="s2"))
    assert Client().get(rows[1]["link"]).url == own
    assert "finished" in client.get(address).text
    annotators.erase(person, actor=study.owner)
    assert "s2," not in client.get(address).text


def test_a_paused_link_lets_nobody_new_in_and_those_inside_carry_on(study):
    address = (channel := link(study)).get_entry_url()
    own = Client().post(f"{address}?id=a").url
    channels.move_channel(channel, "pause", actor=study.owner)
    assert "not letting anyone in" in Client().post(f"{address}?id=b").text
    assert Client().get(f"{address}?id=a").url == own
    assert 'name="id"' in Client().get(address).text


@pytest.mark.parametrize("url", ["javascript:alert(1)", "example.org/done", "https://a.org/\nb"])
def test_a_redirect_must_be_a_web_address(study, url):
    with pytest.raises(Refused, match="completed_url"):
        link(study, completed_url=url)
