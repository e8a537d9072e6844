import json

import pytest
from django.core.exceptions import PermissionDenied

from annotations.actions.accounts import create_token
from annotations.models import User
from scales.actions import diversity
from scales.models import Comparison
from scales.models.diversity import ComparisonFile
from scales.tasks import run_comparison
from scalewright.evaluation.diversity import Settings
from tests.support import file, small_study, work

NEWS = "article,topic\ntest0,sport\ntest1,politics\n"
BEHAVIORS = "impression,user,history,candidates\n1,u,test0,test0-1 test1-0\n"
METHOD = {"profile": "critical", "divergence": "js", "discount": "reciprocal", "cutoff": 1}
METHOD |= {"smoothing": 0, "bins": 5}


def uploads(**changes):
    ranks = [file("1 [1,2]", "<b>first.txt"), file("1 [2,1]", "second.txt")]
    return {"news": file(NEWS), "behaviors": file(BEHAVIORS), "predictions": ranks} | changes


@pytest.fixture
def labelled(researcher):
    """Two of three annotators say yes of test0, and all say no of test1."""
    study = small_study(researcher, tests=2, checks=1)
    for wrong in ([], [], ["test0"], ["check0"]):  # the last one does not count
        work(study, wrong)
    return study


def test_from_an_upload_and_a_study_to_a_page_for_an_editor(client, researcher, labelled):
    client.force_login(researcher)
    assert "Small: " in client.get("/diversity/new/").text
    sent = METHOD | {"voices": labelled.pk}
    refused = client.post("/diversity/new/", sent | uploads())
    assert "mean for voices" in refused.text
    assert not Comparison.objects.exists()

    sent["voices_meaning"] = "yes=minority, no=majority"
    assert (
        "Waiting for a worker" in client.post("/diversity/new/", sent | uploads(), follow=True).text
    )
    queued = Comparison.objects.get()
    run_comparison(queued.job_id)
    address = queued.get_absolute_url()
    assert client.get(address, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    page = client.get(address).text
    assert "Best fit for the critical model: &lt;b&gt;first" in page
    assert "more minority voices (minority share 67%, against 33% on offer)" in page
    assert "<b>first" not in page
    assert not ComparisonFile.objects.exists()

    client.post(address, {"profile": "critical", "alternative_voices": "less"})
    assert "edited critical model: second" in client.get(f"{address}report/").text
    assert "No comparisons yet" in client.post(f"{address}delete/", follow=True).text


def test_the_api_does_the_same_and_a_bad_file_is_named(client, researcher, labelled):
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token('t', actor=researcher)}"

    def finished(**sent):
        reply = client.post("/api/diversity", METHOD | uploads() | sent)
        assert (reply.status_code, reply.json()["scores"]) == (202, None)
        run_comparison(Comparison.objects.latest("pk").job_id)
        return client.get(f"/api/diversity/{reply.json()['id']}").json()

    found = finished(
        studies=json.dumps({"activation": labelled.pk}),
        meanings='{"activation": "no, yes"}',
        features=file("article,story\ntest0,a"),
        propensities=file("position,propensity\n1,1"),
    )
    assert found["scores"]["second"]["calibration_topic"]["mean"] == pytest.approx(1)
    assert found["scores"]["second"]["activation"]["direction"]["context"] == pytest.approx(1 / 3)

    def rank(**wanted):
        address = f"/api/diversity/{found['id']}/profile"
        return client.put(address, wanted, content_type="application/json")

    edited = rank(profile="critical", goals={"activation": "less"}).json()
    assert edited["scores"]["second"]["profile_edited_critical"]["rank"] == 1
    assert rank(profile="critical", goals={"activation": "equal"}).status_code == 400

    failed = finished(predictions=file("1 [1]", "short.txt"))
    assert (failed["state"], failed["error"][:27]) == ("failed", "short.txt, row 1 has 1 rank")
    assert not ComparisonFile.objects.exists()


def test_only_ones_own_studies_with_one_list_of_labels_can_serve(researcher, labelled):
    def start(actor):
        asked = {"title": "", "meanings": {}, "profile": "liberal", "settings": Settings()}
        diversity.start_comparison(**uploads(), **asked, studies={"topic": labelled}, actor=actor)

    with pytest.raises(PermissionDenied):
        start(User.objects.create_user("rival", role="researcher"))
    labelled.kind = "choice"
    with pytest.raises(diversity.Refused, match="not labels from one list"):
        start(researcher)
