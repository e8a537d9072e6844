"""Every page, as every role."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, reverse

from annotations.actions import entering, studies
from annotations.actions.accounts import create_token
from annotations.models import Job, User
from scales.actions.publishing import publish
from tests.support import file

ROLES = ["stranger", "annotator", "rival", "owner", "admin"]
# Each page, under the first of the roles that may use it.
PAGES = {
    "stranger": "home health sign-in sign-in-link join annotate scales scale download-scale "
    "download-items",
    "annotator": "password sign-out revoke-token",
    "rival": "studies new-study import-study tokens",
    "owner": "study edit-study upload-items upload-responses open-study close-study start-build "
    "remove-upload build build-progress build-report dashboard collaborators copy-study "
    "delete-study pause-study preview items item preview-items sample correct-gold key-by-crowd "
    "annotators annotator erase export study-file",
    "admin": "people review publish",
}
POST_ONLY = {
    *("remove-upload", "sign-out", "open-study", "close-study", "publish", "pause-study", "erase"),
    *("revoke-token", "collaborators", "copy-study", "delete-study", "key-by-crowd"),
}


def test_every_page_is_in_the_table():
    names = {name for name in get_resolver().reverse_dict if isinstance(name, str)}
    assert names == set(" ".join(PAGES.values()).split())


def test_each_role_reaches_only_its_own_pages(build, study, researcher, admin):
    users = {
        "annotator": User.objects.create_user("worker"),
        "rival": User.objects.create_user("rival", role="researcher"),
        "owner": researcher,
        "admin": admin,
    }
    tokens = {"join": study.token, "annotate": entering.join(study).token}
    ids = {"study_id": study.pk, "build_id": build.pk, "scale_id": publish(build, actor=admin).pk}
    for least, names in PAGES.items():
        for name in names.split():
            ((_, parameters),) = get_resolver().reverse_dict[name][0]
            values = ids | {"token": tokens.get(name, "x"), "user_id": 0, "token_id": 0}
            values |= {"item_id": study.items.first().pk, "file_id": 0}
            for role in ROLES:
                values["upload_id"] = study.uploads.create(is_graded=False).pk
                values["person_id"] = study.annotators.exclude(source="link").first().pk
                url = reverse(name, kwargs={key: values[key] for key in parameters})
                client = Client()
                if role in users:
                    client.force_login(users[role])
                allowed = ROLES.index(role) >= ROLES.index(least)
                for send in [client.post] if name in POST_ONLY else [client.get, client.post]:
                    response = send(url)
                    sent_away = response.get("Location", "").startswith("/sign-in/?next=")
                    refused = sent_away or response.status_code in (403, 404)
                    assert response.status_code < 500
                    assert refused != allowed, (name, role)


def test_every_api_route_needs_the_token_of_someone_who_manages_the_study(client, study, admin):
    rival = create_token("test", actor=User.objects.create_user("rival", role="researcher"))
    values = {"study_id": study.pk, "move": "pause", "username": "rival", "respondent": "P1"}
    body = {
        "decide": {"respondents": [], "include": True, "reason": "r"},
        "exclude": {"items": [], "reason": "r"},
        "restore": {"items": []},
        "items": {"items": []},
        "sample": {"size": 1, "seed": 1},
        "gold": {"gold": {}},
        "labels": {"labels": []},
    }
    paths = client.get("/api/openapi.json").json()["paths"]
    client.force_login(admin)  # a session is no token
    assert len(paths) > 15
    for path, methods in paths.items():
        for method, described in methods.items():
            sent = {
                "data": body.get(path.rpartition("/")[2], {}),
                "content_type": "application/json",
            }
            for token, status in (("", 401), ("sw_wrong", 401), (rival, 404)):
                if "multipart/form-data" in described.get("requestBody", {}).get("content", ()):
                    sent = {"data": {"file": file("a,b")}}
                if token != rival or "{study_id}" in path:
                    headers = {"Authorization": f"Bearer {token}"}
                    response = getattr(client, method)(
                        path.format(**values), **sent, headers=headers
                    )
                    assert response.status_code == status, (method, path)


def test_a_rivals_lists_show_nothing_of_the_study(client, build):
    client.force_login(User.objects.create_user("rival", role="researcher"))
    assert "No studies yet" in client.get("/studies/").text
    assert "No scale has been published" in client.get("/scales/").text


def test_changes_need_a_post_with_a_csrf_token(draft, researcher):
    client = Client(enforce_csrf_checks=True)
    client.force_login(researcher)
    assert client.get(f"/studies/{draft.pk}/open/").status_code == 405
    assert client.post(f"/studies/{draft.pk}/open/").status_code == 403


@pytest.mark.parametrize("page", ["/studies/", "/studies/{}/", "/builds/"])
def test_lists_take_no_more_queries_as_they_grow(client, build, admin, page):
    def queries():
        with CaptureQueriesContext(connection) as context:
            assert client.get(page.format(build.study_id)).status_code == 200
        return len(context)

    client.force_login(admin)
    before = queries()
    for _ in range(3):
        studies.create_study(title="More", kind="text", instructions="", actor=admin)
        build.pk, build.job = None, Job.objects.create()
        build.save()
    assert queries() == before


def test_models_and_migrations_agree(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes detected" in capsys.readouterr().out
