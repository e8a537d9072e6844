"""The path from answers to a leaderboard, by the API alone."""

import json

import pytest

import scalewright
from annotations.actions.accounts import create_token, revoke_token
from scales.models import Build, Forecast
from scales.tasks import run_forecast
from tests.support import carried_out, file, labelled_crowd, predictions


@pytest.fixture
def caller(client):
    def signed_in_as(user):
        headers = {"Authorization": f"Bearer {create_token('test', actor=user)}"}

        def call(method, path, status=200, **sent):
            kind = {} if "file" in sent or method == "get" else {"content_type": "application/json"}
            response = getattr(client, method)(f"/api{path}", sent, **kind, headers=headers)
            assert response.status_code == status, response.text
            return (
                response.json()
                if "json" in response["Content-Type"] and response.content
                else response.text
            )

        return call

    return signed_in_as


def test_a_forecast_and_a_proposed_split(caller, build, researcher):
    mine, at = caller(researcher), f"/studies/{build.study_id}"
    assert mine("post", f"{at}/forecasts", 202, precision=0.05, by_label=True)["more"] is None
    run_forecast(Forecast.objects.get().job_id)
    (found,) = mine("get", f"{at}/forecasts")
    assert found["more"] == max(part["needs"][0]["more"] for part in found["sets"].values()) > 0
    whole = carried_out(Build.objects.get(pk=mine("post", f"{at}/builds", 202)["id"]))
    shown = mine("get", f"/builds/{whole.pk}")
    assert (shown["proposal"], len(shown["structure"]["factors"])) == ("label", 3)


def test_from_responses_to_a_leaderboard(caller, study, researcher, admin):
    mine, admins, at = caller(researcher), caller(admin), f"/studies/{study.pk}"
    mine("post", f"{at}/responses", file=file("id,q0\nwrong file,e\n"))
    mine("delete", f"{at}/responses/{mine('get', f'{at}/responses')[0]['id']}", 204)
    mine("post", f"{at}/responses", file=file(labelled_crowd(300)[0].to_csv()))
    first = mine("post", f"{at}/builds", 202, by_label=True, policy={"min_slope": 0.6})
    assert (first["state"], first["subsets"]) == ("queued", [])
    carried_out(Build.objects.get())
    first = mine("get", f"/builds/{first['id']}")
    assert (first["verdict"], first["respondents"], first["policy"]["min_slope"]) == (
        "usable",
        300,
        0.6,
    )
    assert [build["id"] for build in admins("get", "/builds")] == [first["id"]]
    item = mine("get", f"/builds/{first['id']}/items")[0]
    assert (item["status"], len(item["fit"]["margins"]), sum(item["votes"].values())) == (
        "kept",
        4,
        300,
    )

    decisions = [{"item": "q0", "action": "remove", "reason": "Garbled"}]
    second = admins("post", f"/builds/{first['id']}/overrule", 202, decisions=decisions)["id"]
    carried_out(Build.objects.get(pk=second))
    (changed,) = mine("get", f"/builds/{second}/compare/{first['id']}")["changed"]
    assert (changed["item"], changed["after"]["status"]) == ("q0", "removed")
    published = admins("post", f"/builds/{second}/publish", 201, licence="MIT", hidden=False)
    assert mine("get", f"{at}/builds")[0]["scale_id"] == published["id"]
    assert [e["actor"] for e in mine("get", f"{at}/history", limit=2)["items"]] == ["reviewer"] * 2

    scale_at = f"/scales/{published['id']}"
    scale = scalewright.load(file(json.dumps(mine("get", f"{scale_at}/file"))))
    upload = file(predictions(scale, 4).to_csv())
    (system,) = mine("post", f"{scale_at}/score", file=upload, name="Mine", training_size="2k")[
        "ids"
    ]
    assert mine("get", "/systems")["items"][0]["training_size"] == 2000
    assert (
        mine("patch", f"/systems/{system}", listed=True, training_size=1.125)["training_size"]
        == 1.125
    )
    top = mine("get", f"{scale_at}/leaderboard")[0]
    assert top["theta"] == mine("get", f"/systems/{system}")["result"]["theta"]
    mine("delete", f"/systems/{system}", 204)
    assert admins("post", f"{scale_at}/withdraw", reason="A test")["status"] == "withdrawn"
    revoke_token(researcher.tokens.get().pk, actor=researcher)
    mine("get", "/scales", 401)


@pytest.mark.parametrize(
    "policy", [{"min_slop": 1}, {"alpha": 2}, {"min_items": 4.5}, {"alpha": None}]
)
def test_a_bad_policy_starts_nothing(caller, build, researcher, policy):
    refusal = caller(researcher)("post", f"/builds/{build.pk}/again", 422, policy=policy)
    assert next(iter(policy)) in str(refusal)
    assert Build.objects.count() == 1
