import pytest
from django.db import connection

from annotations.actions.items import exclude_items
from scales.actions import publishing
from scales.models import Publication
from scalewright import InputError
from tests.support import publish


@pytest.mark.django_db(transaction=True)
def test_the_study_stays_unlocked_while_files_are_stored(build, admin, monkeypatch):
    store, locked = publishing._store, []

    def store_while_an_item_is_dropped(text, suffix):
        locked.append(connection.in_atomic_block)
        if suffix == ".jsonl":
            exclude_items(build.study, ["q0"], "Unclear.", actor=admin)
        return store(text, suffix)

    monkeypatch.setattr(publishing, "_store", store_while_an_item_is_dropped)
    with pytest.raises(InputError, match="the study has dropped"):
        publish(build, admin)
    assert locked == [False, False]
    assert not Publication.objects.exists()
