from importlib import import_module

import pandas as pd
import pytest
from django.apps import apps
from django.db import connection

from annotations.actions.annotators import decide, erase
from annotations.actions.keys import correct_gold
from annotations.actions.responses import remove_upload, upload_responses
from annotations.analysis import sheets
from annotations.analysis.tally import Tally
from annotations.models import Answer, Sheet
from tests.support import file, small_study, work


@pytest.fixture
def study(researcher, monkeypatch):
    monkeypatch.setattr(sheets, "WORTH_KEEPING", 0)
    monkeypatch.setattr(sheets, "ANSWERS_AT_ONCE", 8)
    return small_study(researcher, tests=3, checks=1)


def assert_as_stored(study):
    """Once as the sheets are renewed, and once from them alone."""
    gold, tests = study.keys.last().gold, Answer.objects.filter(item__role="test")
    stored = [
        (
            a.participant_id,
            a.item_id,
            a.value,
            a.value == gold[a.item.name],
            a.seconds,
            bool(a.copied),
        )
        for a in tests.select_related("item").order_by("participant_id", "item_id")
    ]
    for tally in Tally(study), Tally(study):
        table = tally.answers.assign(label=tally.given(tally.answers)).astype(object)
        table = table.where(pd.notna(table), None)
        columns = ["person", "item", "label", "right", "seconds", "copied"]
        assert list(table[columns].itertuples(index=False)) == stored
    assert Sheet.objects.count() == study.annotators.count()
    return tally


def test_sheets_follow_every_change(study, researcher):
    done, failed = work(study, wrong=["test0"], copied=True), work(study, wrong=["check0"])
    begun, idle = work(study, most=1), work(study, most=0)
    assert assert_as_stored(study).left_out() == {"failed attention checks": [str(failed)]}

    work(begun), work(idle, most=2)
    upload_responses(study, file("id,test0,test2\na,no,yes\nb,yes,\n"), actor=researcher)
    assert_as_stored(study)

    correct_gold(study, {"test0": "no"}, actor=researcher)
    decide(study, [failed.pk], include=True, reason="The check was unclear", actor=researcher)
    assert assert_as_stored(study).left_out() == {}

    erase(done, actor=researcher)
    remove_upload(study.uploads.get(), actor=researcher)
    assert set(Sheet.objects.values_list("pk", flat=True)) == {failed.pk, begun.pk, idle.pk}
    assert_as_stored(study)


@pytest.mark.parametrize("is_erased", [False, True])
def test_what_happens_during_packing_is_not_undone(study, researcher, monkeypatch, is_erased):
    person, pack = work(study, most=2), sheets.pack

    def interrupted(*arguments):
        packed = pack(*arguments)
        erase(person, actor=researcher) if is_erased else work(person)
        return packed

    with monkeypatch.context() as patch:
        patch.setattr(sheets, "pack", interrupted)
        Tally(study).read_all()
    assert Sheet.objects.exists() != is_erased
    assert len(assert_as_stored(study).answers) == (0 if is_erased else 3)


def test_the_migration_makes_sheets_that_one_query_reads(study, django_assert_num_queries):
    work(study), work(study, most=1)
    import_module("annotations.migrations.0006_sheets").fill(apps, None)
    with django_assert_num_queries(1):
        sheets.from_sheets(study, study.annotators)
    assert_as_stored(study)


def test_the_planner_knows_of_an_upload_as_soon_as_it_is_stored(study, researcher):
    upload_responses(study, file("id,test0,test2\na,no,yes\nb,yes,\n"), actor=researcher)
    query = Answer.objects.all()
    # SQLite plans by its indexes alone, and PostgreSQL by how many rows it believes there are.
    assert ("rows=3 " if connection.vendor == "postgresql" else "SCAN") in query.explain()
