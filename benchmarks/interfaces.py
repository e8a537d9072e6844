"""Time building, scoring and a study's pages through the library, the command and the site.

    python benchmarks/interfaces.py [RESPONDENTS ...]

The simulated crowd labels 90 items, 30 for each of three labels, and 6 of them are flawed. Site
figures are server time on SQLite, through Django's test client.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import scalewright
from scalewright.irt.simulation import Flaw, simulate
from scalewright_site.serving import prepare_database

LABELS = ["entailment", "neutral", "contradiction"]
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
    answers.iloc[0].rename("label").rename_axis("item").to_csv(folder / "system.csv")
    return answers, key


def measure(folder, n):
    # These need Django to be set up.
    from django.test import Client

    from annotations.actions.accounts import ensure_account
    from annotations.actions.items import upload_items
    from annotations.models import Study
    from scales.models import Build
    from scales.tasks import run_build

    seconds = {}

    @contextmanager
    def timing(name):
        start = time.perf_counter()
        yield
        seconds[name] = time.perf_counter() - start

    def command(*arguments):
        line = [sys.executable, "-m", "scalewright_site", *arguments]
        subprocess.run(line, cwd=folder, check=True, capture_output=True)

    def upload(url, name):
        file = io.BytesIO((folder / name).read_bytes())
        file.name = name
        return client.post(url, {"file": file})

    answers, key = write_crowd(folder, n)
    with timing("library: build"):
        scale = scalewright.build(answers, key=key, by="label").scale
    with timing("library: score the whole crowd"):
        scale.score(answers)
    with timing("command: build"):
        command("build", "crowd.csv", "--key", "key.csv", "--by", "label", "--out", ".")
    with timing("command: score"):
        command("score", "crowd.scale.json", "system.csv")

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
    published = client.post(build + "publish/").url
    with timing("site: score"):
        assert "Result for" in upload(published, "system.csv").text
    return seconds


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(SCALEWRIGHT_HOME=folder, DATABASE_URL="", REDIS_URL="")
        prepare_database()
        measure(Path(folder), 300)  # loads code and templates
        sizes = map(int, sys.argv[1:] or [1000, 10_000])
        print(pd.DataFrame({n: measure(Path(folder), n) for n in sizes}).round(3))


if __name__ == "__main__":
    main()
