import pytest
from django.core.exceptions import PermissionDenied

from annotations.actions import studies
from annotations.actions.items import upload_items
from annotations.actions.responses import upload_responses
from annotations.grading import grade
from annotations.models import Answer, Study, User
from scalewright import InputError
from tests.support import LABELS, at_once, file

ITEMS = "item,premise,hypothesis,gold,check\na,P,H,yes,\nb,P,H,no,\nc,P,H,no,yes\n"


def graded(study):
    return grade(study, study.keys.last())


def test_a_researcher_creates_fills_and_opens_a_study(client, researcher):
    client.force_login(researcher)
    page = client.post("/studies/new/", {"title": "<b>Mine</b>", "kind": "pair"}).url
    client.post(page + "edit/", {"title": "<i>Mine</i>", "kind": "pair", "instructions": "Read."})
    client.post(page + "items/", {"file": file(ITEMS), "labels": "yes, no, unsure"})
    response = client.post(page + "open/", follow=True)
    study = Study.objects.get()
    assert (study.state, study.labels, study.items.count()) == ("open", ["yes", "no", "unsure"], 3)
    assert study.get_join_url() in response.text
    assert "&lt;i&gt;Mine" in response.text
    assert "<i>Mine" not in response.text
    assert study.history.count() == 4


def test_opening_adds_a_check_that_says_its_own_answer(study):
    check = study.items.get(is_check=True)
    assert f"“{study.keys.last().gold[check.name]}”" in check.content["hypothesis"]
    assert study.labels == LABELS


def test_what_annotators_see_is_locked_once_open(study, researcher):
    with pytest.raises(InputError, match="only while the study is a draft"):
        upload_items(study, file(ITEMS), actor=researcher)
    with pytest.raises(InputError, match="Only a draft"):
        studies.edit_study(study, title="New", kind="pair", instructions="", actor=researcher)
    studies.close_study(study, actor=researcher)
    with pytest.raises(InputError, match="already closed"):
        studies.open_study(study, actor=researcher)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (None, "Upload items"),
        ("a yes\nb no\n", "no text"),
        (ITEMS.replace("no", "yes"), "two labels"),
    ],
)
def test_a_study_that_cannot_be_answered_does_not_open(empty_study, researcher, items, message):
    if items:
        upload_items(empty_study, file(items), actor=researcher)
    with pytest.raises(InputError, match=message):
        studies.open_study(empty_study, actor=researcher)


@pytest.mark.parametrize(
    ("page", "content", "message"),
    [
        ("items", ITEMS + "a,P,H,no,\n", "row 5: item &#x27;a&#x27; is also on row 2"),
        ("items", ITEMS + "d,P,,no,\n", "row 5: the hypothesis is blank"),
        ("items", ITEMS + "d,P,H,no,perhaps\n", "row 5: check must be yes or no"),
        ("items", ITEMS + "d" * 300 + ",P,H,no,\n", "at most 200 characters"),
        ("items", "item,premise,gold\na,P,no\n", "needs a column named &#x27;hypothesis"),
        ("items", "text,gold\nGreat food,yes\n", "kind of item &#x27;Single text"),
        ("items", "item,gold\ntypo,neutral\n", "no item &#x27;typo"),
        ("responses", "id,q0,q1\np,e,n\nq,e,maybe\n", "row 3, item &#x27;q1"),
        ("responses", "id,q0,other\np,e,n\n", "items that the study does not: &#x27;other"),
        ("responses", "id,q0,q1\np,e,n\np,e,c\n", "1 respondent twice"),
    ],
)
def test_a_bad_upload_is_explained_and_saves_nothing(
    client, draft, researcher, page, content, message
):
    client.force_login(researcher)
    response = client.post(f"{draft.get_absolute_url()}{page}/", {"file": file(content)})
    assert message in response.text
    assert (draft.items.count(), draft.keys.count(), draft.participants.count()) == (36, 1, 0)


def test_an_upload_over_the_limit_is_refused(client, draft, researcher, settings):
    settings.MAX_UPLOAD_BYTES = 10
    client.force_login(researcher)
    assert (
        "larger than the limit"
        in client.post(f"/studies/{draft.pk}/items/", {"file": file(ITEMS)}).text
    )


def test_grading_leaves_out_checks_and_those_who_failed_them(empty_study, researcher):
    upload_items(empty_study, file(ITEMS), actor=researcher)
    upload_responses(empty_study, file("id,a,b,c\np,y,y,n\nq,y,n,y\n"), actor=researcher)
    upload_responses(empty_study, file("id,a,b\nr,,1\n"), actor=researcher)
    responses, sources, failed = graded(empty_study)
    assert responses.to_frame().fillna(-1).to_numpy().tolist() == [[1, 0], [-1, 1]]
    assert (list(responses.items), sources, failed) == (["a", "b"], {"upload": 2}, 1)


def test_correcting_the_key_regrades_without_touching_answers_or_text(empty_study, researcher):
    upload_items(empty_study, file(ITEMS), actor=researcher)
    upload_responses(empty_study, file("id,a,b\np,y,y\n"), actor=researcher)
    stored = list(Answer.objects.values())
    with pytest.raises(InputError, match="leaves out items that have answers: 'b'"):
        upload_items(empty_study, file(ITEMS.replace("b,P,H,no,\n", "")), actor=researcher)
    with pytest.raises(InputError, match="needs an item column"):
        upload_items(empty_study, file("premise,hypothesis,gold\nP,H,no\n"), actor=researcher)
    studies.open_study(empty_study, actor=researcher)
    assert (
        upload_items(empty_study, file("item,gold\nb,yes\n"), actor=researcher)
        == "set 1 gold label"
    )
    assert graded(empty_study).responses.right.tolist() == [[1, 1]]
    assert grade(empty_study, empty_study.keys.first()).responses.right.tolist() == [[1, 0]]
    assert list(Answer.objects.values()) == stored
    assert empty_study.items.get(name="a").texts == {"premise": "P", "hypothesis": "H"}


def test_a_bare_key_leaves_a_drafts_text_and_checks_alone(empty_study, researcher):
    upload_items(empty_study, file(ITEMS), actor=researcher)
    before = list(empty_study.items.values())
    upload_items(empty_study, file("a no\nb yes\n"), actor=researcher)
    assert list(empty_study.items.values()) == before
    assert empty_study.keys.last().gold == {"a": "no", "b": "yes", "c": "no"}


def test_a_correcting_key_cannot_add_checks_in_silence(empty_study, researcher):
    upload_responses(empty_study, file("id,a,b\np,1,0\n"), actor=researcher)
    with pytest.raises(InputError, match="cannot make 'b' an attention check"):
        upload_items(empty_study, file("item,gold,check\na,yes,\nb,no,yes\n"), actor=researcher)
    assert not empty_study.keys.exists()


def test_answers_graded_elsewhere_pin_their_gold_labels(empty_study, researcher):
    upload_responses(empty_study, file("id,a,b\np,1,0\n"), actor=researcher)
    upload_items(empty_study, file("a yes\nb no\nunused no\n"), actor=researcher)
    with pytest.raises(InputError, match="answers to 'a' were uploaded as 1 and 0"):
        upload_items(empty_study, file("a no\nb no\n"), actor=researcher)
    assert empty_study.keys.last().gold == {"a": "yes", "b": "no"}


def test_files_without_ids_add_up_but_do_not_repeat(draft, researcher):
    upload_responses(draft, file("q0,q1\ne,n\n"), actor=researcher)
    upload_responses(draft, file("q0,q1\nc,n\n"), actor=researcher)
    with pytest.raises(InputError, match="twice"):
        upload_responses(draft, file("q0,q1\ne,n\n", "renamed.csv"), actor=researcher)
    assert draft.participants.count() == 2


def test_removing_an_upload_removes_only_its_answers(client, draft, researcher):
    for name in "pq":
        upload_responses(draft, file(f"id,q0,q1\n{name},e,n\n"), actor=researcher)
    client.force_login(researcher)
    client.post(f"/studies/{draft.pk}/responses/{draft.uploads.first().pk}/remove/")
    assert list(Answer.objects.values_list("participant__external_id", flat=True)) == ["q", "q"]
    assert draft.items.count() == 36


def test_graded_responses_need_no_items_first(empty_study, researcher):
    upload_responses(empty_study, file("id,a,b\np,1,0\n"), actor=researcher)
    assert graded(empty_study).responses.to_frame().to_dict("records") == [{"a": 1, "b": 0}]


def test_actions_check_access_themselves(draft):
    rival = User.objects.create_user("rival", role="researcher")
    for action in (studies.open_study, studies.close_study):
        with pytest.raises(PermissionDenied):
            action(draft, actor=rival)
    for upload, text in ((upload_items, ITEMS), (upload_responses, "id,q0\np,e\n")):
        with pytest.raises(PermissionDenied):
            upload(draft, file(text), actor=rival)


@pytest.mark.django_db(transaction=True)
def test_a_file_sent_twice_at_once_is_stored_once(draft, researcher):
    def upload():
        try:
            return bool(upload_responses(draft, file("id,q0,q1\np,e,n\n"), actor=researcher))
        except InputError:
            return False

    assert sum(at_once(upload)) == 1
    assert Answer.objects.count() == 2
