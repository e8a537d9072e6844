import json
from collections import Counter

import pytest

from annotations.actions import items, studies, study_files
from annotations.actions.items import Reading, upload_items
from annotations.actions.keys import correct_gold
from annotations.actions.responses import upload_responses
from annotations.models import StagedFile, Study, User
from scalewright import InputError
from tests.support import LABELS, file, import_items, small_study, work


def snli(n=600):
    """Made-up items in the layout of SNLI's own files."""
    lines = []
    for number in range(n):
        gold, dissent = LABELS[number % 3], number // 3 % 4
        record = {
            "annotator_labels": [gold] * (5 - dissent)
            + [LABELS[number % 3 - 1], "x", "y"][:dissent],
            "captionID": f"{number}.jpg#0",
            "gold_label": gold if dissent < 3 else "-",
            "pairID": f"{number}.jpg#0r1{gold[0]}",
            "sentence1": f"Premise {number}.",
            "sentence1_binary_parse": f"( Premise {number} )",
            "sentence2": f"Hypothesis {number}.",
        }
        lines.append(json.dumps(record))
    return file("\n".join(lines), "snli_1.0_dev.jsonl")


def test_the_papers_sample_from_snlis_own_layout(client, empty_study, researcher):
    client.force_login(researcher)
    assert "Uploaded 600 items" in import_items(client, empty_study, snli()).text
    assert (empty_study.labels, StagedFile.objects.count()) == (LABELS, 0)

    def draw(seed):
        sent = {"by_0": LABELS, "by_1": ["5 of 5", "4 of 5"], "size": 30, "sets_by": "agreement"}
        client.post(f"/studies/{empty_study.pk}/items/sample/", sent | {"seed": seed})
        return dict(empty_study.items.filter(role="test").values_list("name", "set"))

    drawn = draw(1)
    groups = Counter((name[-1], agreement) for name, agreement in drawn.items())
    assert groups == {(gold, f"{n} of 5"): 30 for gold in "cen" for n in (4, 5)}
    assert draw(2) != drawn == draw(1)
    studies.open_study(empty_study, actor=researcher)
    assert len(work(empty_study).order) == 90 + 1


def test_the_preview_maps_columns_lists_errors_and_stores_nothing(client, empty_study, researcher):
    client.force_login(researcher)
    text = (
        "nr,left,right,verdict\n1,A cat.,A pet.,yes\n2,,A pet.,no\n1,A dog.,A pet.,no\n4,B,C,no\n"
    )
    page = client.post(f"/studies/{empty_study.pk}/items/upload/", {"file": file(text)}).url
    assert "needs a column for the premise" in client.get(page).text
    sent = {"item": "nr", "premise": "left", "hypothesis": "right", "gold": "verdict"}
    sent["default_role"] = "test"
    for html in (client.post(page, sent).text, client.post(page, sent | {"import": ""}).text):
        assert "data.csv, row 3: the premise is blank." in html
        assert "data.csv, row 4: item &#x27;1&#x27; is also on row 2." in html
        assert "A cat." in html
    assert not empty_study.items.exists()
    for _ in range(2):  # a double click
        client.post(page, sent | {"import": "", "skip_bad_rows": "on"})
    assert empty_study.keys.get().gold == {"1": "yes", "4": "no"}


def test_a_second_file_adds_items_in_another_role(draft, researcher):
    more = Reading(role="screening", add=True)
    for _ in range(2):
        upload_items(draft, file("premise,hypothesis,gold\nP,H,n\n"), more, actor=researcher)
    assert [item.name for item in draft.items.filter(role="screening")] == ["1", "2"]
    assert (len(draft.keys.last().gold), draft.keys.last().gold["2"]) == (38, "neutral")
    with pytest.raises(InputError, match="already has the items 'q0'"):
        upload_items(draft, file("id,premise,hypothesis,gold\nq0,P,H,n\n"), more, actor=researcher)


def test_ticked_items_change_role_and_are_excluded_with_a_reason(client, draft, researcher):
    client.force_login(researcher)
    page = f"/studies/{draft.pk}/items/"
    client.post(page, {"item": ["q0", "q1"], "change": "practice"})
    sent = {"item": ["q2"], "change": "exclude"}
    assert "Give a reason" in client.post(page, sent, follow=True).text
    assert "Excluded: Typo" in client.post(page, sent | {"reason": "Typo"}, follow=True).text
    studies.open_study(draft, actor=researcher)
    person = work(draft)
    assert (person.practice_end, len(person.order)) == (2, 36)
    for change, message in (("restore", "so they stay out"), ("check", "only while the study is")):
        assert message in client.post(page, sent | {"change": change}, follow=True).text


def test_an_items_page_changes_only_what_was_changed(client, study, researcher):
    client.force_login(researcher)
    item = study.items.get(name="q0")
    client.post(item.get_absolute_url(), {"gold": "neutral", "role": "check", "excluded": "Odd"})
    item.refresh_from_db()
    assert (study.keys.last().gold["q0"], item.role, item.excluded) == ("neutral", "test", "Odd")
    client.post(item.get_absolute_url(), {"gold": "neutral"})
    assert study.items.get(name="q0").excluded == ""
    assert [entry.verb for entry in study.history.all()[:2]] == ["items.restored", "items.excluded"]


def test_an_item_without_a_gold_label_cannot_be_a_check(empty_study, researcher):
    how = Reading(labels=["yes", "no"])
    upload_items(empty_study, file("id,premise,hypothesis\na,P,H\n"), how, actor=researcher)
    with pytest.raises(InputError, match="needs a gold label"):
        items.edit_items(empty_study, ["a"], role="check", actor=researcher)
    correct_gold(empty_study, {"a": "y"}, actor=researcher)
    assert items.edit_items(empty_study, ["a"], role="check", actor=researcher) == "changed 1 item"


def test_a_study_file_comes_back_the_same_and_holds_nobody(researcher):
    pilot = small_study(researcher, title="Pilot")
    settings = {"countries": ["US"], "not_after": [pilot.pk], "instructions": "Ü \\u0000 *x*"}
    study = small_study(researcher, sets=2, practice=1, screening=2, **settings)
    items.exclude_items(study, ["test1"], "Typo", actor=researcher)
    text = study_files.export_study(study)
    assert study.token not in text

    imported = study_files.import_study(file(text, "a.study.json"), actor=researcher)
    assert study_files.export_study(imported) == text
    copy = study_files.copy_study(study, actor=researcher)
    assert study_files.export_study(copy) == text.replace('"Small"', '"Copy of Small"')
    assert (copy.state, copy.token == study.token) == ("draft", False)
    stranger = User.objects.create_user("other", role="researcher")
    with pytest.raises(InputError, match="names the study 'Pilot'"):
        study_files.import_study(file(text), actor=stranger)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "at version"),
        ('"checks_allowed"', '"check_allowed"', "at settings.check_allowed"),
        ('"idle_minutes": 30', '"idle_minutes": 0', "idle_minutes"),
        ('"idle_minutes": 30', '"idle_minutes": null', "idle_minutes"),
        ('"kind": "text"', '"kind": "pair"', "item 1: this kind of item has no 'text'"),
        ('"gold": "no"', '"gold": "maybe"', "item 2: the gold label 'maybe'"),
        ('"item": "test1"', '"item": "test0"', "is also on item 1"),
        ("Text t0.", "\\u0000", "NUL"),
        ("{", "[", "not a sound study file"),
    ],
)
def test_a_bad_study_file_names_the_place_and_makes_nothing(researcher, old, new, message):
    text = study_files.export_study(small_study(researcher)).replace(old, new)
    with pytest.raises(InputError, match=message):
        study_files.import_study(file(text), actor=researcher)
    assert Study.objects.count() == 1


def test_every_set_gets_its_checks(researcher):
    study = small_study(researcher, sets=2, checks=0, opened=False)
    items.edit_items(study, ["test0"], role="screening", actor=researcher)
    items.edit_items(study, ["test1"], role="check", set="S1", actor=researcher)
    with pytest.raises(InputError, match="Nobody would see 'test1'"):
        studies.open_study(study, actor=researcher)
    items.edit_items(study, ["test1"], set="s1", actor=researcher)
    studies.open_study(study, actor=researcher)
    for checks in (1, 2):
        roles = Counter(work(study).answers.values_list("item__role", flat=True))
        assert roles == {"screening": 1, "check": checks, "test": 2}


def test_drawing_again_forgets_sets_and_keeps_exclusions(researcher):
    study = small_study(researcher, tests=12, sets=3, opened=False)
    items.exclude_items(study, ["test0"], "Typo", actor=researcher)
    for sets_by, sets in (("", {""}), ("set", {"s0", "s1", "s2"})):
        items.draw_sample(
            study, strata={"set": []}, size=2, seed=1, sets_by=sets_by, actor=researcher
        )
        assert set(study.items.in_use("test").values_list("set", flat=True)) == sets
    assert study.items.get(name="test0").role == "test"


def test_answered_items_keep_their_text_and_exclusions(empty_study, researcher):
    text = "item,premise,hypothesis,gold\na,P,H,yes\nb,P,H,no\n"
    upload_items(empty_study, file(text), actor=researcher)
    upload_responses(empty_study, file("id,a,b\np,yes,no\n"), actor=researcher)
    items.exclude_items(empty_study, ["a"], "Typo", actor=researcher)
    with pytest.raises(InputError, match="changes the text of items that have answers: 'b'"):
        upload_items(empty_study, file(text.replace("b,P", "b,Q")), actor=researcher)
    assert (
        upload_items(empty_study, file(text), actor=researcher) == "uploaded 2 items in place of 2"
    )
    assert empty_study.items.get(name="a").excluded == "Typo"


def test_labels_are_set_and_items_found_on_the_items_page(client, researcher):
    study, sent = small_study(researcher, opened=False), 'no, yes, "maybe, or not"'
    study.items.filter(name="test3").update(content={"text": "你好, café"})
    client.force_login(researcher)
    page = f"/studies/{study.pk}/items/"
    assert "must still include" in client.post(page, {"labels": "yes"}, follow=True).text
    assert client.post(page, {"labels": sent}, follow=True).context["labels"] == sent
    assert study.keys.last().labels == ["no", "yes", "maybe, or not"]
    assert [item.name for item in client.get(page, {"q": "你好"}).context["page"]] == ["test3"]
