import io
import json
import os
import re
import sys
import time

import numpy as np
import pandas as pd

from load.common import ITEMS, LABELS, Browser, Site
from scalewright.tasks.answers import Answers
from scalewright_site.serving import prepare_database


class Annotator:
    def __init__(self, browser, link, name):
        self.browser, self.name = browser, name
        browser.fetch(f"{link}?id={name}")
        browser.fetch(f"{link}?id={name}", {"visit": ""}, expect=302)
        self.address = browser.reply.headers["Location"]
        self.read(browser.fetch(self.address))

    def read(self, html):
        self.html = html
        if song := re.search(r"song (\d+)", html):
            self.item = f"q{song[1]}"
            self.position = re.search(r'name="position" value="(\d+)"', html)[1]

    def answer(self, label):
        self.read(self.browser.fetch(self.address, {"position": self.position, "label": label}))


class Studies:
    """Studies are set up, and answers read back, straight from the server's database."""

    def __init__(self):
        prepare_database()
        from annotations.actions import accounts

        self.actor = accounts.ensure_account("benchmark")
        self.token = accounts.create_token("benchmark", actor=self.actor)
        self.study = self.new_study()

    def new_study(self):
        from annotations.actions import items, studies

        instructions = "Take the **premise** to be true, and judge the hypothesis.\n" * 10
        study = studies.create_study(
            title="Inference", instructions=instructions, checks_each=0, actor=self.actor
        )
        file = io.BytesIO("\n".join(map(json.dumps, ITEMS)).encode())
        file.name = "items.jsonl"
        items.upload_items(study, file, items.Reading(labels=LABELS), actor=self.actor)
        studies.open_study(study, actor=self.actor)
        return study

    def stored(self):
        from annotations.models import Answer

        rows = Answer.objects.filter(participant__in=self.study.annotators.filter(source="link"))
        return list(rows.values_list("participant__external_id", "item__name", "value"))

    def fill(self, answers, study=None):
        """Store at least this many simulated answers, and return how many that is."""
        from annotations.actions.responses import add_responses

        people, names = -(-answers // len(ITEMS)), pd.Index([item["id"] for item in ITEMS])
        rows, columns = np.divmod(np.arange(people * len(ITEMS)), len(ITEMS))
        values = np.random.default_rng(0).integers(len(LABELS), size=len(rows))
        crowd = Answers(pd.RangeIndex(people).astype(str), names, rows, columns, values, LABELS)
        add_responses(study or self.study, crowd, "simulated", "a simulation", actor=self.actor)
        return len(rows)


class Scalewright(Studies, Site):
    def __init__(self, folder):
        self.folder = folder
        os.environ.update(SCALEWRIGHT_HOME=str(folder), DATABASE_URL="", REDIS_URL="")
        super().__init__()

    def command(self):
        return [sys.executable, "-m", "scalewright_site", "serve", "--port", str(self.port)]

    def join(self, name):
        return Annotator(Browser(self.port), self.study.get_join_url(), name)

    def export_seconds(self, people):
        study = self.new_study()
        answers = self.fill(people * len(ITEMS), study)
        start, headers = time.perf_counter(), {"Authorization": f"Bearer {self.token}"}
        text = Browser(self.port).fetch(f"/api/studies/{study.pk}/export", headers=headers)
        seconds = time.perf_counter() - start
        assert text.count("\n") == 1 + answers
        return seconds
