"""Potato 2.12, in its fastest setting that stores every answer.

A browser makes twelve more requests for each item, which are not made here.
"""

import json
import re
import shutil
import subprocess
import time
from datetime import UTC, datetime

from load.common import ITEMS, LABELS, Browser, Site

CONFIG = {
    "annotation_task_name": "Inference",
    "task_dir": ".",
    "output_annotation_dir": "out",
    "data_files": ["items.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "require_password": False,
    "secret_key": "only-for-a-benchmark-on-loopback-0123456789",
    "interaction_tracking": {"enabled": False},
    "annotation_schemes": [
        {"annotation_type": "radio", "name": "nli", "description": "Judge", "labels": LABELS}
    ],
}


class Annotator:
    def __init__(self, browser, name):
        self.browser, self.name = browser, name
        browser.fetch("/auth", {"action": "login", "email": name}, expect=302)
        self.read()

    def read(self):
        self.html = self.browser.fetch("/annotate")
        self.item = re.search(r'<input[^>]*id="instance_id"[^>]*value="([^"]*)"', self.html)[1]

    def post(self, path, **fields):
        headers = {"Content-Type": "application/json", "X-Potato-Navigation": "1"}
        self.browser.fetch(path, json.dumps({"instance_id": self.item, **fields}), headers)

    def answer(self, label):
        now = datetime.now(UTC).isoformat()
        self.post("/updateinstance", annotations={f"nli:{label}": label}, client_timestamp=now)
        if self.item != ITEMS[-1]["id"]:
            self.post("/annotate", action="next_instance")
            self.read()


class Potato(Site):
    def __init__(self, folder, python):
        self.folder, self.python = folder, python.absolute()
        folder.mkdir()
        rows = [{"id": i["id"], "text": f"{i['premise']}\n{i['hypothesis']}"} for i in ITEMS]
        (folder / "items.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (folder / "config.yaml").write_text(json.dumps(CONFIG))

    def command(self):
        """Its own deployment's defaults. Its state is in memory, so there is one process."""
        options = f"-b 127.0.0.1:{self.port} --threads 8 --keep-alive 60".split()
        return [
            self.python,
            "-m",
            "gunicorn",
            *options,
            "potato.flask_server:create_app('config.yaml')",
        ]

    def join(self, name):
        return Annotator(Browser(self.port), name)

    def stored(self):
        states = (
            json.loads(path.read_text()) for path in self.folder.glob("out/*/user_state.json")
        )
        return [
            (state["user_id"], item, label["name"])
            for state in states
            for item, labels in state["instance_id_to_label_to_value"].items()
            for label, _ in labels
        ]

    def export_seconds(self, people):
        """Its export command, on copies of one annotator who has answered every item."""
        person, copy = self.join("model"), self.folder.with_name("copy")
        for _ in ITEMS:
            person.answer(LABELS[0])
        shutil.copytree(self.folder, copy, ignore=shutil.ignore_patterns("out"))
        state = json.loads((self.folder / "out/model/user_state.json").read_text())
        for name in map(str, range(people)):
            (copy / "out" / name).mkdir(parents=True)
            (copy / "out" / name / "user_state.json").write_text(
                json.dumps(state | {"user_id": name})
            )
        command = [
            self.python,
            "-m",
            "potato.export",
            "-c",
            "config.yaml",
            "-f",
            "csv",
            "-o",
            "csv",
        ]
        start = time.perf_counter()
        subprocess.run(command, cwd=copy, check=True, capture_output=True)
        return time.perf_counter() - start
