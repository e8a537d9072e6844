import json

import pandas as pd
import pytest
from django.core import serializers

from annotations.actions import studies
from annotations.actions.items import upload_items
from annotations.actions.responses import upload_responses
from annotations.models import Answer
from scalewright import InputError
from tests import exporting
from tests.support import file, items_csv, labelled_crowd, publish

LABELS, KEY = labelled_crowd(250)


def test_layouts_give_one_scale_and_leave_no_personal_data(client, researcher, finish):
    client.force_login(researcher)
    scales = []
    for write in (lambda wide: file(wide.to_csv()), exporting.qualtrics, exporting.label_studio):
        study = studies.create_study(title="Inference", kind="pair", actor=researcher)
        upload_items(study, file(items_csv(KEY)), actor=researcher)
        page = client.post(f"/studies/{study.pk}/responses/", {"file": write(LABELS)}, follow=True)
        assert "Added 250 respondents" in page.text
        stored = serializers.serialize("json", [*study.participants.all(), *study.history.all()])
        assert "example.org" not in stored + page.text
        assert "192.0.2.1" not in stored + page.text
        scales.append(finish(study).outcome.scale.items)
    for other in scales[1:]:
        pd.testing.assert_frame_equal(other, scales[0])


def batch():
    about = {"HITId": "H", "Input.id": "q0", "Answer.first": "neutral", "Answer.second": "e"}
    statuses = {"w1": "Approved", "w2": "Rejected"}
    return exporting.table(
        about | {"WorkerId": worker, "AssignmentStatus": status}
        for worker, status in statuses.items()
    )


def test_the_page_asks_for_the_question_and_records_what_was_left_out(client, draft, researcher):
    client.force_login(researcher)
    address = f"/studies/{draft.pk}/responses/"
    assert "has more than one question" in client.post(address, {"file": batch()}).text
    assert not draft.uploads.exists()
    page = client.post(address, {"file": batch(), "question": "second"}, follow=True)
    assert "Left out: 1 rejected assignment." in page.text
    assert "Left out: 1 rejected assignment" in draft.history.first().text
    assert list(Answer.objects.values_list("participant__external_id", "value")) == [
        ("w1", "entailment")
    ]


def test_the_api_takes_the_same_choices(client, draft, researcher):
    client.force_login(researcher)
    secret = client.post("/tokens/", {"name": "Script"}).text.partition("sw_")[2].partition("<")[0]
    reply = client.post(
        f"/api/studies/{draft.pk}/responses",
        {"file": batch(), "question": "first"},
        headers={"Authorization": f"Bearer sw_{secret}"},
    )
    assert "Question: 'first'" in reply.json()["done"]


def test_labels_without_items_say_what_to_do(empty_study, researcher):
    with pytest.raises(InputError, match=r"for the items 'q0'.* First upload the study's items"):
        upload_responses(empty_study, batch(), question="first", actor=researcher)
    assert not empty_study.items.exists()


def test_an_id_that_looks_like_a_row_number_is_kept(draft, researcher):
    upload_responses(draft, file("id,q0,q1\nrow 7,e,n\n,c,n\n"), actor=researcher)
    named, nameless = draft.participants.order_by("pk").values_list("external_id", flat=True)
    assert (named, nameless[:9]) == ("row 7", "row 3 of ")


def test_a_zip_of_logs_builds_a_scale_that_scores_another_log(
    client, empty_study, researcher, admin, finish
):
    marks = LABELS.eq(pd.Series(KEY)).astype(int).iloc[:, ::3]
    upload_responses(empty_study, exporting.lm_eval(marks), actor=researcher)
    public = publish(finish(empty_study, by_label=False), admin)
    model = exporting.lm_eval(marks[:1].rename({"p0": "org__new"}) * 0 + 1)
    (result,) = json.loads(client.post(f"/api/scales/{public.pk}/score", {"file": model}).text)[
        "results"
    ]
    assert (result["system"], result["accuracy"]) == ("org/new", 1)
    assert "Metric 'acc', filter 'none'" in result["note"]
