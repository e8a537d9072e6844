import numpy as np
import pandas as pd
import pytest
from celery import current_app
from numpy.testing import assert_allclose

import scalewright
from annotations.actions.annotators import decide
from annotations.actions.items import Reading, exclude_items, upload_items
from annotations.actions.keys import key_by_crowd
from annotations.actions.responses import upload_responses
from annotations.analysis.tally import Tally
from annotations.models import Job
from scales.actions.builds import rebuild, start_build
from scales.models import Build
from scales.snapshots import Snapshot
from scales.tasks import run_build, run_part
from scalewright import InputError
from scalewright.irt.building import Plan
from tests.support import (
    DISCARDED,
    LABELS,
    at_once,
    carried_out,
    crowd,
    file,
    import_items,
    items_csv,
    labelled_crowd,
    publish,
    work,
)


def test_the_site_builds_what_the_library_builds(build):
    answers, key = labelled_crowd(300)
    expected = scalewright.build(answers, key=key, by="label").scale.items
    assert (build.verdict, build.job.state, build.sources) == ("usable", "done", {"upload": 300})
    assert build.outcome.scale.items.index.equals(expected.index)
    assert_allclose(build.outcome.scale.items[["a", "b"]], expected[["a", "b"]], atol=1e-6)
    assert len(build.job.log) == len(build.outcome.rounds)


@pytest.mark.parametrize(("group", "kept"), [(5, [20, 28, 28]), (4, [23, 0, 27])])
def test_the_papers_files_through_the_pages(
    client, empty_study, researcher, nli, reference, group, kept
):
    client.force_login(researcher)
    page = empty_study.get_absolute_url()
    key, coded = (nli / name for name in (f"group_{group}.txt", f"irt_file_{group}_coded.csv"))
    import_items(client, empty_study, file(key.read_bytes(), key.name))
    client.post(f"{page}responses/", {"file": file(coded.read_bytes(), coded.name)})
    client.post(f"{page}build/", {"by_label": "on", "exclude": "\n".join(DISCARDED) * (group == 5)})
    run_build(Build.objects.get().job_id)
    subsets = Build.objects.get().outcome.subsets
    assert [len(subsets[label].kept) for label in LABELS] == kept
    for label, subset in subsets.items():
        if f"{group}GS {label}" == "4GS entailment":
            assert subset.verdict == "multidimensional"
        else:
            assert [i.id for i in subset.kept] == reference[f"{group}GS {label}"]["loop"][
                "retained"
            ]


def test_the_page_shows_progress_then_curves(client, study, researcher):
    client.force_login(researcher)
    study.items.filter(name="q0").update(content={"premise": "<img src=x>", "hypothesis": "H"})
    upload_responses(study, file(labelled_crowd(300)[0].to_csv()), actor=researcher)
    page = client.post(f"{study.get_absolute_url()}build/", {"by_label": "on"}).url
    assert "Waiting for a worker" in client.get(page).text
    Job.objects.update(state="running", log=["neutral: Round 1: no item fails"])
    assert "neutral: Round 1" in client.get(page + "progress/").text
    Job.objects.update(state="queued")
    run_build(Job.objects.get().pk)
    assert client.get(page + "progress/").headers["HX-Refresh"] == "true"
    for html, curves in ((client.get(page).text, 36), (client.get(page + "report/").text, 72)):
        assert html.count("Chance of answering item") == curves
        assert "&lt;img src=x&gt;" in html


def test_a_build_run_again_uses_its_snapshot_even_after_people_are_erased(build):
    build.study.participants.all().delete()
    Job.objects.update(state="queued")
    Build.objects.update(result="")
    run_build(build.job_id)
    assert Build.objects.get().result == build.result


def test_a_snapshot_says_nothing_of_who_came_when(build):
    tally = Tally(build.study)
    answers, items = tally.gradable(tally.counted)
    backwards = Snapshot.of(answers.assign(person=-answers["person"])[::-1], items, LABELS)
    for name, part in vars(Snapshot.loads(build.snapshot)).items():
        assert list(getattr(backwards, name)) == list(part)


@pytest.mark.parametrize("attentive", [True, False])
def test_one_annotator_is_too_little_data(study, finish, attentive):
    check = study.items.get(role="check").name
    person = work(study, wrong=[] if attentive else [check])
    build = finish(study)
    assert (build.verdict, build.n_respondents) == ("too little data", attentive)
    assert build.people_left_out == (
        {} if attentive else {"failed attention checks": [str(person)]}
    )
    assert build.items_left_out == {"check item": [check]}


def test_a_build_says_what_it_left_out_and_why(client, study, researcher, finish):
    upload_responses(study, file(labelled_crowd(300)[0].to_csv()), actor=researcher)
    first = study.annotators.first()
    decide(study, [first.pk], include=False, reason="A bot", actor=researcher)
    exclude_items(study, ["q3"], "Garbled", actor=researcher)
    build = finish(study, exclude=["q3"])
    assert (build.n_respondents, "q3" in build.outcome.scale.pool) == (299, False)
    client.force_login(researcher)
    html = client.get(build.get_absolute_url()).text
    assert f'(excluded by a researcher)</summary><p class="help link">{first}<' in html
    assert "1 item (excluded: Garbled)" in html


def test_items_that_the_crowd_cannot_key_are_left_out(empty_study, researcher, finish):
    answers, key = labelled_crowd(400)
    items = file(items_csv(dict.fromkeys(key, "")))
    upload_items(empty_study, items, Reading(labels=LABELS), actor=researcher)
    upload_responses(empty_study, file(answers.to_csv()), actor=researcher)
    assert "No test item has a gold label" in finish(empty_study, by_label=False).job.error
    key_by_crowd(empty_study, actor=researcher)
    build = finish(empty_study, by_label=False)
    keyed = empty_study.keys.last().gold
    assert 10 < len(keyed) < 36
    assert set(build.items_left_out["no gold label"]) == key.keys() - keyed.keys()


def test_a_published_crowd_scale_carries_the_note(client, empty_study, researcher, admin, finish):
    right = crowd(600, 40)[0]
    answers = pd.DataFrame(np.where(right == (np.arange(40) % 2), "yes", "no")).add_prefix("q")
    items = file(items_csv(dict.fromkeys(answers, "")))
    upload_items(empty_study, items, Reading(labels=["yes", "no"]), actor=researcher)
    answers = answers.loc[:, right.mean(axis=0) > 0.55]
    upload_responses(empty_study, file(answers.to_csv()), actor=researcher)
    key_by_crowd(empty_study, actor=researcher)
    publication = publish(finish(empty_study, by_label=False), admin, accept_losses=True)
    assert "measures agreement with the crowd" in publication.load().notes[0]
    assert "measures agreement with the crowd" in client.get(publication.get_absolute_url()).text


def test_a_build_that_makes_no_sense_is_refused(draft, researcher):
    with pytest.raises(InputError, match="no answers"):
        start_build(draft, by_label=True, actor=researcher)
    upload_responses(draft, file("id,q0,q1\np,e,n\n"), actor=researcher)
    with pytest.raises(InputError, match="Cannot exclude 'typo'"):
        start_build(draft, by_label=True, exclude=["typo"], actor=researcher)
    assert not Job.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_double_click_queues_one_build(draft, researcher):
    upload_responses(draft, file("id,q0,q1\np,e,n\n"), actor=researcher)
    builds = at_once(lambda: start_build(draft, by_label=True, actor=researcher))
    assert set(builds) == {Build.objects.get()}


def test_other_workers_take_some_of_a_builds_sets(build, admin, monkeypatch):
    again, taken = rebuild(build, actor=admin), []

    def before_each_set(plan, name):
        if not taken:
            taken.append(again.parts.get(name="neutral").job)
            run_part(taken[0].pk)
        taken.append(name)
        return prune(plan, name)

    prune = Plan.prune
    monkeypatch.setattr(Plan, "prune", before_each_set)
    assert carried_out(again).result == build.result
    assert taken[1:] == ["neutral", "contradiction", "entailment"]
    assert not again.parts.exists()


def test_no_build_shares_a_queue_with_payments():
    route = current_app.amqp.router.route
    tasks = "scales.tasks.run_build", "annotations.tasks.sync"
    assert [route({}, task)["queue"].name for task in tasks] == ["builds", "errands"]
