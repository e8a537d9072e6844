"""Screening by a few written sentences, and flagging items in another language."""

import pytest

from annotations.actions import annotating, entering, studies
from annotations.actions.items import Reading, upload_items
from annotations.actions.study_files import copy_study
from annotations.analysis.dashboard import dashboard
from annotations.analysis.tally import Tally
from annotations.models import Assignment, User
from tests.support import accept, file, on_the_board, small_study, work

ENGLISH = (
    "I like the old library near my house. It is quiet there, and I can read for hours on end."
)
GERMAN = (
    "Ich mag den kleinen Park hinter unserem Haus. Dort ist es ruhig, und ich gehe oft spazieren."
)
MASHED = ["qwpo xkcz vbnm jjkl zxqw " * 4, "fjdk slqp wmxz " * 3, "zzkq pqxv mmwj " * 3]


@pytest.fixture
def study(researcher):
    settings = {"language": "en", "asks_writing": True, "instructions": ENGLISH[::-1]}
    return small_study(researcher, screening=2, screening_pass=1, answers_per_item=5, **settings)


def write(client, person, text, tries=0):
    page = client.post(person.get_absolute_url(), {"writing": text, "tries": tries})
    person.refresh_from_db()
    return page


def test_no_item_is_shown_or_answered_before_writing_the_studys_language(study, client):
    person = entering.join(study)
    assert "Write in English" in client.get(person.get_absolute_url()).text
    assert not annotating.answer(annotating.find_seat(person.token), 0, "yes")
    for _ in range(2):  # as after a lost reply
        assert "Qualifying item 1 of 2" in write(client, person, ENGLISH).text
    assert (person.writing, work(person).state) == (ENGLISH, "finished")


def test_another_language_screens_out_until_a_researcher_accepts_it(study, client, researcher):
    person = entering.join(study)
    assert "not a match" in write(client, person, GERMAN).text
    assert "not a match" in client.get(person.get_absolute_url()).text
    assert (person.detail, person.holds_place) == ("wrote in German", False)
    client.force_login(researcher)
    page = f"{study.get_absolute_url()}annotators/{person.pk}/"
    assert GERMAN in client.get(page).text
    client.post(page, {"accept_writing": ""})
    assert "Qualifying item 1 of 2" in client.get(person.get_absolute_url()).text


def test_an_unclear_text_is_never_rejected(study, client, researcher):
    hesitant, unclear = entering.join(study), entering.join(study)
    assert "two or three more" in write(client, hesitant, MASHED[0]).text
    assert "Qualifying" in write(client, hesitant, ENGLISH, tries=1).text
    pages = [write(client, unclear, text, tries).text for tries, text in enumerate(MASHED)]
    assert ["Qualifying" in page for page in pages] == [False, False, True]
    assert dashboard(Tally(study))["writing_to_read"] == 1
    assert work(unclear).pk in Tally(study).counted_people.index
    client.force_login(researcher)
    client.post(f"{study.get_absolute_url()}annotators/{unclear.pk}/", {"accept_writing": ""})
    assert dashboard(Tally(study))["writing_to_read"] == 0


@pytest.mark.parametrize("text", ["Hello <b>", "", "x\0" * 50, "y" * 2001, "CONSENT"])
def test_a_short_or_copied_text_is_sent_back_without_counting(study, client, text):
    person = entering.join(study)
    page = write(client, person, text.replace("CONSENT", study.consent.upper()))
    assert (page.status_code, person.writing_tries, person.writing) == (400, 0, "")
    assert "<b>" not in page.text


def test_ones_own_language_in_latin_letters_is_no_mismatch(researcher, client):
    study = small_study(researcher, language="ru", asks_writing=True)
    romanised = (
        "Mne ochen nravitsya park vozle moego doma. Tam vsegda tikho, i ya chasto gulyayu tam."
    )
    write(client, native := entering.join(study), romanised)
    write(client, other := entering.join(study), ENGLISH)
    assert (native.writing_check, other.writing_check) == ("due", "failed")


def test_a_script_that_has_no_model_screens_out(study, client):
    write(client, person := entering.join(study), "ሰላም ዓለም እንዴት ነህ ዛሬ ጥሩ ቀን ነው እኔ ደህና ነኝ አመሰግናለሁ")
    assert (person.state, person.detail) == ("screened_out", "wrote in an unknown script")


def test_the_board_pays_for_being_screened_out_by_language(study, client):
    board = on_the_board(study, screen_out_reward="0.20")
    write(client, accept(board, User.objects.create_user("worker", country="DE")), GERMAN)
    assert Assignment.objects.get().status == Assignment.Status.SCREENED_OUT


def test_writing_needs_a_language(researcher):
    with pytest.raises(studies.Refused, match="Choose the language"):
        studies.create_study(title="No", asks_writing=True, actor=researcher)


def flagged(study):
    return dict(study.items.exclude(other_language="").values_list("name", "other_language"))


def test_items_in_another_language_are_flagged(researcher):
    study = studies.create_study(title="Mixed", kind="text", actor=researcher)
    rows = "\n".join(
        ["item\ttext", *(f"e{n}\t{ENGLISH}" for n in range(4)), "short\tOK", f"g\t{GERMAN}"]
    )
    assert "flagged 1 in another" in upload_items(study, file(rows), actor=researcher)
    upload_items(study, file(f"item\ttext\nh\t{GERMAN}"), Reading(add=True), actor=researcher)
    assert flagged(study) == {"g": "de", "h": "de"}
    study = studies.edit_study(study, language="de", actor=researcher)
    assert flagged(study) == flagged(copy_study(study, actor=researcher))
    assert flagged(study) == {f"e{n}": "en" for n in range(4)}
    upload_items(study, file(rows), Reading(labels=["English", "de", "other"]), actor=researcher)
    assert flagged(study) == {}


def test_a_study_of_translations_is_not_flagged_throughout(empty_study, researcher):
    rows = ["premise\thypothesis", *[f"{ENGLISH}\t{GERMAN}"] * 4, f"{ENGLISH}\t{ENGLISH}"]
    upload_items(empty_study, file("\n".join(rows)), actor=researcher)
    assert flagged(empty_study) == {"5": "en"}
