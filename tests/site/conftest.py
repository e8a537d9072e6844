"""Run the real command, with its real server and worker."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
from playwright.sync_api import expect, sync_playwright

# CI also points this at a copy installed from a wheel.
COMMAND = [
    os.environ.get("SCALEWRIGHT_TEST_COMMAND", Path(sys.executable).with_name("scalewright"))
]


@pytest.fixture
def environment(tmp_path):
    """A new home and, when the tests run on PostgreSQL, a new database."""
    variables = os.environ | {"SCALEWRIGHT_HOME": str(tmp_path / "home")}
    del variables["DJANGO_SETTINGS_MODULE"]
    if not (url := os.environ.get("DATABASE_URL")):
        yield variables
        return
    name = f"test_site_{secrets.token_hex(4)}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield variables | {"DATABASE_URL": urlsplit(url)._replace(path=f"/{name}").geturl()}
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def run(environment, tmp_path):
    def run(*arguments):
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True
        )

    return run


@pytest.fixture
def start(environment, tmp_path):
    """Start `serve` or `demo`, and return the process and the links that it printed."""
    processes = []

    def start(command):
        log = tmp_path / f"server-{len(processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*COMMAND, command, "--port", "0"],
                env=environment,
                cwd=tmp_path,
                stdout=output,
                stderr=output,
            )
        processes.append((process, log))
        deadline = time.monotonic() + 120
        while "Ctrl+C" not in log.read_text():
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        return process, re.findall(r"http://\S+", log.read_text())

    yield start
    for process, _ in processes:
        process.terminate()
        process.wait(30)
    for _, log in processes:
        assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture
def new_page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=30_000)  # the machine may be busy with other tests
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        said = []

        def new_page(**options):  # each has its own cookies
            page = browser.new_page(**options)
            page.on("console", lambda message: said.append(message.text))
            return page

        yield new_page
        browser.close()
    assert [text for text in said if "Content Security Policy" in text] == []
