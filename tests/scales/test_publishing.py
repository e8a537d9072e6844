import hashlib
import json

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.storage import FileSystemStorage

import scalewright
from annotations.models import Study
from scales.actions.publishing import publish
from scales.models import Publication
from scalewright import InputError
from tests.support import at_once, file, labelled_crowd

KEY = labelled_crowd(1)[1]


def test_a_published_scale_is_listed_downloaded_and_scored_on_by_anyone(client, build, admin):
    publication = publish(build, actor=admin)
    page = publication.get_absolute_url()
    assert page in client.get("/scales/").text
    content = client.get(page + "download/").getvalue()
    assert hashlib.sha256(content).hexdigest() == publication.sha256
    scale = scalewright.load(file(content))
    assert scale == build.outcome.scale

    items = [json.loads(line) for line in client.get(page + "items/").getvalue().splitlines()]
    assert {item["item"] for item in items} == set(scale.items.index)
    assert {tuple(item) for item in items} == {("item", "premise", "hypothesis")}

    person = labelled_crowd(300)[0].iloc[0]
    predictions = person.rename("label").rename_axis("item").to_csv()
    html = client.post(page, {"file": file(predictions, "<bert>.csv")}).text
    assert "Result for &lt;bert&gt;" in html
    assert f"<dd>{scale.score(person)['percentile'].iloc[0]:.1f}</dd>" in html
    assert "row 2" in client.post(page, {"file": file("item,label\nq0,maybe\n")}).text


def test_publishing_closes_the_study_and_reveals_no_person_or_check(build, admin):
    publication = publish(build, actor=admin)
    assert Study.objects.get().state == "closed"
    public = publication.scale_file.read() + publication.items_file.read()
    private = [build.study.items.get(role="check").name, "you are reading", '"p17"']
    assert not [text for text in private if text.encode() in public]


def test_only_an_admin_publishes_and_only_a_usable_scale(build, researcher, admin, finish):
    with pytest.raises(PermissionDenied):
        publish(build, actor=researcher)
    with pytest.raises(InputError, match="multidimensional"):
        publish(finish(build.study, by_label=False), actor=admin)
    others = [item for item, gold in KEY.items() if gold != "neutral"]
    with pytest.raises(InputError, match="same gold label"):
        publish(finish(build.study, exclude=others), actor=admin)
    assert (Publication.objects.count(), Study.objects.get().state) == (0, "open")


def test_a_later_build_is_the_next_version(build, admin, finish):
    assert publish(build, actor=admin).version == 1
    assert publish(finish(build.study, exclude=["q0"]), actor=admin).version == 2


def test_a_storage_failure_publishes_nothing(build, admin, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    monkeypatch.setattr(FileSystemStorage, "_save", fail)
    with pytest.raises(OSError, match="disk full"):
        publish(build, actor=admin)
    assert (Publication.objects.count(), Study.objects.get().state) == (0, "open")


@pytest.mark.django_db(transaction=True)
def test_a_double_click_publishes_once(build, admin):
    assert set(at_once(lambda: publish(build, actor=admin))) == {Publication.objects.get()}
