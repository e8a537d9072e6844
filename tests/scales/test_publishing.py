import hashlib
import json

import boto3
import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.storage import FileSystemStorage, default_storage
from moto import mock_aws

import scalewright
from annotations.actions.items import exclude_items
from annotations.actions.keys import correct_gold
from annotations.actions.responses import upload_responses
from annotations.actions.studies import edit_study
from annotations.models import Study
from scales.actions.publishing import supersede, withdraw
from scales.actions.reviewing import Decision, overrule
from scales.models import Publication
from scales.models.publications import read_checked
from scalewright import InputError, Policy
from scalewright_site.home import file_storage
from tests.support import at_once, carried_out, file, labelled_crowd, publish, work

ANSWERS, KEY = labelled_crowd(300)


def test_a_published_scale_is_listed_and_downloaded_by_anyone(client, build, public):
    page = public.get_absolute_url()
    assert page in client.get("/scales/").text
    content, lines = (client.get(page + part).content for part in ("download/", "items/"))
    assert hashlib.sha256(content).hexdigest() == public.sha256
    assert hashlib.sha256(lines).hexdigest() == public.items_sha256
    scale = scalewright.load(file(content))
    assert scale.subscales == build.outcome.scale.subscales
    assert (scale.release.licence, scale.release.citation[:20]) == (
        "CC BY 4.0",
        "Inference, version 1",
    )
    assert scale.votes["q0"] == ANSWERS["q0"].value_counts().to_dict()

    items = [json.loads(line) for line in lines.splitlines()]
    assert {item["item"] for item in items} == set(scale.items.index)
    assert {tuple(item) for item in items} == {("item", "premise", "hypothesis")}
    exported = client.get(page + "parameters/mirt/?subscale=neutral").text
    assert exported == scale.export("mirt", "neutral")


@pytest.mark.parametrize("hidden", [False, True])
def test_nothing_published_names_a_person_or_a_check(
    client, study, researcher, admin, finish, hidden
):
    check = study.items.get(role="check").name
    upload_responses(study, file(ANSWERS.to_csv()), actor=researcher)
    careless = work(study, wrong=[check])
    work(study)
    publication = publish(finish(study), admin, hidden=hidden)
    assert Study.objects.get().state == ("open" if hidden else "closed")
    page = client.get(publication.get_absolute_url()).text
    assert "could fail none. 300 answered elsewhere" in page
    assert "Left out: 1 (failed attention checks)" in page
    files = (
        default_storage.open(name).read().decode()
        for name in (publication.scale_file, publication.items_file)
    )
    everything = page + "".join(files)
    assert not [
        text for text in (check, "you are reading", '"p17"', f'"{careless}"') if text in everything
    ]


def test_the_card_names_loosened_thresholds_and_overruled_items(client, build, admin, finish):
    loose = finish(build.study, exclude=["q4"], policy=Policy(min_slope=0.5, alpha=0.06))
    decided = carried_out(overrule(loose, [Decision("q0", "keep", "It is <rare>.")], actor=admin))
    publication = publish(decided, admin, population="Students.", citation="Cite <us>.")
    card = client.get(f"/api/scales/{publication.pk}").json()["card"]
    assert card["population"] == "300 people. Students."
    assert [(c["name"], c["loosened"]) for c in card["changed_thresholds"]] == [
        ("min_slope", True),
        ("alpha", False),
    ]
    assert [(o["item"], o["action"]) for o in card["overrules"]] == [
        ("q4", "remove"),
        ("q0", "keep"),
    ]
    assert card["subscales"][0]["measured_range"] == list(
        decided.outcome.scale.subscales[0].measured_range
    )
    html = client.get(publication.get_absolute_url()).text
    assert all(part in html for part in ("It is &lt;rare&gt;.", "Cite &lt;us&gt;.", "loosened"))


def test_only_an_admin_publishes_and_only_a_usable_scale(build, researcher, admin, finish):
    with pytest.raises(PermissionDenied):
        publish(build, researcher)
    with pytest.raises(InputError, match="Give a licence"):
        publish(build, admin, licence=" ")
    with pytest.raises(InputError, match="multidimensional"):
        publish(finish(build.study, by_label=False), admin)
    with pytest.raises(InputError, match="not converged"):
        publish(finish(build.study, policy=Policy(max_iterations=1)), admin)
    others = [item for item, gold in KEY.items() if gold != "neutral"]
    with pytest.raises(InputError, match="same gold label"):
        publish(finish(build.study, exclude=others), admin, accept_losses=True)
    assert (Publication.objects.count(), Study.objects.get().state) == (0, "open")


def test_losing_over_a_third_of_the_items_must_be_acknowledged(client, build, admin, finish):
    client.force_login(admin)
    for lost in (12, 13):
        lean = finish(
            build.study, exclude=list(KEY)[:lost], policy=Policy(min_items=4, min_slope=0, alpha=0)
        )
        assert lean.outcome.n_kept == 36 - lost
        page, terms = f"{lean.get_absolute_url()}publish/", {"licence": "MIT", "hidden": "public"}
        assert client.post(page, terms).status_code == (302 if lost == 12 else 200)
    with pytest.raises(InputError, match="lost 13 of its 36 items"):
        publish(lean, admin)
    assert client.post(page, terms | {"accept_losses": "on"}).status_code == 302
    assert "acknowledging that it lost over a third" in build.study.history.first().text


def test_the_next_version_supersedes_the_last_which_stays_as_it_was(
    client, build, public, admin, finish
):
    second = publish(finish(build.study, exclude=["q0"]), admin)
    public.refresh_from_db()
    assert (second.version, second.status, public.superseded_by) == (2, "current", second)
    assert "Superseded by" in client.get(public.get_absolute_url()).text
    content = client.get(public.get_absolute_url() + "download/").content
    assert hashlib.sha256(content).hexdigest() == public.sha256
    with pytest.raises(TypeError, match="never changes"):
        public.save()
    with pytest.raises(InputError, match="itself current"):
        supersede(second, public, actor=admin)


def test_a_version_whose_successor_was_withdrawn_points_to_the_next(build, public, admin, finish):
    withdraw(publish(finish(build.study, exclude=["q0"]), admin), "A mistake", actor=admin)
    third = publish(finish(build.study, exclude=["q1"]), admin)
    assert Publication.objects.get(pk=public.pk).superseded_by == third


def test_what_the_study_has_since_set_right_is_not_published(build, admin):
    correct_gold(build.study, {"q0": "neutral"}, actor=admin)
    with pytest.raises(InputError, match="gold label of 'q0' has changed"):
        publish(build, admin)
    exclude_items(build.study, ["q1"], "It names someone", actor=admin)
    with pytest.raises(InputError, match="has dropped 'q1'"):
        publish(build, admin)


def test_the_form_says_when_the_builds_people_are_no_longer_the_studys(client, build, admin):
    client.force_login(admin)
    assert "now counts" not in client.get(f"{build.get_absolute_url()}publish/").text
    build.study.annotators.first().delete()
    assert "now counts 299" in client.get(f"{build.get_absolute_url()}publish/").text


def test_publishing_again_on_other_terms_is_refused(build, public, admin):
    with pytest.raises(InputError, match="never changes"):
        publish(build, admin, citation="Another")


def test_the_card_claims_no_rule_that_its_people_did_not_meet(study, admin, finish):
    upload_responses(study, file(ANSWERS.to_csv()), actor=admin)
    work(study)
    before = finish(study)
    edit_study(study, countries=["US"], actor=admin)
    assert "US" not in str(publish(before, admin).load().release.screening)
    assert "US.', 'The entry rules were changed" in str(finish(study).screening)


def test_a_key_that_was_public_cannot_be_hidden(build, public, admin, finish):
    withdraw(public, "A mistake", actor=admin)
    with pytest.raises(InputError, match="Version 1 has already made this study's key public"):
        publish(finish(build.study, exclude=["q0"]), admin, hidden=True)
    with pytest.raises(InputError, match="already published"):
        publish(build, admin, hidden=True)


def test_a_withdrawn_scale_gives_its_reason_and_nothing_else(client, public, admin):
    client.force_login(admin)
    client.post(public.get_absolute_url() + "retire/", {"reason": "Its <key> was wrong"})
    client.logout()
    for part in ("", "score/", "families/", "download/", "items/", "parameters/mirt/"):
        page = client.get(public.get_absolute_url() + part)
        assert (page.status_code, "Its &lt;key&gt; was wrong" in page.text) == (410, True)
    for part in ("", "/file", "/items", "/leaderboard", "/families", "/parameters/mirt"):
        assert client.get(f"/api/scales/{public.pk}{part}").status_code == 410
    assert public.build.study.history.first().verb == "scale.withdrawn"


def test_a_file_that_was_tampered_with_is_not_served(public):
    read_checked.cache_clear()
    with default_storage.open(public.items_file, "ab") as stored:
        stored.write(b"\n")
    with pytest.raises(RuntimeError, match="not the one that was published"):
        public.texts()


def test_a_storage_failure_publishes_nothing(build, admin, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    monkeypatch.setattr(FileSystemStorage, "_save", fail)
    with pytest.raises(InputError, match=r"Nothing was published.*disk full"):
        publish(build, admin)
    assert (Publication.objects.count(), Study.objects.get().state) == (0, "open")


def test_files_go_to_s3_and_stay_private(client, build, admin, settings, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    with mock_aws():
        settings.STORAGES = settings.STORAGES | {"default": file_storage("scales")}
        with pytest.raises(InputError, match=r"Nothing was published.*NoSuchBucket"):
            publish(build, admin)
        s3 = boto3.client("s3")
        s3.create_bucket(Bucket="scales")
        publication = publish(build, admin)
        where = {"Bucket": "scales", "Key": f"scales/{publication.sha256}.scale.json"}
        read_checked.cache_clear()
        served = client.get(publication.get_absolute_url() + "download/").content
        assert served == s3.get_object(**where)["Body"].read()
        assert [grant["Grantee"]["Type"] for grant in s3.get_object_acl(**where)["Grants"]] == [
            "CanonicalUser"
        ]
    assert not (settings.MEDIA_ROOT / publication.items_file).exists()


@pytest.mark.django_db(transaction=True)
def test_a_double_click_publishes_once(build, admin):
    assert set(at_once(lambda: publish(build, admin))) == {Publication.objects.get()}
