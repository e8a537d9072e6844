import re
from collections import Counter
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from annotations.actions import entering, items, studies
from annotations.actions.annotators import decide
from annotations.actions.entering import Arrival, NoEntry
from annotations.actions.keys import correct_gold
from annotations.actions.responses import upload_responses
from annotations.analysis.tally import Tally
from annotations.models import Participant, Study, User
from tests.support import at_once, file, small_study, work


def walk_away(person):
    Participant.objects.filter(pk=person.pk).update(seen_at=timezone.now() - timedelta(minutes=31))


def coverage(study):
    return set(Counter(Tally(study).counted["item"]).values())


def test_declining_stores_nothing_but_a_count(client, researcher):
    study = small_study(researcher, asks_id=True)
    client.get(study.get_join_url())
    html = client.post(study.get_join_url(), {"decline": "", "external_id": "ann"}).text
    assert "You have declined" in html
    assert not Participant.objects.exists()
    assert Study.objects.values_list("visits", "declines").get() == (1, 1)


def test_coming_back_resumes_the_same_record(client, study):
    link = study.get_join_url()
    page = client.post(link).url
    assert client.get(link).url == client.post(link).url == page

    visit = re.search('name="visit" value="(.*)"', Client().get(link).text)[1]
    assert Client().post(link, {"visit": visit}).url == Client().post(link, {"visit": visit}).url
    assert Client().post(link + "?id=Ann").url == Client().get(link + "?id=ann").url
    assert client.post(link + "?id=bob").url != page  # two people, one browser
    account = Arrival(user=User.objects.create_user("worker"))
    assert entering.join(study, account) == entering.join(study, account)
    assert Participant.objects.count() == 5


def test_a_placeholder_left_in_the_link_is_not_an_id(client, study):
    response = client.post(study.get_join_url() + "?id={{%PID%}}")
    assert "Your participant ID" in response.text
    assert not Participant.objects.exists()


def test_an_id_alone_does_not_show_a_completion_code(client, study, researcher):
    link = study.get_join_url()
    client.post(link + "?id=ann")
    person = work(Participant.objects.get())
    assert person.code in client.get(link + "?id=ann", follow=True).text
    upload_responses(study, file("id,q0,q1\nbob,e,n\n"), actor=researcher)
    for name in ("ann", "bob"):
        for response in (
            Client().get(f"{link}?id={name}"),
            Client().post(f"{link}?id=", {"external_id": name}),
        ):
            assert "already taken part" in response.text


@pytest.mark.parametrize(
    ("country", "rate", "detail"),
    [("US", 97, ""), ("FR", 99, "declared the country FR"), ("US", 96.9, "rate of 96.9%")],
)
def test_entry_rules_do_not_show_what_they_want(client, researcher, country, rate, detail):
    study = small_study(researcher, countries=["US"], min_approval_rate=97)
    assert not re.search(r"\b97\b", client.get(study.get_join_url()).text)
    assert client.post(study.get_join_url(), {"country": country}).status_code == 400
    sent = {"country": country, "approval_rate": rate}
    html = client.post(study.get_join_url(), sent, follow=True).text
    assert ("looking for other people" in html) == bool(detail)
    client.post(study.get_join_url(), {"country": "US", "approval_rate": 100})  # no second try
    person = Participant.objects.get()
    assert person.detail.endswith(detail)
    assert person.holds_place == (not detail)


def test_rules_on_earlier_studies_go_by_id(client, researcher):
    pilot, training = small_study(researcher), small_study(researcher)
    study = small_study(researcher, not_after=[pilot.pk], only_after=[training.pk])
    for name in "ab":
        work(entering.join(training, Arrival(external_id=name)))
    entering.join(pilot, Arrival(external_id="B"))
    entering.join(training, Arrival(external_id="c"))
    assert client.post(study.get_join_url()).status_code == 400
    states = [entering.join(study, Arrival(external_id=name)).state for name in "abcd"]
    assert states == ["working", "ineligible", "ineligible", "ineligible"]


def test_everyone_has_their_own_order_and_no_check_comes_first(study):
    orders = [entering.join(study).order for _ in range(30)]
    check = study.items.get(role="check").pk
    assert len({tuple(order) for order in orders}) == 30
    assert min(order.index(check) for order in orders) > 0
    assert len({order.index(check) for order in orders}) > 5


def test_sets_stay_balanced_when_people_fail_or_leave(researcher):
    study = small_study(researcher, sets=3, screening=1, checks=5, checks_each=2)
    work(study, wrong=["screening0"])
    walk_away(work(study, most=1))
    done = [work(study) for _ in range(6)]
    sets = [
        frozenset(person.answers.filter(item__role="test").values_list("item__set", flat=True))
        for person in done
    ]
    assert Counter(sets) == {frozenset([name]): 2 for name in ("s0", "s1", "s2")}
    assert {len(person.order) for person in done} == {1 + 2 + 2}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("design", [{"sets": 2}, {"design": "blocks", "block_size": 4}])
def test_a_quota_holds_when_everyone_arrives_at_once(researcher, design):
    study = small_study(researcher, tests=8, answers_per_item=3, **design)

    def arrive():
        try:
            return entering.join(study)
        except NoEntry:
            return None

    admitted = list(filter(None, at_once(arrive, times=15)))
    assert len(admitted) == 6
    for person in admitted:
        work(person)
    assert coverage(study) == {3}


def test_every_item_gets_k_answers_whoever_fails_leaves_or_is_excluded(client, researcher):
    study = small_study(researcher, tests=11, design="blocks", block_size=4, answers_per_item=2)
    work(study, wrong=["check0"])
    quitter = work(study, most=2)
    decide(study, [work(study).pk], include=False, reason="A bot", actor=researcher)
    client.post(work(study).get_absolute_url(), {"withdraw": ""})
    for _ in range(5):
        work(study)
    assert "is full" in Client().get(study.get_join_url()).text
    walk_away(quitter)
    work(study)
    assert coverage(study) == {2}
    assert "Your place has gone" in client.get(quitter.get_absolute_url()).text
    assert "is full" in Client().post(study.get_join_url()).text


def test_a_late_annotator_carries_on_while_there_is_room_for_their_set(client, researcher):
    study = small_study(researcher, sets=2, answers_per_item=2)
    late = work(study, most=1)
    walk_away(late)
    assert entering.join(study).place == 0
    sent = {"position": 1, "label": "yes"}
    assert "Item 3 of 5" in client.post(late.get_absolute_url(), sent).text
    late.refresh_from_db()
    assert (late.state, late.place, late.holds_place) == ("working", 2, True)


def test_excluding_an_item_does_not_move_the_blocks(researcher):
    study = small_study(researcher, tests=12, design="blocks", block_size=4, answers_per_item=2)
    first = work(study)
    unseen = study.items.filter(role="test").exclude(pk__in=first.order).first()
    items.exclude_items(study, [unseen.name], "Garbled", actor=researcher)
    for _ in range(5):
        work(study)
    assert (coverage(study), unseen.answers.count()) == ({2}, 0)


def test_correcting_a_checks_label_gives_places_back(researcher):
    study = small_study(researcher, answers_per_item=1)
    work(study, wrong=["check0"])
    correct_gold(study, {"check0": "no"}, actor=researcher)
    with pytest.raises(NoEntry, match="full"):
        entering.join(study)
    studies.edit_study(study, answers_per_item=2, actor=researcher)
    assert entering.join(study).place == 1
