"""Fill a site with the demo's studies, through the same actions and worker as real ones."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from django.conf import settings
from django.core.files.base import ContentFile
from django.db import transaction

from annotations.actions import Refused, accounts, channels, responses, studies
from annotations.actions.items import upload_items
from annotations.models import Participant, Study, User
from scales.actions import systems
from scales.actions.builds import start_build
from scales.actions.publishing import publish
from scales.models import Build
from scales.releases import Terms
from scalewright_site.demo.crowd import simulated_crowd, simulated_labels
from scalewright_site.demo.diversity import create_comparison
from scalewright_site.demo.systems import simulated_systems
from scalewright_site.serving import Site

FILES = Path(__file__).parent
RESEARCHER, ADMIN = "demo-researcher", "demo-admin"
INFERENCE = """Read the premise and take it to be true. Then judge the hypothesis.

- **entailment**: it must be true as well.
- **contradiction**: it cannot be true.
- **neutral**: it might or might not be true."""
REVIEWS = "Read each line from a restaurant review, and say how its writer felt."


def prepare(site: Site) -> None:
    """Set the demo up, or carry on from an earlier run, and print its links."""
    is_new = not User.objects.filter(username=ADMIN).exists()
    if is_new and User.objects.exists():
        raise Refused(
            "This folder holds a real site, and the demo would publish simulated scales on it. "
            "Set SCALEWRIGHT_HOME to another folder."
        )
    if is_new:
        print("Simulating a crowd and building its scales…", flush=True)
        _create()
    admin, researcher = (User.objects.get(username=name) for name in (ADMIN, RESEARCHER))
    if is_new:  # while the worker builds. Nothing waits for this one.
        create_comparison(researcher)
    inference, reviews, still_open = researcher.studies.order_by("pk")[:3]
    for study in (reviews, inference):
        build = _finished(study.builds.earliest("pk"), site)
        if not hasattr(build, "publication"):
            _publish(build, admin, researcher, hidden=study == reviews)

    example = settings.HOME / "example-predictions.csv"
    _example_predictions().to_csv(example)
    print(f"\nSign in:              {site.url}{accounts.sign_in_path(admin)}")
    print(f"Or, as a researcher:  {site.url}{accounts.sign_in_path(researcher)}")
    print(f"Label some items:     {site.url}{still_open.get_join_url()}")
    print(f"Or, for play money:   {site.url}/board/")
    print(f"Published scales:     {site.url}/scales/")
    print(f"News diversity:       {site.url}/diversity/")
    print(f"Predictions to score: {example}\n")


def _items(name: str) -> pd.DataFrame:
    return pd.read_csv(FILES / name, keep_default_na=False)


@transaction.atomic
def _create() -> None:
    accounts.ensure_account(ADMIN, User.Role.ADMIN)
    actor = accounts.ensure_account(RESEARCHER, User.Role.RESEARCHER)
    rng = np.random.default_rng(2016)

    def opened(title: str, kind: str, instructions: str, file: str, **more: int) -> Study:
        study = studies.create_study(
            title=title, kind=kind, instructions=instructions, **more, actor=actor
        )
        upload_items(study, FILES / file, actor=actor)
        studies.open_study(study, actor=actor)
        return study

    def add_crowd(study: Study, file: str, size: int, shared: float) -> None:
        crowd = simulated_crowd(_items(file), size, shared, rng)
        responses.add_responses(
            study, crowd, Participant.Source.SIMULATED, "a simulation", actor=actor
        )

    inference = opened("Everyday inference (simulated crowd)", "pair", INFERENCE, "inference.csv")
    add_crowd(inference, "inference.csv", size=1000, shared=0.3)
    reviews = opened("Restaurant reviews (simulated crowd)", "text", REVIEWS, "reviews.csv")
    add_crowd(reviews, "reviews.csv", size=700, shared=1.0)
    title = "Try it: practice, screening and ten pairs"
    still_open = opened(title, "pair", INFERENCE, "open.csv", screening_pass=2)
    # XTS is the code that ISO 4217 keeps for tests, so nobody takes this for real pay.
    pay = {"reward": "0.60", "currency": "XTS", "minutes": 3, "budget": "30"}
    board = channels.create_channel(still_open, "board", pay, actor=actor)
    channels.move_channel(board, "start", actor=actor)

    start_build(inference, by_label=True, actor=actor)
    start_build(reviews, by_label=False, actor=actor)
    # These two stay unpublished: one for an admin to review, and one that shows a refusal.
    start_build(inference, by_label=True, exclude=["pair-01"], actor=actor)
    start_build(inference, by_label=False, actor=actor)


def _finished(build: Build, site: Site, patience: float = 120) -> Build:
    deadline = time.monotonic() + patience
    while build.job.is_pending and time.monotonic() < deadline:
        site.tend(0.1)
        build.job.refresh_from_db()
    return Build.objects.get(pk=build.pk)


@transaction.atomic
def _publish(build: Build, admin: User, researcher: User, *, hidden: bool) -> None:
    about = "A program drew their answers, and the items are model-written and model-labelled."
    publication = publish(build, Terms(licence="MIT", hidden=hidden, population=about), actor=admin)
    table = simulated_systems(publication.load(), np.random.default_rng(3))
    file = ContentFile(table.to_csv().encode(), "systems.csv")
    for submission in systems.submit(publication, file, systems.Tags(), actor=researcher):
        systems.edit(submission, listed=True, actor=researcher)


def _example_predictions() -> pd.DataFrame:
    """Two systems for the inference scale: a fair one, and one that always gives one label."""
    items = _items("inference.csv").query("check == ''")
    abilities = {label: np.array([0.5]) for label in items["gold"].unique()}
    fair = simulated_labels(items, abilities, np.random.default_rng(0)).iloc[0]
    systems = {
        "simulated system": fair,
        "always contradiction": pd.Series("contradiction", fair.index),
    }
    return pd.DataFrame({"label": pd.concat(systems, names=["system", "item"])})
