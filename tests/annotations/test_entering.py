import random
import re
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from annotations.actions import entering, items, studies
from annotations.actions.annotators import decide, erase
from annotations.actions.entering import Arrival, NoEntry
from annotations.actions.keys import correct_gold
from annotations.actions.responses import upload_responses
from annotations.analysis.tally import Tally
from annotations.models import Participant, Study, User
from scalewright import InputError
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
    client.post(work(study, most=3).get_absolute_url(), {"withdraw": ""})
    for _ in range(5):
        work(study)
    assert "is full" in Client().get(study.get_join_url()).text
    walk_away(quitter)
    work(study)
    assert coverage(study) == {2}
    assert "Your place has gone" in client.get(quitter.get_absolute_url()).text
    assert "is full" in Client().post(study.get_join_url()).text


def test_a_late_annotator_carries_on_while_there_is_room_for_their_set(client, researcher):
    study = small_study(researcher, sets=2, answers_per_item=1)
    late, _ = work(study, most=1), work(study)
    walk_away(late)
    assert entering.join(study).place == 0
    studies.edit_study(study, answers_per_item=2, actor=researcher)
    sent = {"position": 1, "label": "yes"}
    assert "Item 3 of 5" in client.post(late.get_absolute_url(), sent).text
    late.refresh_from_db()
    assert (late.state, late.place, late.holds_place) == ("working", 2, True)
    assert late.answers.last().seconds > 30 * 60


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


def test_a_shared_browser_is_asked_who_it_is(client, researcher):
    link = small_study(researcher, asks_id=True).get_join_url()
    ann = client.post(link, {"external_id": "ann"}).url
    html = client.get(link).text
    assert "Your participant ID" in html
    assert ann.split("/")[2] not in html
    assert client.post(link, {"external_id": "bob", "visit": "中"}).url != ann
    assert client.post(link, {"external_id": "ann"}).url == ann


def test_a_break_costs_no_place_while_others_are_free(client, researcher):
    study = small_study(researcher, tests=8, design="blocks", block_size=4, answers_per_item=1)
    resting = work(study, most=2)
    walk_away(resting)
    assert entering.join(study).place == 1
    client.get(resting.get_absolute_url())  # back, and reading
    with pytest.raises(NoEntry):
        entering.join(study)


def test_without_a_quota_a_dropouts_answers_count_for_good(researcher):
    study = small_study(researcher)
    walk_away(work(study, most=1))
    entering.join(study)
    studies.edit_study(study, answers_per_item=50, actor=researcher)
    assert len(Tally(study).counted) == 1


def test_someone_included_late_takes_the_next_place(researcher):
    study = small_study(researcher, answers_per_item=1)
    failed, _ = work(study, wrong=["check0"]), work(study)
    decide(study, [failed.pk], include=True, reason="Unclear check", actor=researcher)
    studies.edit_study(study, answers_per_item=2, actor=researcher)
    with pytest.raises(NoEntry):
        entering.join(study)


@pytest.mark.parametrize("quota", [None, 2])
def test_nobody_is_recruited_for_a_set_whose_items_are_all_excluded(researcher, quota):
    study = small_study(researcher, sets=2, answers_per_item=quota)
    items.exclude_items(study, ["test0", "test2", "test4"], "Wrong set", actor=researcher)
    assert [work(study).place for _ in range(2)] == [1, 3]
    items.exclude_items(study, ["test1", "test3", "test5"], "Wrong too", actor=researcher)
    with pytest.raises(NoEntry):
        entering.join(study)


def test_people_are_let_in_once_what_stopped_them_has_gone(client, researcher):
    training = small_study(researcher)
    study = small_study(researcher, screening=1, only_after=[training.pk])
    ann, bob = (entering.join(study, Arrival(external_id=name)) for name in ("ann", "bob"))
    work(entering.join(training, Arrival(external_id="ann")))
    work(entering.join(training, Arrival(external_id="bob")), wrong=["check0"])
    assert "other people" in client.get(bob.get_absolute_url()).text
    assert "Qualifying item 1" in client.get(ann.get_absolute_url()).text
    work(ann, wrong=["screening0"])
    assert "not a match" in client.get(ann.get_absolute_url()).text
    correct_gold(study, {"screening0": "no"}, actor=researcher)
    assert "Item 1 of 8" in client.get(ann.get_absolute_url()).text


@pytest.mark.parametrize("most", [2, None])
def test_a_withdrawal_can_be_undone_by_the_annotator(client, researcher, most):
    study = small_study(researcher, answers_per_item=1)
    person = work(study, most=most)
    before = client.get(person.get_absolute_url()).text
    for _ in range(2):
        client.post(person.get_absolute_url(), {"withdraw": ""})
    assert Tally(study).counted.empty
    assert client.post(person.get_absolute_url(), {"stay": ""}).text == before
    assert Participant.objects.get().holds_place


@pytest.mark.parametrize("seed", range(6))
def test_whatever_annotators_do_a_full_study_has_k_answers_per_item(client, researcher, seed):
    rng = random.Random(seed)
    design = [{"sets": 3}, {"design": "blocks", "block_size": 3}][seed % 2]
    study = small_study(researcher, tests=7, screening=1, answers_per_item=2, **design)
    for _ in range(30):
        with suppress(NoEntry):
            entering.join(study)
        person, event = rng.choice(study.annotators.order_by("pk")), rng.random()
        if event < 0.6:
            client.get(person.get_absolute_url())
            wrong = rng.choice([[], ["check0"], ["screening0"]])
            work(person, wrong=wrong, most=rng.choice([None, person.position + 1]))
        elif event < 0.9:
            walk_away(person)
        else:
            client.post(person.get_absolute_url(), {"withdraw": ""})
    for person in study.annotators:
        walk_away(person)
        if person.state == "withdrawn":
            erase(person, actor=researcher)
    with suppress(NoEntry):
        while True:
            work(study)
    assert coverage(study) == {2}


def test_someone_let_back_in_before_their_first_test_item_takes_any_block(client, researcher):
    study = small_study(researcher, screening=1, design="blocks", block_size=3, answers_per_item=1)
    wronged = work(study, wrong=["screening0"])
    work(study)
    correct_gold(study, {"screening0": "no"}, actor=researcher)
    assert "Item 1 of 5" in client.get(wronged.get_absolute_url()).text
    assert (work(wronged).place, len(Tally(study).counted), coverage(study)) == (1, 6, {1})


def test_undoing_a_withdrawal_neither_breaks_the_quota_nor_loses_answers(client, researcher):
    study = small_study(researcher, answers_per_item=2)
    done, halfway = work(entering.join(study, Arrival(external_id="ann"))), work(study, most=1)
    client.post(done.get_absolute_url(), {"withdraw": ""})
    assert "already taken part" in client.get(study.get_join_url() + "?id=ann").text
    assert "Carry on" in client.get(study.get_join_url() + "?id=typo").text
    studies.close_study(study, actor=researcher)
    client.post(halfway.get_absolute_url(), {"withdraw": ""})
    for person in (done, halfway):
        client.post(person.get_absolute_url(), {"stay": ""})
    assert len(Tally(study).counted) == 6 + 1


def test_a_browsers_last_annotator_is_not_mistaken_for_the_next(client, study):
    link = study.get_join_url()
    client.get(link), client.post(link), client.post(link + "?id=bob")
    assert "Your participant ID" in client.get(link).text
    shared, pages = Client(), set()
    for name in ("first", "second"):
        shared.force_login(User.objects.create_user(name))
        pages.add(shared.post(link).url)
    assert len(pages) == 2


def test_whoever_has_done_least_loses_their_place(researcher):
    study = small_study(researcher, answers_per_item=2)
    nearly_done, barely_started = work(study, most=7), work(study, most=1)
    walk_away(nearly_done), walk_away(barely_started)
    entering.join(study)
    assert study.annotators.get(state="dropped") == barely_started


def test_a_new_or_lower_quota_goes_by_who_needs_a_place(researcher):
    study = small_study(researcher, screening=1)
    people = [entering.join(study) for _ in range(4)]
    for person in people[:3]:
        work(person, wrong=["screening0"])
    studies.edit_study(study, answers_per_item=1, actor=researcher)
    studies.edit_study(study, answers_per_item=None, actor=researcher)
    walk_away(people[3])
    work(study)
    with pytest.raises(InputError, match="2 answers per item are already taken"):
        studies.edit_study(study, answers_per_item=1, actor=researcher)


def test_an_uploaded_respondent_who_failed_has_not_finished_for_entry_rules(researcher):
    training = small_study(researcher)
    upload_responses(training, file("id,test0,check0\nann,yes,yes\nbob,yes,no\n"), actor=researcher)
    study = small_study(researcher, only_after=[training.pk])
    states = [entering.join(study, Arrival(external_id=name)).state for name in ("ann", "bob")]
    assert states == ["working", "ineligible"]
