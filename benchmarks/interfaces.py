"""Time every command, and building, scoring and a study's pages in the library and the site.

    python benchmarks/interfaces.py [RESPONDENTS ...]

The simulated crowd labels 90 items, 30 for each of three labels, and 6 of them are flawed. There
is a system, with probabilities, for every 50 people, up to 200. Figures are CPU seconds: of whole
processes for commands, and of the server, on SQLite, through Django's test client for the site.
With SCALEWRIGHT_TEST_DATA set, one of the paper's files is built too.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in the command

import io
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import numpy as np
import pandas as pd
import psutil
import typer

import scalewright
from scalewright.irt.simulation import Flaw, simulate
from scalewright_site.cli import app
from scalewright_site.demo import news
from scalewright_site.serving import prepare_database

LABELS = ["entailment", "neutral", "contradiction"]
COMMAND = [sys.executable, "-m", "scalewright_site"]
# In this order, since some read what others wrote.
ON_THE_CROWD = {
    "import": "import crowd.csv --key key.csv --out long.csv",
    "forecast": "forecast crowd.csv --key key.csv --by label",
    "build": "build crowd.csv --key key.csv --by label --out .",
    "score": "score crowd.scale.json system.csv",
    "score the whole crowd": "score crowd.scale.json crowd.csv",
    "export": "export crowd.scale.json --to mirt",
    "build a benchmark": "build crowd.csv --key key.csv --policy benchmark --name bank --out .",
    "short-form": "short-form bank.scale.json --size 20",
}
OTHERS = {
    "diversity": "diversity --news news.csv --behaviors behaviors.csv --predictions ranks.csv",
    "language identify": "language identify --file texts.csv",
    "language train": "language train texts.csv --out models",
    "language tune": "language tune texts.csv --out profile.json",
    "invite, on a new site": "invite somebody",
    "backup": "backup site.zip",
}
PAGES = {
    "the dashboard": "",
    "the items": "items/",
    "the annotators, with their flags": "annotators/",
    "export, long": "export/?layout=long",
    "export, wide": "export/?layout=wide",
}


def write_crowd(folder, n):
    rng, flaws = np.random.default_rng(n), [None] * 28 + [Flaw.FLAT, Flaw.MISKEYED]
    blocks = [
        np.where(simulate(rng.normal(size=n), flaws, rng), gold, LABELS[at - 1])
        for at, gold in enumerate(LABELS)
    ]
    answers = pd.DataFrame(np.hstack(blocks)).add_prefix("q").rename_axis("respondent")
    key = pd.Series(np.repeat(LABELS, 30), answers.columns.rename("item"), name="gold")
    answers.to_csv(folder / "crowd.csv")
    key.to_csv(folder / "key.csv")
    n_systems = min(n // 50, 200)  # the most in one upload
    chances = pd.DataFrame(rng.dirichlet([1, 1, 1], 90 * n_systems), columns=LABELS)
    system = np.repeat(np.arange(n_systems), 90)
    systems = chances.assign(item=np.resize(key.index, len(system)), system=system)
    systems = systems.assign(family=system % 2, training_size=1000 * (system + 1))
    systems.to_csv(folder / "systems.csv", index=False)
    systems[:90].to_csv(folder / "system.csv", index=False)
    return answers, key


def write_others(folder):
    """The demo's synthetic news, and its headlines as English and, backwards, as German."""
    articles = news.simulated_articles(rng := np.random.default_rng(0))
    behaviors, rankings = news.simulated_readers(articles, rng)
    for name, table in (
        ("news", articles.drop(columns=list(news.STUDIES))),
        ("behaviors", behaviors),
        ("ranks", next(iter(rankings.values()))),
    ):
        table.to_csv(folder / f"{name}.csv")
    texts = pd.concat({"en": articles["title"], "de": articles["title"].str[::-1]})
    texts.droplevel(1).rename("text").rename_axis("language").to_csv(folder / "texts.csv")


def cpu_seconds():
    return sum(os.times()[:4])  # with finished child processes


def command(folder, *arguments, home="commands"):
    start, env = cpu_seconds(), os.environ | {"SCALEWRIGHT_HOME": str(folder / home)}
    done = subprocess.run([*COMMAND, *arguments], cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, (arguments, done.stderr)
    return cpu_seconds() - start


def starting(folder, name, home):
    """All three processes' time, until they have said so and are healthy."""
    env, said = os.environ | {"SCALEWRIGHT_HOME": str(folder / home)}, ""
    line = [*COMMAND, name, "--port", "0"]
    with psutil.Popen(line, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            while "Ctrl+C" not in said:
                said += next(server.stdout)
            url = re.search(r"http://[^/]+", said)[0]
            for _ in range(600):
                with suppress(URLError), urlopen(f"{url}/healthz/all"):
                    return sum(sum(p.cpu_times()[:2]) for p in (server, *server.children()))
                time.sleep(0.2)
            raise TimeoutError(name)
        finally:
            server.terminate()


def every_command(group, *path):
    yield path
    for name, each in getattr(group, "commands", {}).items():
        yield from every_command(each, *path, name)


def measure_others(folder):
    """The commands that do not read a crowd. `baseline` trains networks, and is timed for help."""
    helps = [
        command(folder, *path, "--help") for path in every_command(typer.main.get_command(app))
    ]
    seconds = {f"the slowest of {len(helps)} --help": max(helps)}
    if data := os.environ.get("SCALEWRIGHT_TEST_DATA"):
        crowd, key = (
            Path(data, "crowd-nli", n).resolve() for n in ("irt_file_5.csv", "group_5.txt")
        )
        seconds["build the paper's 5GS file"] = command(
            folder, "build", crowd, "--key", key, "--by", "label", "--out", "paper"
        )
    write_others(folder)
    seconds |= {name: command(folder, *line.split()) for name, line in OTHERS.items()}
    seconds["restore"] = command(folder, "restore", "site.zip", home="restored")
    seconds["serve: web, worker and scheduler"] = starting(folder, "serve", "commands")
    seconds["demo"] = starting(folder, "demo", "demo")
    return seconds


def measure(folder, n):
    # These need Django to be set up.
    from django.test import Client

    from annotations.actions.accounts import ensure_account
    from annotations.actions.items import upload_items
    from annotations.models import Study
    from scales.models import Build, Submission
    from scales.tasks import run_build

    seconds = {}

    @contextmanager
    def timing(name):
        start = time.process_time()
        yield
        seconds[name] = time.process_time() - start

    def upload(url, name):
        file = io.BytesIO((folder / name).read_bytes())
        file.name = name
        return client.post(url, {"file": file})

    answers, key = write_crowd(folder, n)
    with timing("library: build"):
        scale = scalewright.build(answers, key=key, by="label").scale
    with timing("library: score the whole crowd"):
        scale.score(answers)
    with timing("library: assess one system"):
        scalewright.assess(scale, folder / "system.csv").results()
    with timing("library: assess the systems, and their families"):
        found = scalewright.assess(scale, folder / "systems.csv")
        assert len(found.results()) > 1 < len(found.growth.fits)
    for name, line in ON_THE_CROWD.items():
        seconds[f"command: {name}"] = command(folder, *line.split())

    client = Client(SERVER_NAME="localhost")
    client.force_login(actor := ensure_account("benchmark", "admin"))
    study = client.post("/studies/new/", {"title": "Benchmark", "kind": "pair"}).url
    upload_items(Study.objects.latest("pk"), folder / "key.csv", actor=actor)
    with timing("site: upload the responses"):
        upload(study + "responses/", "crowd.csv")
    for name, page in PAGES.items():
        with timing(f"site: {name}"):
            client.get(study + page).getvalue()
    build = client.post(study + "build/", {"by_label": "on"}).url
    with timing("site: the worker's build"):
        run_build(Build.objects.latest("pk").job_id)
    with timing("site: the build's page"):
        client.get(build)
    with timing("site: an item's page"):
        assert client.get(build + "item/?id=q0").status_code == 200
    build = client.post(build + "item/?id=q0", {"action": "remove", "reason": "To time it"}).url
    with timing("site: the worker's build, after an overrule"):
        run_build(Build.objects.latest("pk").job_id)
    published = client.post(build + "publish/", {"licence": "MIT", "hidden": "public"}).url
    with timing("site: score one system, and show it"):
        assert "Hellinger" in client.get(upload(published + "score/", "system.csv").url).text
    with timing("API: score the systems"):
        assert upload(f"/api{published}score", "systems.csv").json()["families"]
    upload(published + "score/", "systems.csv")
    Submission.objects.update(listed=True)
    for name, page in ("the leaderboard", ""), ("the families", "families/"):
        with timing(f"site: {name}"):
            assert client.get(published + page).status_code == 200
    return seconds


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(SCALEWRIGHT_HOME=folder, DATABASE_URL="", REDIS_URL="")
        prepare_database()
        measure(Path(folder), 300)  # loads code and templates
        sizes = map(int, sys.argv[1:] or [1000, 10_000])
        print(pd.DataFrame({n: measure(Path(folder), n) for n in sizes}).round(3))
        print(pd.Series(measure_others(Path(folder))).round(2).to_string())


if __name__ == "__main__":
    main()
