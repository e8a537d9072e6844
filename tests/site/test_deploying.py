"""The compose file's commands as plain processes, and backups."""

import json
import os
import socket
import subprocess
import sys
import time
import zipfile
from http.client import HTTPConnection
from pathlib import Path

import pytest
import yaml
from django.core import mail
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotations.actions import studies
from annotations.models import Answer, Study, User
from scales.models import Publication
from scalewright import InputError
from scalewright_site import backups
from scalewright_site.home import mailer
from scalewright_site.variables import variable
from tests.site.conftest import COMMAND
from tests.support import on_the_board, small_study, work

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]
DEPLOYED = {
    "SCALEWRIGHT_URL": "https://scales.example.org",
    "SCALEWRIGHT_SECRET_KEY": "0123456789" * 6,
}
PROXY = {"Host": "scales.example.org", "X-Forwarded-Proto": "https", "X-Forwarded-For": "10.1.2.3"}


def test_djangos_deployment_check_is_clean(environment):
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    result = subprocess.run(command, env=environment | DEPLOYED, capture_output=True, text=True)
    assert "no issues (0 silenced)" in result.stdout, result.stderr


def test_the_compose_files_processes_find_each_other(environment, tmp_path, request):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def get(path, headers=PROXY):
        (client := HTTPConnection("127.0.0.1", port)).request("GET", path, headers=headers)
        reply = client.getresponse()
        return reply.status, reply.read().decode(), reply.headers

    def launch(name, *more):
        variables = (
            environment | DEPLOYED | {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
        )
        if "DATABASE_URL" in variables:  # SQLite lives in the folder; otherwise they share none
            variables["SCALEWRIGHT_HOME"] = str(tmp_path / name)
        with (tmp_path / f"{name}.log").open("w") as log:
            command = [*COMMAND, *SERVICES[name]["command"], *more]
            process = subprocess.Popen(command, env=variables, stderr=log)
        request.addfinalizer(lambda: (process.kill(), process.wait()))
        return process, variables

    def wait_for(path):
        for _ in range(600):
            try:
                if get(path)[0] == 200:
                    return
            except ConnectionError:
                pass
            time.sleep(0.1)
        pytest.fail("".join(log.read_text() for log in tmp_path.glob("*.log")))

    started = {"web": launch("web", "--host", "127.0.0.1", "--port", str(port))}
    wait_for("/healthz")
    status, text, _ = get("/healthz/all")
    assert (status, json.loads(text)["worker"], json.loads(text)["broker"]) == (503, False, True)
    started |= {name: launch(name) for name in ("worker", "scheduler")}
    wait_for("/healthz/all")

    assert get("/scales/", {"Host": "scales.example.org"})[2]["Location"].startswith("https:")
    assert get("/scales/", PROXY | {"Host": "other.example.org"})[0] == 400
    assert get("/healthz", {"Host": "10.0.0.7:8000"})[:2] == (200, "ok")  # as a load balancer asks
    headers = get("/sign-in/")[2]
    assert "Secure" in headers["Set-Cookie"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    policy = get("/annotate/a-private-token/")[2]["Content-Security-Policy"]
    assert policy.endswith("img-src 'self' data: https:")
    for name, (process, variables) in started.items():
        how, *check = (
            w.replace("$$", "$").replace("8000", str(port))
            for w in SERVICES[name]["healthcheck"]["test"]
        )
        subprocess.run(
            check, shell=how == "CMD-SHELL", env=variables | {"no_proxy": "*"}, check=True
        )
        process.terminate()
    assert [process.wait(30) for process, _ in started.values()] == [0, 0, 0]
    text = (tmp_path / "web.log").read_text()
    last = [json.loads(line) for line in text.splitlines()][-2]
    assert (last["route"], last["status"]) == ("/annotate/<slug:token>/", 404)
    assert "a-private-token" not in text
    assert "10.1.2.3" not in text


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        (
            "DATABASE_URL",
            "postgres://me:a%2Fb@[::1]:5432/db?sslmode=require",
            "postgres://me:a/b@h/d",
        ),
        ("DATABASE_URL", "postgresql:///db", "host/db"),
        ("REDIS_URL", "rediss://:secret@host:6379/1", "redis://host/zero"),
        ("EMAIL_URL", "smtp+tls://me@example.org:secret@host:587", "mail:25"),
        ("SCALEWRIGHT_URL", "https://example.org/", "https://example.org/scales"),
        ("SCALEWRIGHT_DAILY_SUBMISSIONS", "", "five"),
        ("SCALEWRIGHT_LOG", "JSON", "debug"),
    ],
)
def test_a_malformed_setting_is_named_and_not_repeated(monkeypatch, name, good, bad):
    monkeypatch.setenv(name, good)
    assert variable(name) == good
    monkeypatch.setenv(name, bad)
    with pytest.raises(InputError, match=f"^{name} must be") as refusal:
        variable(name)
    assert bad not in str(refusal.value)


@pytest.mark.parametrize("command", [["backup", "site.zip"], ["invite", "ann"], ["worker"]])
def test_no_key_is_made_up_for_a_database_that_is_elsewhere(command, tmp_path):
    nowhere = {"SCALEWRIGHT_HOME": str(tmp_path), "DATABASE_URL": f"postgres:///db?host={tmp_path}"}
    done = subprocess.run([*COMMAND, *command], env=nowhere, capture_output=True, text=True)
    assert "Set SCALEWRIGHT_SECRET_KEY" in done.stderr
    assert not (tmp_path / "secret_key").exists()


def test_a_mail_servers_address_reaches_djangos_backend(settings):
    settings.MAILERS = {"default": mailer("smtp+ssl://me%40example.org:a%2Fb+c@mail.example.org")}
    backend = mail.mailers.default
    found = backend.host, backend.port, backend.username, backend.password, backend.use_ssl
    assert found == ("mail.example.org", 465, "me@example.org", "a/b+c", True)


def test_an_unknown_address_of_the_api_answers_in_json(client):
    reply = client.get("/api/studies/null/items")
    assert (reply.status_code, list(reply.json())) == (404, ["detail"])


def tables(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "/" in name}


@pytest.mark.django_db(transaction=True)
def test_a_backup_restores_whole_and_onto_sqlite_too(public, researcher, tmp_path, settings):
    study = small_study(researcher, title="Quotes \" ' \\ 😀")
    work(study), on_the_board(study)
    made = backups.back_up(first := tmp_path / "first.zip")
    assert (made.rows["annotations_answer"], len(made.files)) == (Answer.objects.count(), 2)
    assert first.stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="This site is in use"):
        backups.restore(first)

    call_command("flush", interactive=False)
    settings.MEDIA_ROOT = tmp_path / "other files"
    (tmp_path / "cut.zip").write_bytes(first.read_bytes()[:-9000])
    with pytest.raises(InputError, match=r"cut\.zip is damaged"):
        backups.restore(tmp_path / "cut.zip")
    backups.restore(first)
    backups.back_up(again := tmp_path / "again.zip")
    assert tables(again) == tables(first)
    assert Publication.objects.get().load().items.equals(public.load().items)
    assert (
        studies.create_study(title="Next", actor=User.objects.get(pk=researcher.pk)).pk > study.pk
    )

    laptop = os.environ | {"SCALEWRIGHT_HOME": str(tmp_path / "laptop"), "DATABASE_URL": ""}
    del laptop["DJANGO_SETTINGS_MODULE"]
    done = subprocess.run([*COMMAND, "restore", first], env=laptop, capture_output=True, text=True)
    assert f"Restored {made}" in done.stdout, done.stderr
    assert (tmp_path / "laptop/secret_key").read_text() == settings.SECRET_KEY


@pytest.mark.django_db(transaction=True)
def test_a_backup_of_an_older_schema_is_migrated(researcher, tmp_path):
    work(small_study(researcher))
    MigrationExecutor(connection).migrate([("annotations", "0004_recruiting")])
    backups.back_up(tmp_path / "old.zip")
    call_command("migrate", verbosity=0)
    call_command("flush", interactive=False)
    backups.restore(tmp_path / "old.zip")
    assert work(Study.objects.get()).state == "finished"
    assert Answer.objects.count() == 16
