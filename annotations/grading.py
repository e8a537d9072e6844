"""Grade a study's stored answers against a version of its key."""

import json
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from django.db.models import TextField
from django.db.models.functions import Cast

from annotations.models import Answer, KeyVersion, Study
from scalewright.irt.responses import Responses
from scalewright.tasks.answers import Answers


class Graded(NamedTuple):
    responses: Responses  # without attention checks, and without those who failed one
    sources: dict[str, int]  # how many of the respondents came from each source
    failed: int


def grade(study: Study, key: KeyVersion | None) -> Graded:
    # As text, so that only the few distinct values are parsed.
    stored = Answer.objects.filter(participant__study=study).annotate(
        text=Cast("value", TextField())
    )
    table = pd.DataFrame(
        list(stored.values_list("participant", "item", "text")), columns=["person", "item", "text"]
    )
    items = pd.DataFrame(
        list(study.items.values_list("pk", "name", "is_check")), columns=["pk", "name", "is_check"]
    )
    rows, people = pd.factorize(table["person"], sort=True)
    columns, names = pd.Index(items["pk"]).get_indexer(table["item"]), pd.Index(items["name"])
    which, texts = pd.factorize(table["text"])
    values = [json.loads(text) for text in texts]

    right = np.array([value is True for value in values], dtype=bool)[which]
    is_label = np.array([isinstance(value, str) for value in values], dtype=bool)[which]
    if is_label.any():
        labelled = rows[is_label], columns[is_label], which[is_label]
        answers = Answers(people, names, *labelled, labels=list(map(str, values)))
        right[is_label] = answers.graded(key.as_key() if key else None).values

    is_check = items["is_check"].to_numpy(dtype=bool)
    failed = np.zeros(len(people), dtype=bool)
    failed[rows[is_check[columns] & ~right]] = True
    everything = Responses.from_cells(rows, columns, right, people, names)
    responses = everything.take_respondents(~failed).take_items(~is_check).without_absentees()
    source_of = dict(study.participants.values_list("pk", "source"))
    sources = Counter(source_of[person] for person in responses.respondents)
    return Graded(responses, dict(sources), int(failed.sum()))
