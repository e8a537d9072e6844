"""Time building, scoring and a study's pages through the library, the command and the site.

    python benchmarks/interfaces.py [RESPONDENTS ...]

The simulated crowd labels 90 items, 30 for each of three labels, and 6 of them are flawed. There
is a system, with probabilities, for every 50 people. Site figures are server time on SQLite,
through Django's test client.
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
    chances = pd.DataFrame(rng.dirichlet([1, 1, 1], 90 * (n // 50)), columns=LABELS)
    system = np.repeat(np.arange(n // 50), 90)
    systems = chances.assign(item=np.resize(key.index, len(system)), system=system)
    systems = systems.assign(family=system % 2, training_size=1000 * (system + 1))
    systems.to_csv(folder / "systems.csv", index=False)
    systems[:90].to_csv(folder / "system.csv", index=False)
    return answers, key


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
    with timing("library: assess one system"):
        scalewright.assess(scale, folder / "system.csv").results()
    with timing("library: assess the systems, and their families"):
        found = scalewright.assess(scale, folder / "systems.csv")
        assert len(found.results()) > 1 < len(found.growth.fits)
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


if __name__ == "__main__":
    main()
