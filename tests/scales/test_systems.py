import json
import re
from contextlib import suppress
from datetime import timedelta

import pandas as pd
import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

import scalewright
from annotations.actions.accounts import create_token
from annotations.actions.responses import upload_responses
from scales import standings
from scales.actions import systems
from scales.actions.reviewing import Decision, overrule
from scales.models import Attempt, Submission
from scalewright import InputError
from tests.support import at_once, carried_out, crowd, file, labelled_crowd, predictions, publish

KEY = labelled_crowd(1)[1]


def submit(publication, actor, wrong=5, table=None, listed=False, **tags):
    table = predictions(publication.load(), wrong) if table is None else table
    (saved,) = systems.submit(publication, file(table.to_csv()), systems.Tags(**tags), actor=actor)
    return systems.edit(saved, listed=listed, actor=actor)


def test_a_stranger_gets_the_librarys_result_and_nothing_is_kept(client, public):
    table = predictions(scale := public.load(), wrong=7)
    (expected,) = scalewright.assess(scale, file(table.to_csv(), "<bert>.csv")).results(items=True)
    page = public.get_absolute_url() + "score/"
    html = client.post(page, {"file": file(table.to_csv(), "<bert>.csv")}).text
    parts = [f"<dd>{expected['percentile']:.1f}<", f"<dd>{expected['hellinger']['mean']:.3f}<"]
    assert all(part in html for part in [*parts, "Result for &lt;bert&gt;", "surprising misses"])
    sent = client.post(
        f"/api/scales/{public.pk}/score", {"file": file(table.to_csv(), "<bert>.csv")}
    )
    assert sent.json()["results"] == [json.loads(json.dumps(expected))]
    assert "row 2" in client.post(page, {"file": file("item,label\nq0,maybe\n")}).text
    assert "does its own grading" in client.post(page, {"file": file("item,correct\nq0,1\n")}).text
    assert not Submission.objects.exists()


def test_a_result_is_private_until_its_owner_lists_it(client, public, outsider, admin):
    saved = submit(public, outsider, name="<Mine>", family="F", training_size="10k")
    client.force_login(admin)
    assert client.get(saved.get_absolute_url()).status_code == 404
    assert (len(standings.leaderboard(public)), standings.families(public, admin)) == (2, None)
    assert standings.families(public, outsider)["changes"][0]["training_size"] == 10_000

    systems.edit(saved, listed=True, actor=outsider)
    assert "&lt;Mine&gt;" in client.get(public.get_absolute_url()).text
    answers = pd.read_csv(file(client.get(saved.get_absolute_url() + "answers/").text))
    assert (len(answers), answers["correct"].sum()) == (36, 31)
    with pytest.raises(PermissionDenied):
        systems.edit(saved, name="Not yours", listed=False, actor=admin)
    client.post(saved.get_absolute_url() + "edit/", {"listed": "no"})
    assert len(standings.leaderboard(public)) == 2
    assert public.build.study.history.first().verb == "entry.unlisted"


def test_a_leaderboard_shows_ties_and_the_median_person(public, outsider):
    for name, wrong in (("poor", 33), ("best", 0), ("twin", 0), ("nearly", 1)):
        submit(public, outsider, wrong, name=name, listed=True)
    rows = [(entry.system, entry.rank, entry.tied) for entry in standings.leaderboard(public)]
    assert rows == [
        ("best", 1, True),
        ("twin", 1, True),
        ("nearly", 1, True),
        ("Median person", None, False),
        ("Median person, by their weakest subscale", None, False),
        ("poor", 4, False),
    ]
    assert standings.leaderboard(public)[0].beyond
    people = public.load().score(labelled_crowd(300)[0])["theta"]
    assert standings.leaderboard(public)[4].theta == round(people.median(), 2) < -0.5


def test_an_entry_must_answer_every_item_of_a_current_version(public, outsider, admin, finish):
    with pytest.raises(InputError, match="leaves out 1 item: 'q0'"):
        submit(public, outsider, table=predictions(public.load())[1:], listed=True)
    publish(finish(public.build.study, exclude=["q0"]), admin)
    with pytest.raises(InputError, match="superseded, so its leaderboard is closed"):
        submit(public, outsider, listed=True)


def test_a_scale_without_a_key_scores_but_lists_and_hides_nothing(empty_study, admin, finish):
    answers = pd.DataFrame(crowd(400, 14)[0]).add_prefix("q")
    upload_responses(empty_study, file(answers.to_csv()), actor=admin)
    build = finish(empty_study, by_label=False)
    with pytest.raises(InputError, match="nothing to grade by"):
        publish(build, admin, hidden=True)
    with pytest.raises(InputError, match="cannot grade an entry"):
        submit(publish(build, admin), admin, table=answers[:1], listed=True)
    assert Submission.objects.get().result()["accuracy"] == answers.iloc[0].mean()


def test_one_bad_system_saves_none_of_its_file(public, outsider):
    table = predictions(public.load())
    both = pd.concat([table.assign(system="fine"), table.assign(system="x" * 201)])
    with pytest.raises(InputError, match="at most 200 characters"):
        systems.submit(public, file(both.to_csv()), systems.Tags(), actor=outsider)
    assert not Submission.objects.exists()


def test_two_owners_families_of_one_name_stay_apart(client, public, outsider, researcher):
    for owner, size, wrong in ((outsider, 10, 20), (outsider, 100, 2), (researcher, 50, 9)):
        submit(public, owner, wrong, family="<Net>", training_size=str(size), listed=True)
    submit(public, outsider, name="Half tagged", training_size="7", listed=True)
    found = client.get(f"/api/scales/{public.pk}/families").json()
    assert found["left_out"] == ["Half tagged"]
    hard = [(c["family"], c["step"]) for c in found["changes"] if c["items"] == "hard"]
    assert hard == [
        ("<Net> (outsider)", None),
        ("<Net> (outsider)", 16 / 18),
        ("<Net> (owner)", None),
    ]
    html = client.get(public.get_absolute_url() + "families/").text
    assert (html.count("Download SVG"), "<Net>" in html) == (4, False)


def test_a_hidden_key_shows_nothing_about_any_item(client, build, admin, outsider):
    decision = Decision("q0", "keep", "Surely a contradiction")
    hidden = publish(carried_out(overrule(build, [decision], actor=admin)), admin, hidden=True)
    scale = hidden.load()
    saved = submit(hidden, outsider, family="F", training_size="5", listed=True)
    assert saved.result()["accuracy"] == round(31 / 36, 3)
    client.force_login(outsider)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token('t', actor=outsider)}"
    page, api, system = (
        hidden.get_absolute_url(),
        f"/api/scales/{hidden.pk}",
        saved.get_absolute_url(),
    )
    shown = [page, page + "score/", page + "families/", system, "/systems/", "/api/systems"]
    shown += [api, api + "/leaderboard", api + "/families", f"/api/systems/{saved.pk}"]
    secrets = [*scale.asked, "q0", "Premise", "Surely", "votes", "bands", "people&#39;s scores"]
    for address in shown:
        text = re.sub(r'base64,[^"]*|value="\w{64}"', "", client.get(address).text)
        assert [secret for secret in secrets if secret in text] == [], address
    kept = [
        page + "download/",
        page + "parameters/mirt/",
        system + "answers/",
        api + "/file",
        api + "/parameters/mirt",
    ]
    assert {client.get(address).status_code for address in kept} == {403}
    assert not re.search(r"\.\d{4}", json.dumps(saved.result()))


def test_a_hidden_keys_items_have_new_ids_in_a_new_order(client, hidden):
    items, scale = client.get(f"/api/scales/{hidden.pk}/items").json(), hidden.load()
    number = {item["item"]: int(item["premise"].split()[1][:-1]) for item in items}
    assert scale.key.gold == {item: KEY[f"q{n}"] for item, n in number.items()}
    assert not number.keys() & KEY.keys()
    assert scale.asked == sorted(number) != sorted(number, key=number.get)
    assert (
        scale.items["b"]
        .rename(lambda item: f"q{number[item]}")
        .sort_index()
        .equals(hidden.build.outcome.scale.items["b"].sort_index())
    )


def test_a_hidden_key_answers_no_question_for_free(client, hidden, outsider):
    right = pd.Series(hidden.load().key.gold, name="label").rename_axis("item").to_frame()
    refusals = set()
    for table in (right, right.assign(label="neutral")):
        with pytest.raises(InputError, match="only complete answers") as refusal:
            submit(hidden, outsider, table=table[:12].assign(confidence=0.5))
        refusals.add(str(refusal.value))
    assert (len(refusals), Attempt.objects.count()) == (1, 0)
    for address in (hidden.get_absolute_url() + "score/", f"/api/scales/{hidden.pk}/score"):
        assert client.post(address, {"file": file(right.to_csv())}).status_code == 403


def test_probabilities_for_a_few_items_reveal_and_earn_nothing(
    hidden, outsider, researcher, admin, finish
):
    def with_one(publication):
        table = predictions(publication.load())
        return table[:1].reindex(table.index).assign(prediction="neutral")

    with pytest.raises(InputError, match="for every item or for none"):
        submit(hidden, outsider, table=with_one(hidden))
    submit(hidden, researcher, 0, listed=True)
    assert standings.leaderboard(hidden)[0].had_key
    public = publish(finish(hidden.build.study, exclude=["q0"]), admin)
    assert submit(public, outsider, table=with_one(public), listed=True).headline["hellinger"]
    assert [entry.hellinger for entry in standings.leaderboard(public)] == [None] * 3


def test_a_hidden_keys_limit_outlasts_deleting_and_spans_versions(
    client, hidden, outsider, researcher, admin, finish, settings
):
    settings.DAILY_SUBMISSIONS = 2
    second = publish(finish(hidden.build.study, exclude=["q0"]), admin, hidden=True)
    systems.delete(submit(hidden, outsider), actor=outsider)
    submit(second, outsider)
    headers = {"Authorization": f"Bearer {create_token('t', actor=outsider)}"}
    sent = {"file": file(predictions(second.load()).to_csv())}
    refused = client.post(f"/api/scales/{second.pk}/score", sent, headers=headers)
    assert refused.status_code == 429
    assert 86_000 < int(refused["Retry-After"]) <= 86_400
    for _ in range(3):
        submit(second, researcher)  # who knows the key anyway
    Attempt.objects.update(created_at=timezone.now() - timedelta(hours=24))
    assert systems.attempts_left(second, outsider) == 2


@pytest.mark.django_db(transaction=True)
def test_uploads_at_once_cannot_pass_the_limit(hidden, outsider, settings):
    settings.DAILY_SUBMISSIONS = 2

    def attempt():
        with suppress(systems.OverLimit):
            submit(hidden, outsider)

    at_once(attempt)
    assert Submission.objects.count() == 2
