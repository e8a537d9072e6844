import io

import numpy as np
import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotations.analysis.tally import Tally
from annotations.models import Participant
from scales.actions.builds import rebuild
from scales.models import Build
from tests.support import carried_out, work

FIRST = [("annotations", "0001_initial"), ("scales", "0001_initial")]


@pytest.mark.django_db(transaction=True)
def test_a_study_in_the_first_schema_carries_on():
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            editor.execute(editor.sql_delete_table % {"table": table})
    old = MigrationExecutor(connection).migrate(FIRST).apps.get_model
    owner = old("annotations.User").objects.create(username="owner")
    study = old("annotations.Study").objects.create(owner=owner, kind="text", state="open")
    key = study.keys.create(gold=dict.fromkeys("abc", "yes"), labels=["yes", "no"])
    items = [study.items.create(name=n, content={"text": n}, is_check=n == "b") for n in "abc"]
    person = study.participants.create(order=[item.pk for item in items])
    person.answers.create(item=items[0], value="no")
    job = old("annotations.Job").objects.create()
    study.builds.create(job=job, key=key, by_label=False, policy={}, failed_checks=2)

    call_command("migrate", verbosity=0)
    person = work(Participant.objects.get())
    assert (person.state, len(work(person.study).order)) == ("finished", 3)
    assert list(Tally(person.study).counted.groupby("person")["right"].sum()) == [1, 2]
    assert len(Build.objects.get().people_left_out["failed attention checks"]) == 2


def test_a_snapshot_of_only_right_and_wrong_still_builds(build, admin):
    stored, older = np.load(io.BytesIO(build.snapshot)), io.BytesIO()
    np.savez(
        older, **{name: stored[name] for name in ("answers_per_row", "columns", "correct", "items")}
    )
    build.snapshot = older.getvalue()
    again = carried_out(rebuild(build, actor=admin))
    assert again.outcome.scale.items.equals(build.outcome.scale.items)
