"""Every page and every API route, as every role and as a stranger."""

import json

import pytest
from django.core.cache import cache
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, reverse

from annotations.actions import channels, entering, paying, studies
from annotations.actions.accounts import create_token
from annotations.models import Job, User
from scales.actions import systems
from scales.models.diversity import OUTCOME
from scalewright.evaluation.diversity import METRICS, Settings
from scalewright.evaluation.diversity.results import Result, Score
from tests.support import accept, file, on_the_board, predictions, publish, work

# A rival is a researcher with no part in the study, and the entrant has scored a system.
ROLES = ["stranger", "annotator", "entrant", "rival", "collaborator", "owner", "admin"]
ANYONE, ACCOUNTS, RESEARCHERS, MANAGERS, OWNERS, ADMINS = (
    tuple(ROLES[at:]) for at in (0, 1, 3, 4, 5, 6)
)
ENTRANT = ("entrant",)

# With a public key and a listed system.
PAGES = {
    ANYONE: "home health sign-in sign-in-link join annotate scales scale score families "
    "whole-health forgotten "
    "enter board sign-up download-scale download-items parameters system system-answers",
    ACCOUNTS: "password sign-out tokens revoke-token systems work",
    ENTRANT: "edit-system delete-system give-back",
    RESEARCHERS: "studies new-study import-study prolific-token diversity-list start-diversity",
    MANAGERS: "study edit-study upload-items upload-responses open-study close-study start-build "
    "remove-upload dashboard copy-study delete-study pause-study preview items item preview-items "
    "sample correct-gold key-by-crowd annotators annotator erase export study-file history "
    "build build-progress build-report build-scale build-item rebuild compare forecast recruit "
    "textcat textcat-profile "
    "channel new-channel edit-channel move-channel personal-links decide-pay make-payout payout",
    OWNERS: "collaborators blocks diversity diversity-report delete-diversity",
    ADMINS: "people review publish decline retire",
}
ROUTES = {
    ANYONE: "list_scales get_scale list_scale_items get_scale_file get_parameters get_leaderboard "
    "get_families score get_system",
    ACCOUNTS: "list_studies list_systems list_comparisons",
    ENTRANT: "edit_system delete_system",
    RESEARCHERS: "create_study import_study save_prolific_token start_comparison",
    MANAGERS: "get_study edit_study delete_draft change_state copy_study export_study get_history "
    "preview list_items upload_items preview_items edit_items exclude_items restore_items "
    "draw_sample set_labels correct_gold key_by_crowd get_dashboard list_annotators decide erase "
    "upload_responses list_uploads remove_upload export list_builds start_build get_build "
    "list_built_items get_report get_built_scale compare_builds rebuild start_forecast "
    "list_writing accept_writing start_tuning list_tunings score_textcat "
    "list_forecasts list_channels create_channel get_channel edit_channel move_channel "
    "make_personal_links list_assignments decide_pay add_bonus get_ledger make_payout get_payout",
    OWNERS: "add_collaborator remove_collaborator set_blocked get_comparison get_comparison_report "
    "set_profile delete_comparison",
    ADMINS: "review_queue overrule decline publish supersede withdraw",
}
# What differs with a hidden key and a private system.
WHEN_HIDDEN = {
    **dict.fromkeys(["download-scale", "parameters", "get_scale_file", "get_parameters"], MANAGERS),
    **dict.fromkeys(["system", "get_system"], ENTRANT),
    "system-answers": (),
    "POST score": ACCOUNTS,
}
POST_ONLY = {
    *("remove-upload", "sign-out", "open-study", "close-study", "pause-study", "erase", "decline"),
    *("revoke-token", "collaborators", "copy-study", "delete-study", "key-by-crowd"),
    *("edit-system", "delete-system", "give-back", "move-channel", "decide-pay", "make-payout"),
    "delete-diversity",
}
STUDY_FILE = '{"format": "scalewright.study", "version": 1, "settings": {"title": "T"}}'
BODIES = {
    "decide": {"respondents": [], "include": True, "reason": "r"},
    "exclude_items": {"items": [], "reason": "r"},
    "draw_sample": {"size": 1, "seed": 1},
    "correct_gold": {"gold": {}},
    "set_labels": {"labels": []},
    "move_channel": {"move": "pause"},
    "make_personal_links": {"names": []},
    "decide_pay": {"assignments": [], "decision": "approve"},
    "add_bonus": {"assignments": [], "amount": "1", "reason": "r", "reference": "r"},
    "set_blocked": {"names": [], "blocked": True},
    "save_prolific_token": {"token": ""},
    "set_profile": {"profile": "liberal"},
    "overrule": {"decisions": []},
    "publish": {"licence": "MIT", "hidden": False},
    **{name: {"items": []} for name in ("restore_items", "edit_items")},
    **{name: {"reason": "r"} for name in ("decline", "withdraw")},
}


def by_name(table):
    return {name: roles for roles, names in table.items() for name in names.split()}


@pytest.fixture
def users(study, researcher, admin):
    roles = {
        "annotator": "annotator",
        "entrant": "annotator",
        "rival": "researcher",
        "collaborator": "researcher",
    }
    made = {
        name: User.objects.create_user(name, role=role, country="GB")
        for name, role in roles.items()
    }
    study.collaborators.add(made["collaborator"])
    return made | {"stranger": None, "owner": researcher, "admin": admin}


@pytest.fixture(params=[False, True], ids=["public", "hidden"])
def is_hidden(request):
    return request.param


@pytest.fixture
def values(build, study, users, is_hidden):
    """For the parts of an address."""
    person = entering.join(study)
    board, link = (
        on_the_board(study, approve_after_days=0),
        channels.create_channel(study, "link", {"name": "L"}, actor=study.owner),
    )
    assignment = work(accept(board, users["entrant"])).assignment
    payout = paying.make_payout(board, actor=study.owner)
    scale = publish(build, users["admin"], hidden=is_hidden)
    upload = file(predictions(scale.load()).to_csv())
    (system,) = systems.submit(scale, upload, systems.Tags(), actor=users["entrant"])
    systems.edit(system, listed=not is_hidden, actor=users["entrant"])
    scores = {"r": dict.fromkeys([*METRICS, "ndcg"], Score(None, not_computed="No data."))}
    nothing = Result(0, 0, Settings(), METRICS, scores, {}, {}, [])
    comparison = study.owner.comparisons.create(
        **{"settings": {}, "studies": {}, "meanings": {}, "profile": "liberal"},
        job=Job.objects.create(),
        result=OUTCOME.dump_json(nothing).decode(),
    )
    none = dict.fromkeys(["texts", "answered", "right", "precision", "recall", "f05"], 0)
    none |= {"accuracy": 0, "calibration_error": 0, "languages": {}}
    tuned = {"profile": {}, "target_precision": None, "tuned_texts": 0, "notes": []}
    result = json.dumps(tuned | {"before": none, "after": none})
    tuning = study.tunings.create(job=Job.objects.create(), per_language=False, result=result)
    return {
        "tuning_id": tuning.pk,
        "comparison_id": comparison.pk,
        **{"study_id": study.pk, "build_id": build.pk, "other_id": build.pk, "scale_id": scale.pk},
        **{"system_id": system.pk, "item_id": study.items.first().pk, "person_id": person.pk},
        **{"upload_id": study.uploads.get().pk, "respondent": str(person), "username": "rival"},
        **{"user_id": 0, "token_id": 0, "file_id": 0, "move": "pause", "layout": "mirt"},
        **{"token": "x", "join": study.token, "annotate": person.token},
        **{"enter": link.token, "kind": "board", "channel_id": board.pk, "payout_id": payout.pk},
        "assignment_id": assignment.pk,
    }


def undone(send, *arguments, **more):
    """Make a request, and take back whatever it changed."""
    with transaction.atomic():
        response = send(*arguments, **more)
        transaction.set_rollback(True)
    assert response.status_code < 500 or response.status_code == 503  # as no worker runs
    assert response.status_code != 422, response.text
    sent_away = response.get("Location", "").startswith("/sign-in/?next=")
    return not sent_away and response.status_code not in (401, 403, 404)


def test_each_role_reaches_only_its_own_pages(users, values, is_hidden):
    table = by_name(PAGES)
    assert set(table) == {name for name in get_resolver().reverse_dict if isinstance(name, str)}
    table |= {"POST build-item": ADMINS} | (WHEN_HIDDEN if is_hidden else {})
    for role, user in users.items():
        client, reached = Client(), {}
        for name in by_name(PAGES):
            ((_, parts),) = get_resolver().reverse_dict[name][0]
            own = values | {"token": values.get(name, "x")}
            url = reverse(name, kwargs={part: own[part] for part in parts}) + "?id=q0" * (
                name == "build-item"
            )
            for method in ["POST"] if name in POST_ONLY else ["GET", "POST"]:
                if user and "_auth_user_id" not in client.session:
                    client.force_login(user)
                sent = {"file": file("a,b")} if (method, name) == ("POST", "score") else {}
                reached[method, name] = undone(getattr(client, method.lower()), url, sent)
        assert reached == {
            (m, name): role in table.get(f"{m} {name}", table[name]) for m, name in reached
        }, role


def test_each_role_reaches_only_its_own_routes(client, users, values, is_hidden):
    table, routes = by_name(ROUTES), {}
    for path, methods in client.get("/api/openapi.json").json()["paths"].items():
        for method, described in methods.items():
            name = described["operationId"].split("_", 3)[3]
            is_form = "multipart/form-data" in described.get("requestBody", {}).get("content", ())
            routes[name] = method, path.format(**values), is_form
    assert set(table) == set(routes)
    table |= WHEN_HIDDEN if is_hidden else {}
    bodies = BODIES | {"supersede": {"by": values["scale_id"]}}

    client.force_login(users["admin"])  # a session is no token
    tokens = {role: user and create_token("t", actor=user) for role, user in users.items()}
    for role, token in (tokens | {"forger": "sw_wrong"}).items():
        headers, reached = {"Authorization": f"Bearer {token}"} if token else {}, {}
        for name, (method, url, is_form) in routes.items():
            sent = {"data": bodies.get(name, {}), "content_type": "application/json"}
            if is_form:
                parts = ("file", "news", "behaviors", "predictions")
                sent = {"data": {part: file(STUDY_FILE) for part in parts}}
            reached[name] = undone(getattr(client, method), url, **sent, headers=headers)
        assert reached == {
            name: role in table.get(f"POST {name}", table[name]) for name in routes
        }, role


def test_a_rivals_lists_show_nothing_of_the_study(client, build):
    client.force_login(User.objects.create_user("rival", role="researcher"))
    assert "No studies yet" in client.get("/studies/").text
    assert "No scale has been published" in client.get("/scales/").text


def test_changes_need_a_post_with_a_csrf_token(draft, researcher):
    client = Client(enforce_csrf_checks=True)
    client.force_login(researcher)
    assert client.get(f"/studies/{draft.pk}/open/").status_code == 405
    assert client.post(f"/studies/{draft.pk}/open/").status_code == 403


@pytest.mark.parametrize(
    "page", ["/studies/", "/studies/{}/", "/builds/", "/board/", "/api/studies/{}/builds"]
)
def test_lists_take_no_more_queries_as_they_grow(client, build, admin, page):
    def queries():
        cache.clear()
        with CaptureQueriesContext(connection) as context:
            assert client.get(page.format(build.study_id)).status_code == 200
        return len(context)

    client.force_login(admin)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token('t', actor=admin)}"
    before = queries()
    for _ in range(3):
        studies.create_study(title="More", kind="text", instructions="", actor=admin)
        build.pk, build.job = None, Job.objects.create()
        build.save()
    assert queries() == before


def test_models_and_migrations_agree(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes detected" in capsys.readouterr().out
