import pytest

import scalewright
from annotations.actions import Refused
from annotations.actions.responses import upload_responses
from scales.actions.forecasts import start_forecast
from scales.models import Forecast
from scales.tasks import run_forecast
from tests.support import file, labelled_crowd

ANSWERS, KEY = labelled_crowd(80)


@pytest.fixture
def running(study, researcher):
    upload_responses(study, file(ANSWERS.to_csv()), actor=researcher)
    return study


def test_the_request_only_queues_and_the_worker_gives_the_librarys_answer(
    client, running, researcher
):
    client.force_login(researcher)
    address = f"{running.get_absolute_url()}forecast/"
    for _ in range(2):
        page = client.post(address, {"precision": 0.1, "by_label": "on"}, follow=True)
    assert "Waiting for a worker" in page.text
    assert client.get(address, headers={"HX-Request": "true"}).status_code == 204
    queued = Forecast.objects.get()
    assert queued.outcome is None

    run_forecast(queued.job_id)
    expected = scalewright.forecast(ANSWERS, 0.1, key=KEY, by="label")
    assert client.get(address, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert expected.explanation in client.get(address).text
    assert expected.explanation in client.get(running.get_absolute_url()).text


def test_there_must_be_answers_and_a_possible_precision(study, researcher):
    with pytest.raises(Refused, match="no answers"):
        start_forecast(study, precision=0.1, by_label=False, actor=researcher)
    with pytest.raises(scalewright.InputError, match="precision must be"):
        start_forecast(study, precision=0, by_label=False, actor=researcher)
    assert not Forecast.objects.exists()
