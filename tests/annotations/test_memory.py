from django.core.cache import cache

from annotations.actions.annotators import decide, erase
from annotations.actions.items import exclude_items
from annotations.actions.keys import correct_gold
from annotations.actions.responses import remove_upload, upload_responses
from annotations.analysis import dashboard
from annotations.analysis.tally import Tally
from annotations.models import Study
from tests.support import file, small_study, work


def figures(study):
    tally = Tally(Study.objects.get(pk=study.pk))
    tables = dashboard.annotator_figures(tally), dashboard.item_figures(tally)
    return dashboard.dashboard(tally), *map(dashboard.records, tables)


def test_every_change_shows_at_once(researcher):
    study, by = small_study(researcher, tests=3, checks=1), {"actor": researcher}
    done, failed = work(study, wrong=["test0"]), work(study, wrong=["check0"])
    begun = work(study, most=1)
    changes = [
        lambda: work(begun, most=2),
        lambda: work(study),
        lambda: upload_responses(study, file("id,test0,test2\na,no,yes\nb,yes,\n"), **by),
        lambda: correct_gold(study, {"test0": "no"}, **by),
        lambda: exclude_items(study, ["test1"], "It is unclear", **by),
        lambda: Study.objects.update(declines=2),
        lambda: decide(study, [failed.pk], include=False, reason="A colleague", **by),
        lambda: erase(done, **by),
        lambda: remove_upload(study.uploads.get(), **by),
    ]
    for change in changes:
        before = figures(study)
        change()
        shown = figures(study)
        cache.clear()
        assert before != shown == figures(study)


def test_answers_are_not_read_again_while_nothing_changes(researcher, monkeypatch):
    study = small_study(researcher, tests=3, checks=1)
    work(study)
    first = figures(study)
    monkeypatch.delattr(Tally, "read_all")
    assert figures(study) == first


def test_an_answer_given_during_a_reading_shows_in_the_next(researcher):
    study = small_study(researcher, tests=3, checks=1)
    person, tally = work(study, most=0), Tally(study)
    tally.read_all()
    work(person)
    assert dashboard.dashboard(tally)["answers"] == 0
    assert dashboard.dashboard(Tally(study))["answers"] == 3
