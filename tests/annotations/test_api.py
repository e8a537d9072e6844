import json
import re

import pytest
from django.test import Client

from annotations.models import ApiToken, Study, User
from tests.support import file, small_study, work

ITEMS = "id,words,gold,topic\n" + "".join(f"i{n},Text {n}.,{'yn'[n % 2]},t\n" for n in range(10))


@pytest.fixture
def api(client, researcher):
    client.force_login(researcher)
    secret = re.search("sw_[\\w-]+", client.post("/tokens/", {"name": "Script"}).text)[0]
    assert secret not in str(ApiToken.objects.values())
    caller = Client(headers={"Authorization": f"Bearer {secret}"}, enforce_csrf_checks=True)

    def call(method, path, status=200, form=None, **body):
        sent = {"data": form} if form else {"data": body, "content_type": "application/json"}
        response = getattr(caller, method)(f"/api/studies{path}", **sent)
        assert response.status_code == status, response.getvalue()
        is_json = response["Content-Type"].startswith("application/json") and status != 204
        return response.json() if is_json else response.getvalue().decode()

    return call


def test_a_whole_study_through_the_api(api):
    at = f"/{api('post', '', 201, title='Mine', kind='text', countries=['us'])['id']}"
    settings = api("patch", at, answers_per_item=2, countries=[])["settings"]
    assert (settings["title"], settings["answers_per_item"], settings["watches"]) == (
        "Mine",
        2,
        True,
    )

    how = {"columns": json.dumps({"text": "words"}), "labels": ["yes", "no"]}
    preview = api("post", f"{at}/items/preview", form={"file": file(ITEMS + "x,,y,t\n")} | how)
    assert preview["problems"] == ["data.csv, row 12: the text is blank."]
    assert (preview["count"], preview["first"][0]["gold"]) == (10, "yes")
    api("post", f"{at}/items", form={"file": file(ITEMS)} | how)
    api("patch", f"{at}/items", items=["i0"], role="check")
    api("post", f"{at}/items/exclude", items=["i1", "i3"], reason="Typo")
    api("post", f"{at}/items/restore", items=["i3"])
    assert (
        api("post", f"{at}/sample", strata={"gold": []}, size=3, seed=1)["done"]
        == "drew 6 items of 8"
    )
    assert "/annotate/" in api("post", f"{at}/preview")["link"]
    assert api("post", f"{at}/state/open")["state"] == "open"

    study = Study.objects.get()
    good, bad = work(study), work(study, wrong=["i0"])
    assert api("get", f"{at}/dashboard")["left_out"] == {"failed attention checks": 1}
    api("post", f"{at}/annotators/decide", respondents=[str(bad)], include=True, reason="Fine")
    assert [person["left_out"] for person in api("get", f"{at}/annotators")] == ["", ""]
    assert "Fine" not in str(api("get", f"{at}/annotators"))
    api("delete", f"{at}/annotators/{good}")
    api("post", f"{at}/gold", gold={"i0": "no"})
    listed = api("get", f"{at}/items", limit=1)
    assert (listed["count"], listed["items"][0]["gold"], listed["items"][0]["reports"]) == (
        10,
        "no",
        [],
    )
    api("post", f"{at}/responses", form={"file": file("id,i0,i1\np,no,no\n")})
    assert len(api("get", f"{at}/export", layout="long").splitlines()) == 1 + 6

    User.objects.create_user("helper", role="researcher")
    assert api("put", f"{at}/collaborators/helper")["collaborators"] == ["helper"]
    twin = api("post", "/import", 201, form={"file": file(json.dumps(api("get", f"{at}/file")))})
    assert twin["settings"] == settings
    api("delete", f"/{api('post', f'{at}/copy', 201)['id']}", 204)
    assert [study["state"] for study in api("get", "")] == ["open", "draft"]


def test_mistakes_are_named(api, researcher):
    at = f"/{small_study(researcher).pk}"
    assert "title" in api("post", "", 400, kind="text")["detail"]
    assert "Only a draft" in api("patch", at, 400, instructions="New")["detail"]
    assert "title" in api("patch", at, 400, title=None)["detail"]
    assert "instructions" in api("patch", at, 400, instructions=None)["detail"]
    assert "no other study" in api("patch", at, 400, not_after=[10**30])["detail"]
    assert (
        "'append'"
        in api("post", f"{at}/items", 400, form={"file": file(ITEMS), "append": 1})["detail"]
    )
    assert api("patch", at, 422, quota=3)["detail"][0]["loc"][-1] == "quota"


def test_the_reference_is_served_from_here(client):
    html = client.get("/api/docs").text
    assert "/api/openapi.json" in html
    assert not re.search(r'<(script|link)[^>]*"(https?:)?//', html)


def test_a_revoked_token_stops_working(api, client):
    client.post(f"/tokens/{ApiToken.objects.get().pk}/revoke/")
    assert api("get", "", 401) == {"detail": "Unauthorized"}
