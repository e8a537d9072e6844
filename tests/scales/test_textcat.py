"""A simulated crowd names the languages of real texts, and TextCat is tuned and scored on them."""

import gzip

import numpy as np
import pandas as pd
import pytest

from annotations.actions import Refused, studies
from annotations.actions.items import Reading, upload_items
from annotations.actions.responses import upload_responses
from scales.actions import textcat
from scales.tasks import run_tuning
from scalewright.language import Identifier, Profile
from tests.support import crowd, file, publish

LABELS = {"da": "Danish", "nb": "Norwegian", "sv": "Swedish", "fi": "other"}


@pytest.fixture
def texts(nli):
    lines = gzip.decompress((nli.parent / "language/dev/word-pairs.tsv.gz").read_bytes()).decode()
    table = pd.DataFrame(
        [line.split("\t") for line in lines.splitlines()], columns=["code", "text"]
    )
    table = table[table["code"].isin(LABELS)].groupby("code").head(10).reset_index(drop=True)
    return (
        table.assign(gold=table["code"].map(LABELS)).rename(index="t{}".format).rename_axis("item")
    )


def test_textcat_is_tuned_on_the_crowd_and_scored_on_its_scale(
    texts, researcher, admin, finish, client
):
    study = studies.create_study(title="Nordic", kind="text", actor=researcher)
    how = Reading(labels=list(LABELS.values()))
    upload_items(study, file(texts[["text", "gold"]].to_csv()), how, actor=researcher)
    wrong = np.where(texts["gold"] == "Danish", "Swedish", "Danish")
    right = np.maximum(crowd(400, len(texts))[0], (np.arange(400) < 170)[:, None])
    given = pd.DataFrame(np.where(right, texts["gold"], wrong), columns=texts.index)
    upload_responses(study, file(given.to_csv(index=False)), actor=researcher)
    client.force_login(researcher)
    url = f"{study.get_absolute_url()}textcat/"
    assert url in client.get(study.get_absolute_url()).text
    client.post(url, {"target_precision": ""})
    run_tuning((tuning := study.tunings.get()).job_id)
    assert "held out from tuning" in client.get(url).text
    profile = Profile.loads(client.get(f"{url}{tuning.pk}/").text)
    assert set(profile.candidates) <= {"da", "nb", "sv"}

    scale = publish(finish(study, by_label=False), admin, hidden=True, accept_losses=True)
    client.post(url, {"score": ""})
    plain, tuned = scale.submissions.order_by("pk")
    assert (plain.name, tuned.name) == ("TextCat", "TextCat, tuned on the crowd")
    asked = texts[texts["text"].isin([each["text"] for each in scale.texts().values()])]
    said = Identifier(["da", "nb", "sv"]).identify_many(asked["text"])["language"].replace("", "fi")
    assert plain.result()["accuracy"] == pytest.approx((said == asked["code"]).mean(), abs=1e-3)
    assert tuned.result()["accuracy"] > 0.5
    assert plain.result()["hellinger"]["items"] == len(asked)


def test_only_a_study_of_languages_can_be_tuned(study, researcher):
    with pytest.raises(Refused, match="labels that are languages"):
        textcat.start_tuning(study, target_precision=None, per_language=False, actor=researcher)
