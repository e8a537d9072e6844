import re

import pytest
from django.db import DatabaseError
from django.test import Client

from annotations.actions import annotating, entering, studies
from annotations.actions.annotating import find_seat
from annotations.models import Answer, Participant, Report
from tests.support import at_once, file, import_items, small_study, work


def say(page, position, label="neutral", **more):
    """From a new browser each time, which has no cookies."""
    return Client(enforce_csrf_checks=True).post(
        page, {"position": position, "label": label} | more
    )


def test_each_answer_brings_the_next_item_and_the_last_a_code(study):
    page = Client(enforce_csrf_checks=True).post(study.get_join_url()).url
    html = Client().get(page).text
    for position in range(37):
        assert f"Item {position + 1} of 37" in html
        assert Participant.objects.get().code == ""
        html = say(page, position).text
    person = Participant.objects.get()
    assert person.state == "finished"
    assert f">{person.code}<" in html
    assert sorted(Answer.objects.values_list("item", flat=True)) == [
        i.pk for i in study.items.all()
    ]

    assert f">{person.code}<" in say(page, 36).text  # finishing twice is finishing once
    assert Participant.objects.get().finished_at == person.finished_at


def test_the_private_address_is_not_passed_on_and_the_page_can_be_framed(client, study):
    for page in (entering.join(study).get_absolute_url(), study.get_join_url()):
        headers = client.get(page).headers
        assert (headers["Referrer-Policy"], headers.get("X-Frame-Options")) == ("same-origin", None)


def test_an_answer_takes_four_queries(study, django_assert_num_queries):
    page = entering.join(study).get_absolute_url()
    with django_assert_num_queries(4 + 2):  # and a savepoint, since a test is one transaction
        say(page, 0)


def test_no_code_until_the_last_answer_is_stored(researcher, monkeypatch):
    person = work(small_study(researcher), most=7)
    with monkeypatch.context() as patch:
        patch.setattr(annotating, "_STORE", "INSERT INTO nowhere VALUES (%s" + ", %s" * 6 + ")")
        with pytest.raises(DatabaseError):
            say(person.get_absolute_url(), 7, "yes")
    assert "Item 8 of 8" in Client().get(person.get_absolute_url()).text
    assert Participant.objects.get().code == ""
    assert "completion code" in say(person.get_absolute_url(), 7, "yes").text
    assert Answer.objects.count() == 8


def test_pages_differ_only_in_their_text_so_nothing_gives_gold_or_checks_away(study):
    page, shapes = entering.join(study).get_absolute_url(), set()
    for position in range(36):
        response = say(page, position)
        html = re.sub(r"<dd.*?</dd>|about .* left|\d+", "", response.text)
        shapes.add(
            (html, *(header for header in response.items() if header[0] != "Content-Length"))
        )
    assert len(shapes) == 1


def test_stale_tabs_and_made_up_answers_change_nothing(study):
    page = entering.join(study).get_absolute_url()
    say(page, 0)
    for position in (0, 5, 99):
        assert "Item 2 of 37" in say(page, position, "entailment").text
    assert "first answer stands" in say(page, 0, "entailment").text
    assert "first answer stands" not in say(page, 0).text
    for position, label in ((1, "maybe"), (1, ""), ("x", "neutral"), (-1, "neutral")):
        assert say(page, position, label).status_code == 400
    assert list(Answer.objects.values_list("value", flat=True)) == ["neutral"]


@pytest.mark.django_db(transaction=True)
def test_one_answer_sent_from_many_tabs_is_stored_once(study):
    person = entering.join(study)
    seats = [find_seat(person.token) for _ in range(6)]
    assert sum(at_once(lambda: annotating.answer(seats.pop(), 0, "neutral"))) == 1
    assert list(Answer.objects.values_list("item", flat=True)) == person.order[:1]


def test_a_pause_stops_newcomers_and_closing_stops_everyone(client, draft, researcher):
    assert client.post(draft.get_join_url()).status_code == 404
    studies.open_study(draft, actor=researcher)
    page = client.post(draft.get_join_url()).url
    studies.pause_study(draft, actor=researcher)
    assert "is paused" in Client().post(draft.get_join_url()).text
    assert "Item 2 of 37" in say(page, 0).text
    studies.close_study(draft, actor=researcher)
    assert "has closed" in say(page, 1).text
    assert "has closed" in Client().post(draft.get_join_url()).text
    assert (Participant.objects.count(), Answer.objects.count()) == (1, 1)


def test_items_stay_text_and_instructions_are_safe_markdown(client, researcher):
    words = "**Bold** <script>alert(1)</script> [link](javascript:alert(1))\n\n|n|\n|-:|"
    study = small_study(researcher, instructions=words, consent=words)
    study.items.update(content={"text": "<script>alert(1)</script> {{ 6 }} **x**"})
    for page in (study.get_join_url(), entering.join(study).get_absolute_url()):
        html = client.get(page).text
        assert "<strong>Bold</strong> &lt;script&gt;" in html
        assert "<script>" not in html
        assert 'href="javascript' not in html
        assert '<th class="align-right">n</th>' in html  # an inline style would be blocked
    assert "&lt;/script&gt; {{ 6 }} **x**" in html


def test_practice_gives_feedback_and_screening_gives_none(researcher):
    study = small_study(researcher, practice=2, screening=2, screening_pass=1)
    page = entering.join(study).get_absolute_url()
    assert "Practice 1 of 2" in Client().get(page).text
    for _ in range(2):  # the second is a retry
        html = say(page, 0, "no").text
        assert "The answer is “yes”" in html
        assert "Because <em>0</em>." in html
    assert "Right:" in say(page, 1, "no").text
    assert "Qualifying item 1 of 2" in Client().post(page, {"next": ""}).text
    assert "Because" not in say(page, 2, "no").text
    assert "Item 1 of 8" in say(page, 3, "no").text


def test_screening_is_k_of_n_and_does_not_say_which_were_wrong(client, researcher):
    study = small_study(researcher, screening=5, screening_pass=4)
    assert work(study, wrong=["screening0"]).state == "finished"
    pages = set()
    for wrong in (["screening0", "screening1"], ["screening2", "screening3", "screening4"]):
        person = work(study, wrong=wrong)
        assert (person.state, person.position, person.holds_place) == ("screened_out", 5, False)
        assert person.detail == f"{5 - len(wrong)} of 5 right"
        pages.add(say(person.get_absolute_url(), 5, "yes").text)
    assert len(pages) == 1
    assert Answer.objects.count() == 13 + 5 + 5


def test_failing_checks_shows_nothing_and_frees_the_place(client, researcher):
    study = small_study(researcher, checks=3, checks_allowed=1)
    one, two = work(study, wrong=["check0"]), work(study, wrong=["check0", "check2"])
    assert (one.holds_place, two.holds_place) == (True, False)
    pages = {client.get(p.get_absolute_url()).text.replace(p.code, "") for p in (one, two)}
    assert len(pages) == 1


def test_copying_and_leaving_are_recorded_only_where_the_consent_says_so(client, researcher):
    for watches in (True, False):
        study = small_study(researcher, watches=watches)
        assert ("whether you copy" in client.get(study.get_join_url()).text) == watches
        person = entering.join(study)
        say(person.get_absolute_url(), 0, "yes", copied="1")
        assert person.answers.values_list("copied", "left_tab").get() == (
            (True, False) if watches else (None, None)
        )


def test_a_report_reaches_the_researcher_and_answers_nothing(client, study, researcher):
    person = entering.join(study)
    for text in ("Cut off", "<b>Cut off</b>"):
        html = client.post(person.get_absolute_url(), {"position": 0, "report": text}).text
    assert "Item 1 of 37" in html
    for data in ({"position": 3, "report": "Unseen"}, {"position": 0, "report": " "}):
        assert client.post(person.get_absolute_url(), data).status_code == 400
    client.force_login(researcher)
    assert "1 item</a>" in client.get(study.get_absolute_url()).text
    assert "&lt;b&gt;Cut off" in client.get(Report.objects.get().item.get_absolute_url()).text


def test_multiple_choice_takes_only_the_items_own_options(client, researcher):
    study = studies.create_study(title="Quiz", kind="choice", checks_each=0, actor=researcher)
    client.force_login(researcher)
    staged = client.post(
        f"/studies/{study.pk}/items/upload/", {"file": file("question,A,B\nQ,x,y")}
    )
    assert client.get(staged.url).text.count('name="options" value="A"') == 1
    import_items(client, study, file("question,A,B,C,answer\nTwo?,1,2,,B\nThree?,1,2,3,C\n"))
    studies.open_study(study, actor=researcher)
    person = entering.join(study)
    short = person.order.index(study.items.first().pk)
    work(person, most=short)
    assert ">B. 2<" in client.get(person.get_absolute_url()).text
    assert say(person.get_absolute_url(), short, "C").status_code == 400
    assert work(person).state == "finished"


def test_one_character_labels_are_their_own_shortcuts(client, empty_study, researcher):
    client.force_login(researcher)
    import_items(client, empty_study, file("premise,hypothesis,gold\nP,H,0\nP,H,1\n"))
    studies.open_study(empty_study, actor=researcher)
    html = client.get(entering.join(empty_study).get_absolute_url()).text
    assert re.findall(r'value="(\d)"[^>]* aria-keyshortcuts="(\d)"', html) == [
        ("0", "0"),
        ("1", "1"),
    ]


def test_a_preview_works_in_a_draft_and_never_counts(client, researcher):
    study = small_study(researcher, opened=False, answers_per_item=1)
    client.force_login(researcher)
    assert "This is a preview" in client.get(f"/studies/{study.pk}/preview/").text
    client.post(f"/studies/{study.pk}/preview/")
    assert work(study.previews.get()).state == "finished"
    studies.open_study(study, actor=researcher)
    figures = client.get(study.get_absolute_url()).context["figures"]
    assert (figures["answers"], figures["places_taken"], figures["funnel"][0]["people"]) == (
        0,
        0,
        0,
    )
