"""Benchmarks of models, and proposed splits, on the site."""

import pytest

from annotations.actions import Refused, studies
from annotations.actions.responses import upload_responses
from scales.actions import systems
from scales.models import Build
from scalewright import Policy
from tests.support import carried_out, file, leaderboard, predictions, publish, work

MODELS = leaderboard(60, 80)


def test_a_benchmark_is_built_reviewed_published_and_labelled(client, researcher, admin):
    study = studies.create_study(title="Models", kind="text", actor=researcher)
    done = upload_responses(study, file(MODELS.iloc[[0, *range(60)]].to_csv()), actor=researcher)
    assert done == "added 60 respondents, and skipped 1 exact repeat"
    client.force_login(admin)
    client.post(f"{study.get_absolute_url()}build/", {"benchmark": "on", "by_label": "on"})
    build = carried_out(Build.objects.get())
    page = client.get(build.get_absolute_url()).text
    assert all(words in page for words in ("Probably mis-keyed", "Random items", "Weak priors"))
    assert "Not tested in a benchmark" in client.get(f"{build.get_absolute_url()}item/?id=q9").text

    published = publish(build, admin)
    assert len(published.load().short_form(10).items) == 10
    (system,) = systems.submit(published, file(MODELS[:1].to_csv()), systems.Tags(), actor=admin)
    assert "Percentile among models" in client.get(system.get_absolute_url()).text
    board = client.get(published.get_absolute_url()).text
    assert ("Median model" in board, "Median person" in board) == (True, False)


def test_a_hidden_key_gives_whole_benchmark_accuracy_and_keeps_the_answers_private(
    client, study, researcher, admin, finish
):
    upload_responses(study, file(leaderboard(60, 36).to_csv()), actor=researcher)
    build = finish(study, by_label=False, policy=Policy(benchmark=True))
    published = publish(build, admin, hidden=True)
    scale = published.load()
    assert len(scale.items) < len(scale.asked) == len(scale.short_form(36).items) == 36
    (system,) = systems.submit(
        published, file(predictions(scale, 9).to_csv()), systems.Tags(), actor=admin
    )
    assert system.headline["accuracy"] == 27 / 36
    assert scale.bank.answers not in client.get(f"/api/scales/{published.pk}").text
    assert client.get(f"/api/scales/{published.pk}/file").status_code != 200


def test_annotators_are_never_made_into_a_benchmark(study, finish):
    with pytest.raises(Refused, match="cannot be split"):
        work(study), finish(study, by_label=True, policy=Policy(benchmark=True))
    build = finish(study, by_label=False, policy=Policy(benchmark=True))
    assert (build.outcome, "annotators'" in build.job.error) == (None, True)


def test_an_unsplit_build_offers_the_split_by_label(client, build, finish, researcher):
    whole = finish(build.study, by_label=False)
    client.force_login(researcher)
    assert "Proposal: one subscale per gold label" in client.get(whole.get_absolute_url()).text
    form = client.get(f"{whole.get_absolute_url()}again/?by=label").context["form"]
    assert form["by_label"].value()
    assert "Proposal" not in client.get(build.get_absolute_url()).text
