"""Time every page and API route that answers a GET, on the demo and on a large study.

    python benchmarks/pages.py [--people 11000] [--home FOLDER] [--only PATTERN]

The addresses come from the URL table, so new ones are included. The large study's simulated crowd
answers 90 items and two attention checks, and 3,000 of its people came by the task board. Figures
are CPU milliseconds and queries on SQLite, through Django's test client. A first visit finds no
figures remembered, as after a new answer, and on the demo includes loading code and templates.
"""

import argparse
import io
import os
import re
import tempfile
import time
from contextlib import redirect_stdout
from datetime import timedelta
from pathlib import Path

import pandas as pd

from interfaces import write_crowd
from scalewright_site.serving import Site, prepare_database

TITLE = "A large study (simulated crowd)"
ON_THE_BOARD = 3000
REPEATS = 3
# Further visits to pages whose work depends on the query.
VARIANTS = {
    "export": ["?layout=long", "?layout=wide", "?layout=annotators"],
    "items": ["?show=disputed"],
    "annotators": ["?q=P1"],
    "parameters": ["?subscale=neutral"],
}


def fill(folder, n):
    """The demo and the large study, built by a real worker."""
    # These need Django to be set up.
    from annotations.actions import items, responses, studies
    from annotations.models import Job, User
    from scales.actions import builds, publishing, systems
    from scales.releases import Terms
    from scalewright_site.demo.setup import ADMIN, prepare

    site = Site("")
    try:
        with redirect_stdout(io.StringIO()):
            prepare(site)
        actor = User.objects.get(username=ADMIN)
        answers, key = write_crowd(folder, n)
        table = key.to_frame().assign(role="test")
        for name in ("check1", "check2"):
            answers[name], table.loc[name] = "neutral", ("neutral", "check")
        answers.loc[::40, "check1"] = "entailment"
        answers.to_csv(folder / "crowd.csv")
        table.assign(premise="A premise.", hypothesis=table.index).to_csv(folder / "items.csv")
        study = studies.create_study(title=TITLE, kind="pair", instructions="", actor=actor)
        items.upload_items(study, folder / "items.csv", actor=actor)
        studies.open_study(study, actor=actor)
        responses.upload_responses(study, folder / "crowd.csv", actor=actor)
        as_if_collected_here(study, actor)
        for exclude in ([], ["q0"]):
            builds.start_build(study, by_label=True, exclude=exclude, actor=actor)
        while Job.objects.filter(state__in=["queued", "running"]).exists():
            site.tend(0.2)
    finally:
        for process in site.helpers.values():
            process.kill()
    build = study.builds.earliest("pk")
    scale = publishing.publish(build, Terms(licence="MIT", hidden=False), actor=actor)
    systems.submit(scale, folder / "systems.csv", systems.Tags(), actor=actor)
    scale.submissions.update(listed=True)


def as_if_collected_here(study, actor):
    """An upload has no times, flags or pay, and a million requests would take half an hour."""
    from django.db.models import F

    from annotations.actions import channels, paying
    from annotations.models import Answer, Assignment, User

    pay = {"reward": "1", "budget": "100000"}
    board = channels.create_channel(study, "board", pay, actor=actor)
    channels.move_channel(board, "start", actor=actor)
    order = list(study.items.values_list("pk", flat=True))
    done = {"order": order, "position": len(order), "seconds": 600, "needs_place": True}
    end = F("created_at") + timedelta(minutes=10)
    study.participants.update(source="link", upload=None, seen_at=end, finished_at=end, **done)
    Answer.objects.filter(participant__study=study).update(
        seconds=1 + F("pk") * 7919 % 10_007 / 1000.0, copied=False, left_tab=False
    )
    ids = list(study.participants.values_list("pk", flat=True)[:ON_THE_BOARD])
    study.participants.filter(pk__in=ids).update(channel=board)
    workers = User.objects.bulk_create(User(username=f"worker{pk}", country="GB") for pk in ids)
    made = Assignment.objects.bulk_create(
        Assignment(channel=board, participant_id=pk, worker=worker, reward=1, status="submitted")
        for pk, worker in zip(ids, workers, strict=True)
    )
    paying.decide(board, [each.pk for each in made[::2]], "approve", actor=actor)
    paying.make_payout(board, actor=actor)


def parts_for(study):
    """Values for the parts of an address. Where there is no such thing, 0 gives a 404."""
    from annotations.models import Channel, Payout
    from scales.models import Comparison, Publication

    scale = Publication.objects.filter(build__study=study).first()
    person, builds = study.participants.last(), study.builds.order_by("pk")
    unpublished = builds.filter(publication=None)[0]
    channel = study.channels.first() or Channel.objects.first()
    rows = {
        **{"study": study, "scale": scale, "build": builds[0], "other": unpublished},
        **{"person": person, "item": study.items.first(), "channel": channel},
        **{"system": scale.submissions.first(), "comparison": Comparison.objects.first()},
        "payout": Payout.objects.filter(channel=channel).first(),
    }
    tokens = {"join": study.token, "annotate": person.token, "enter": channel.token}
    named = {"layout": "mirt", "kind": "board", "name": rows["item"].name}
    return {f"{name}_id": row.pk for name, row in rows.items() if row} | tokens | named


def addresses(client, parts):
    """By name, for all that the site and the API describe."""
    from django.urls import get_resolver

    found, table = {}, get_resolver().reverse_dict
    for name in (name for name in table if isinstance(name, str)):
        ((pattern, needed),) = table[name][0]
        own = parts | {"token": parts.get(name, "x")}
        own |= {"build_id": parts["other_id"]} if name == "publish" else {}  # the unpublished one
        url = "/" + pattern % {part: own.get(part, 0) for part in needed}
        found[name] = url + f"?id={parts['name']}" * (name == "build-item")
        found |= {name + query: url + query for query in VARIANTS.get(name, ())}
    for path, methods in client.get("/api/openapi.json").json()["paths"].items():
        if "get" in methods:
            name = methods["get"]["operationId"].split("_", 3)[3]
            found[f"API {name}"] = re.sub(r"{(\w+)}", lambda m: str(parts.get(m[1], 0)), path)
    return found


def visit(client, url):
    from django.db import connection

    queries = []

    def counted(execute, *arguments):
        queries.append(1)
        return execute(*arguments)

    with connection.execute_wrapper(counted):
        start = time.process_time()
        response = client.get(url)
        response.getvalue()
        return round(1000 * (time.process_time() - start)), len(queries), response.status_code


def measure(only):
    from django.core.cache import cache
    from django.test import Client

    from annotations.actions.accounts import create_token
    from annotations.models import Sheet, Study

    large = Study.objects.get(title=TITLE)
    headers = {"Authorization": f"Bearer {create_token('benchmark', actor=large.owner)}"}
    client = Client(SERVER_NAME="localhost", headers=headers)
    client.force_login(large.owner)
    found = {}
    for size, study in ("demo", Study.objects.earliest("pk")), ("large", large):
        rows = {}
        for name, url in addresses(client, parts_for(study)).items():
            cache.clear()
            if re.search(only, name) and (first := visit(client, url))[2] != 405:
                rows[name] = *first[:2], *min(visit(client, url) for _ in range(REPEATS))
        cache.clear()
        Sheet.objects.filter(participant__study=study).delete()
        url = f"/studies/{study.pk}/live/"
        rows["dashboard, after an upload"] = *visit(client, url)[:2], *visit(client, url)
        columns = ["first ms", "queries", "again ms", "queries", "status"]
        found[size] = pd.DataFrame(rows.values(), list(rows), columns)
    table = pd.concat(found, axis=1)
    return table.iloc[table["large"]["first ms"].argsort()[::-1]]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, default=11_000)
    parser.add_argument("--home", type=Path, help="Keep the site here, and use it again.")
    parser.add_argument("--only", default="", help="A pattern for the names to visit.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = options.home or Path(scratch)
        is_new = not (home / "crowd.csv").exists()
        os.environ.update(SCALEWRIGHT_HOME=str(home), DATABASE_URL="", REDIS_URL="")
        prepare_database()
        if is_new:
            fill(home, options.people)
        print(measure(options.only).to_string())


if __name__ == "__main__":
    main()
