import pytest
from django.core.exceptions import PermissionDenied

from annotations.actions import studies
from annotations.actions.items import upload_items
from annotations.actions.keys import correct_gold
from annotations.actions.responses import upload_responses
from annotations.analysis.tally import Tally
from annotations.models import Answer, Study, User
from scalewright import InputError
from tests.support import LABELS, at_once, file, import_items, small_study, work

ITEMS = "item,premise,hypothesis,gold,check\na,P,H,yes,\nb,P,H,no,\nc,P,H,no,yes\n"


def graded(study, key=None):
    tally = Tally(study, key)
    return tally.responses(tally.counted)


def test_a_researcher_creates_fills_and_opens_a_study(client, researcher):
    client.force_login(researcher)
    page = client.post("/studies/new/", {"title": "<b>Mine</b>", "kind": "pair"}).url
    form = {k: v for k, v in client.get(page + "settings/").context["form"].initial.items() if v}
    client.post(page + "settings/", form | {"title": "<i>Mine</i>", "checks_allowed": 0})
    import_items(client, Study.objects.get(), file(ITEMS), labels="yes, no, unsure")
    response = client.post(page + "open/", follow=True)
    study = Study.objects.get()
    assert (study.state, study.labels, study.items.count()) == ("open", ["yes", "no", "unsure"], 3)
    assert study.get_join_url() in response.text
    assert "&lt;i&gt;Mine" in response.text
    assert "<i>Mine" not in response.text
    assert study.history.count() == 4


def test_opening_adds_a_check_that_says_its_own_answer(study):
    check = study.items.get(role="check")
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
        ("a yes\nb no\nc yes\n", "no text"),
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
        ("items", ITEMS + "d,P,H,no,perhaps\n", "row 5: the role must be one of"),
        ("items", ITEMS + "d" * 300 + ",P,H,no,\n", "at most 200 characters"),
        ("items", "item,premise,gold\na,P,no\n", "needs a column for the hypothesis"),
        ("items", "text,gold\nGreat food,yes\n", "kind is &#x27;Pair of texts"),
        ("items", "item,gold\nq0,neutral\n", "correct the gold labels instead"),
        ("gold", "item,gold\ntypo,neutral\n", "no item &#x27;typo"),
        ("gold", "item,gold\nq0,maybe\n", "Item &#x27;q0&#x27;: &#x27;maybe&#x27; is not"),
        ("responses", "id,q0,q1\np,e,n\nq,e,maybe\n", "row 3, item &#x27;q1"),
        ("responses", "id,q0,other\np,e,n\n", "items that the study does not: &#x27;other"),
        ("responses", "id,q0,q1\np,e,n\np,e,c\n", "1 respondent twice"),
    ],
)
def test_a_bad_upload_is_explained_and_saves_nothing(
    client, draft, researcher, page, content, message
):
    client.force_login(researcher)
    if page == "items":
        response = import_items(client, draft, file(content))
    else:
        response = client.post(f"{draft.get_absolute_url()}{page}/", {"file": file(content)})
    assert message in response.text
    assert (draft.items.count(), draft.keys.count(), draft.participants.count()) == (36, 1, 0)


def test_an_upload_over_the_limit_is_refused(client, draft, researcher, settings):
    settings.MAX_UPLOAD_BYTES = 10
    client.force_login(researcher)
    assert (
        "larger than the limit"
        in client.post(f"/studies/{draft.pk}/items/upload/", {"file": file(ITEMS)}).text
    )


def test_grading_leaves_out_checks_and_those_who_failed_them(empty_study, researcher):
    upload_items(empty_study, file(ITEMS), actor=researcher)
    upload_responses(empty_study, file("id,a,b,c\np,y,y,n\nq,y,n,y\n"), actor=researcher)
    upload_responses(empty_study, file("id,a,b\nr,,1\n"), actor=researcher)
    responses = graded(empty_study)
    assert responses.to_frame().fillna(-1).to_numpy().tolist() == [[1, 0], [-1, 1]]
    assert list(responses.items) == ["a", "b"]
    assert list(Tally(empty_study).people["why"]) == ["", "1 of 1 wrong", ""]


def test_correcting_the_key_regrades_without_touching_answers_or_text(empty_study, researcher):
    upload_items(empty_study, file(ITEMS), actor=researcher)
    upload_responses(empty_study, file("id,a,b\np,y,y\n"), actor=researcher)
    stored = list(Answer.objects.values())
    with pytest.raises(InputError, match="leaves out items that have answers: 'b'"):
        upload_items(empty_study, file(ITEMS.replace("b,P,H,no,\n", "")), actor=researcher)
    with pytest.raises(InputError, match="needs ids"):
        upload_items(empty_study, file("premise,hypothesis,gold\nP,H,no\n"), actor=researcher)
    studies.open_study(empty_study, actor=researcher)
    assert correct_gold(empty_study, {"b": "YES"}, actor=researcher) == "set 1 gold label"
    assert graded(empty_study).right.tolist() == [[1, 1]]
    assert graded(empty_study, empty_study.keys.first().as_key()).right.tolist() == [[1, 0]]
    assert list(Answer.objects.values()) == stored
    assert empty_study.items.get(name="a").texts == {"premise": "P", "hypothesis": "H"}


def test_a_bare_key_leaves_a_drafts_text_and_checks_alone(empty_study, researcher):
    upload_items(empty_study, file(ITEMS), actor=researcher)
    before = list(empty_study.items.values())
    correct_gold(empty_study, {"a": "no", "b": "yes"}, actor=researcher)
    assert list(empty_study.items.values()) == before
    assert empty_study.keys.last().gold == {"a": "no", "b": "yes", "c": "no"}


def test_answers_graded_elsewhere_pin_their_gold_labels(empty_study, researcher):
    upload_responses(empty_study, file("id,a,b\np,1,0\n"), actor=researcher)
    correct_gold(empty_study, {"a": "yes", "b": "no", "unused": "no"}, actor=researcher)
    with pytest.raises(InputError, match="answers to 'a' were uploaded as 1 and 0"):
        correct_gold(empty_study, {"a": "no"}, actor=researcher)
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
    assert graded(empty_study).to_frame().to_dict("records") == [{"a": 1, "b": 0}]


def test_actions_check_access_themselves(draft):
    rival = User.objects.create_user("rival", role="researcher")
    for action in (*studies.MOVES.values(), studies.edit_study, studies.delete_draft):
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


def test_an_open_study_can_change_its_quota_but_not_below_the_places_taken(researcher):
    study = small_study(researcher, answers_per_item=3)
    work(study), work(study)
    assert (
        studies.edit_study(study, answers_per_item=2, title="New", actor=researcher).title == "New"
    )
    with pytest.raises(InputError, match="2 answers per item are already taken"):
        studies.edit_study(study, answers_per_item=1, actor=researcher)
    for locked in ({"consent": "Other"}, {"checks_allowed": 1}, {"design": "blocks"}):
        with pytest.raises(InputError, match="Only a draft"):
            studies.edit_study(study, **locked, actor=researcher)
    study.refresh_from_db()
    assert (study.answers_per_item, study.checks_allowed, study.design) == (2, 0, "sets")


def test_saving_the_settings_page_of_an_open_study_keeps_what_is_locked(client, researcher):
    study = small_study(researcher, instructions="One\r\nTwo", checks_allowed=1)
    client.force_login(researcher)
    sent = {"title": "Mine", "idle_minutes": 5, "countries": "uk, Germany", "checks_allowed": 9}
    assert client.post(f"/studies/{study.pk}/settings/", sent).status_code == 302
    study.refresh_from_db()
    assert (study.countries, study.checks_allowed, study.watches) == (["DE", "GB"], 1, True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"design": "blocks"}, "need a number of answers"),
        ({"countries": ["Atlantis"]}, "'Atlantis' is not known"),
        ({"min_approval_rate": 101}, "less than or equal to 100"),
        ({"instructions": "x" * 20_001}, "under 20,000"),
        ({"title": "a\0b"}, "NUL"),
        ({"not_after": [10**6]}, "no other study"),
    ],
)
def test_bad_settings_are_refused_whole(empty_study, researcher, settings, message):
    with pytest.raises(InputError, match=message):
        studies.edit_study(empty_study, **{"title": "New"} | settings, actor=researcher)
    assert Study.objects.get().title == "Inference"


def test_a_screening_test_that_nobody_could_pass_does_not_open(researcher):
    with pytest.raises(InputError, match="only 2 screening items"):
        small_study(researcher, screening=2, screening_pass=3)


def test_a_collaborator_manages_the_study_until_removed(client, draft, researcher):
    helper, page = User.objects.create_user("helper", role="researcher"), draft.get_absolute_url()
    client.force_login(helper)
    studies.set_collaborator(draft, "HELPER", wanted=True, actor=researcher)
    assert client.get(page).status_code == 200
    assert client.post(page + "delete/").status_code == 403
    assert client.post(page + "collaborators/", {"remove": "helper"}).status_code == 403
    preview = client.post(page + "preview/").url
    studies.set_collaborator(draft, "helper", wanted=False, actor=researcher)
    assert client.get(page).status_code == client.get(preview).status_code == 404


def test_only_a_draft_without_responses_is_deleted(draft, researcher):
    upload_responses(draft, file("id,q0,q1\np,e,n\n"), actor=researcher)
    with pytest.raises(InputError, match="has responses"):
        studies.delete_draft(draft, actor=researcher)
    studies.delete_draft(small_study(researcher, opened=False), actor=researcher)
    assert list(Study.objects.all()) == [draft]
