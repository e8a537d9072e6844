"""The site's side of a fault trial: its studies, its builds, and what the public can see."""

import hashlib
import json
import threading
from contextlib import suppress
from http.client import HTTPException

import numpy as np
import pandas as pd
from django.utils import timezone

from load.cluster import wait_for
from load.ours import Studies

RESPONDENTS = 3000  # enough that a build lasts some seconds


class Trial(Studies):
    """Builds and publishing go through the web server's API, as a researcher's would."""

    def __init__(self, cluster):
        super().__init__()
        self.cluster, self.builds = cluster, []
        self.actor.role = "admin"
        self.actor.save()

    def admit(self, size):
        """Each annotator's address, by their name."""
        from annotations.actions.entering import Arrival, join

        people = (join(self.study, Arrival(external_id=f"person-{n}")) for n in range(size))
        return {person.external_id: person.get_absolute_url() for person in people}

    def simulate(self):
        """A second study, whose answers stay as they are, so that its builds can be compared."""
        from annotations.actions import items, responses, studies
        from scalewright_site.demo import crowd, setup

        self.built = studies.create_study(title="Built", instructions="Judge.", actor=self.actor)
        items.upload_items(self.built, file := setup.FILES / "inference.csv", actor=self.actor)
        studies.open_study(self.built, actor=self.actor)
        table = pd.read_csv(file, keep_default_na=False)
        answers = crowd.simulated_crowd(table, RESPONDENTS, 0.3, np.random.default_rng(2016))
        responses.add_responses(self.built, answers, "simulated", "a simulation", actor=self.actor)

    def submit_work(self):
        """An assignment on the task board, done and awaiting review."""
        from annotations.actions import accounts, annotating, channels
        from annotations.actions.entering import Arrival

        pay = {"reward": "1", "currency": "XTS", "budget": "10"}
        board = channels.create_channel(self.new_study(), "board", pay, actor=self.actor)
        channels.move_channel(board, "start", actor=self.actor)
        worker = accounts.ensure_account("paid", "annotator")
        person = channels.enter(board, Arrival(user=worker, channel=board, is_vetted=True))
        while (seat := annotating.find_seat(person.token)).can_answer:
            annotating.answer(seat, seat.position, "neutral")
        self.assignment = worker.assignments.get()

    def make_payment_due(self):
        self.assignment.refresh_from_db()
        self.assignment.approve_at = timezone.now()
        self.assignment.save()

    def api(self, path, sent, expect):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        return json.loads(self.cluster.fetch(f"/api{path}", json.dumps(sent), headers, expect))

    def build(self):
        """Each follows the one before, since asking twice for the same build would start one."""
        if self.builds:
            started = self.api(f"/builds/{self.builds[-1].pk}/again", {"fresh": True}, 202)
        else:
            started = self.api(f"/studies/{self.built.pk}/builds", {"by_label": True}, 202)
        self.builds.append(self.built.builds.only("job").get(pk=started["id"]))
        return self.builds[-1]

    def publish(self, build, expect=201):
        terms = {"licence": "MIT", "hidden": False, "accept_losses": True}
        return self.api(f"/builds/{build.pk}/publish", terms, expect)

    def count(self, *states, among=None):
        """How many builds are in these states."""
        which = [build.pk for build in among or self.builds]
        return self.built.builds.filter(pk__in=which, job__state__in=states).count()

    def under_way(self, build):
        """Wait until its subsets are being pruned, and return their jobs."""
        wait_for(
            lambda: build.parts.filter(job__state="running") or self.count("done", among=[build])
        )
        return list(build.parts.values_list("job", flat=True))

    def finish(self, builds):
        """Wait for them, and say whether each has the first build's result, byte for byte."""
        wait_for(lambda: not self.count("queued", "running", among=builds), every=0.2)
        results = self.built.builds.filter(job__state="done").values_list("result", flat=True)
        expected = results.filter(pk=self.builds[0].pk).first()
        return bool(expected) and all(results.filter(pk=b.pk).first() == expected for b in builds)


class Visitor:
    """Keeps looking at the list of scales, and checks each version against the stored files."""

    def __init__(self, cluster):
        self.cluster, self.looks, self.half_published = cluster, 0, 0
        self.stop = threading.Event()

    def __enter__(self):
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop.set()

    def _watch(self):
        while not self.stop.wait(0.1):
            with suppress(OSError, HTTPException):
                self.look()

    def look(self):
        listed = json.loads(self.cluster.fetch("/api/scales"))
        stored = {hashlib.sha256(f).hexdigest() for f in list(self.cluster.bucket.files.values())}
        has_files = all({each["sha256"], each["items_sha256"]} <= stored for each in listed)
        # The newest comes first, and it alone is current.
        is_ordered = all((each["status"] == "current") == (each is listed[0]) for each in listed)
        self.looks += 1
        self.half_published += not (has_files and is_ordered)
        return listed
