import gc
import json
import os
from copy import deepcopy
from pathlib import Path
from unittest.mock import patch

import pytest

from annotations.actions import studies
from annotations.actions.items import upload_items
from annotations.actions.responses import upload_responses
from annotations.models import Study, User
from scales.actions.builds import start_build
from scalewright.irt.building import Plan
from tests.support import carried_out, file, items_csv, labelled_crowd, publish


def pytest_collection_finish():
    # Or the collector would walk all the imported code, again and again.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SCALEWRIGHT_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipping is not allowed: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def nli():
    """The folder with the crowd's answers from Lalor, Wu and Yu (2016)."""
    if not os.environ.get("SCALEWRIGHT_TEST_DATA"):
        pytest.skip("SCALEWRIGHT_TEST_DATA does not name the folder of real data")
    return Path(os.environ["SCALEWRIGHT_TEST_DATA"]).resolve() / "crowd-nli"


@pytest.fixture(scope="session")
def reference(nli):
    """What R mirt 1.46.1 computes from those answers."""
    return json.loads((nli.parent.parent / "reference" / "crowd-nli.json").read_text())


@pytest.fixture
def researcher(db):
    return User.objects.create_user("owner", role="researcher")


@pytest.fixture
def admin(db):
    return User.objects.create_user("reviewer", role="admin")


@pytest.fixture
def empty_study(researcher):
    return studies.create_study(
        title="Inference", kind="pair", instructions="Judge.", actor=researcher
    )


@pytest.fixture
def draft(empty_study, researcher):
    upload_items(empty_study, file(items_csv(labelled_crowd(1)[1])), actor=researcher)
    return Study.objects.get(pk=empty_study.pk)


@pytest.fixture
def study(draft, researcher):
    studies.open_study(draft, actor=researcher)
    return Study.objects.get(pk=draft.pk)


@pytest.fixture
def finish(researcher):
    """Start a build, and do the worker's part in this process."""

    def run(study, by_label=True, **more):
        return carried_out(start_build(study, by_label=by_label, **more, actor=researcher))

    return run


@pytest.fixture(scope="session")
def prune_once():
    """A hundred tests start from the same build, and need not each work it out."""
    prune, known = Plan.prune, {}

    def remembered(plan, name):
        if name not in known:
            report, steps = plan.on_progress, []
            plan.on_progress = steps.append
            known[name], plan.on_progress = (prune(plan, name), steps), report
        for step in known[name][1]:
            plan.on_progress(step)
        return deepcopy(known[name][0])

    return remembered


@pytest.fixture
def build(study, researcher, finish, prune_once):
    upload_responses(study, file(labelled_crowd(300)[0].to_csv()), actor=researcher)
    with patch.object(Plan, "prune", prune_once):
        return finish(study)


@pytest.fixture
def outsider(db):
    """Someone with an account, and no part in the study."""
    return User.objects.create_user("outsider")


@pytest.fixture
def public(build, admin):
    return publish(build, admin)


@pytest.fixture
def hidden(build, admin):
    return publish(build, admin, hidden=True)
