import pytest
from numpy.testing import assert_allclose

import scalewright
from annotations.actions import annotating
from annotations.actions.responses import upload_responses
from annotations.models import Job
from scales import snapshots
from scales.actions.builds import start_build
from scales.models import Build
from scales.tasks import run_build
from scalewright import InputError
from tests.support import DISCARDED, LABELS, at_once, file, labelled_crowd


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
    for form, name in (
        ("items", f"group_{group}.txt"),
        ("responses", f"irt_file_{group}_coded.csv"),
    ):
        client.post(f"{page}{form}/", {"file": file((nli / name).read_bytes(), name)})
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
    for html in (client.get(page).text, client.get(page + "report/").text):
        assert html.count("Chance of answering item") == 36
        assert "&lt;img src=x&gt;" in html


def test_a_build_run_again_uses_its_snapshot_even_after_people_are_erased(build):
    build.study.participants.all().delete()
    Job.objects.update(state="queued")
    Build.objects.update(result="")
    run_build(build.job_id)
    assert Build.objects.get().result == build.result


def test_a_snapshot_says_nothing_of_who_came_when(build):
    responses = snapshots.thaw(bytes(build.snapshot))
    backwards = responses.take_respondents(list(range(299, -1, -1)))
    assert snapshots.thaw(snapshots.freeze(backwards)).to_frame().equals(responses.to_frame())


@pytest.mark.parametrize("attentive", [True, False])
def test_one_annotator_is_too_little_data(study, finish, attentive):
    participant, gold = annotating.join(study), study.keys.last().gold
    for position, item in enumerate(participant.order):
        right = gold[study.items.get(pk=item).name]
        annotating.answer(participant, position, LABELS[LABELS.index(right) - (not attentive)])
    build = finish(study)
    assert (build.verdict, build.n_respondents) == ("too little data", attentive)
    assert build.failed_checks == (not attentive)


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
