import re

import pytest
from django.test import Client

from annotations.actions import annotating, studies
from annotations.models import Answer, Participant, User
from tests.support import at_once


def test_an_annotator_without_cookies_answers_every_item_once(study):
    page = Client(enforce_csrf_checks=True).post(study.get_join_url()).url
    for position in range(37):
        client = Client(enforce_csrf_checks=True)
        assert f"Item {position + 1} of 37" in client.get(page).text
        assert Participant.objects.get().finished_at is None
        client.post(page, {"position": position, "label": "neutral"})
    assert "All 37 of your answers are saved" in Client().get(page).text
    assert Participant.objects.get().finished_at
    assert sorted(Answer.objects.values_list("item", flat=True)) == [
        i.pk for i in study.items.all()
    ]


def test_pages_differ_only_in_their_text_so_nothing_gives_gold_or_checks_away(client, study):
    participant, pages = annotating.join(study), set()
    for position in range(37):
        html = client.get(participant.get_absolute_url()).text
        pages.add(re.sub(rf"<dd.*?</dd>|\b{position}\b(?!\.)|Item \d+|\d+", "", html))
        annotating.answer(participant, position, "neutral")
    assert len(pages) == 1


def test_everyone_has_their_own_order_and_no_check_comes_first(study):
    orders = [annotating.join(study).order for _ in range(30)]
    check = study.items.get(is_check=True).pk
    assert len({tuple(order) for order in orders}) == 30
    assert min(order.index(check) for order in orders) > 0
    assert len({order.index(check) for order in orders}) > 5


def test_coming_back_resumes_the_same_record(client, study):
    page = client.post(study.get_join_url()).url
    assert client.get(study.get_join_url()).url == client.post(study.get_join_url()).url == page
    user = User.objects.create_user("worker")
    assert annotating.join(study, user=user) == annotating.join(study, user=user)
    assert Participant.objects.count() == 2


def test_stale_tabs_and_made_up_answers_change_nothing(client, study):
    page = annotating.join(study).get_absolute_url()
    client.post(page, {"position": 0, "label": "neutral"})
    for position in (0, -1, 5, 99):
        assert client.post(page, {"position": position, "label": "entailment"}).status_code == 302
    for data in ({"position": 1, "label": "maybe"}, {"position": "x", "label": "neutral"}, {}):
        assert client.post(page, data).status_code == 400
    assert list(Answer.objects.values_list("value", flat=True)) == ["neutral"]


def test_only_an_open_study_takes_answers(client, draft, researcher):
    assert client.post(draft.get_join_url()).status_code == 404
    studies.open_study(draft, actor=researcher)
    page = client.post(draft.get_join_url()).url
    studies.close_study(draft, actor=researcher)
    assert "has closed" in client.post(page, {"position": 0, "label": "neutral"}).text
    assert "has closed" in Client().post(draft.get_join_url()).text
    assert (Participant.objects.count(), Answer.objects.count()) == (1, 0)


def test_item_text_is_shown_as_text(client, study):
    study.items.update(content={"premise": "<script>alert(1)</script>", "hypothesis": "{{ 6 }}"})
    html = client.get(annotating.join(study).get_absolute_url()).text
    assert "<script" not in html
    assert "&lt;script&gt;" in html
    assert "{{ 6 }}" in html


@pytest.mark.django_db(transaction=True)
def test_one_answer_sent_from_many_tabs_is_stored_once(study):
    participant = annotating.join(study)
    at_once(lambda: annotating.answer(participant, 0, "neutral"))
    assert list(Answer.objects.values_list("item", flat=True)) == participant.order[:1]
