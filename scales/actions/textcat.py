"""Tune TextCat on a study whose labels are languages, and score it on that study's scale."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from django.core.files.base import ContentFile
from django.db import transaction

from annotations.actions import Refused, jobs, lock_study, require_manager
from annotations.analysis.languages import label_languages
from annotations.analysis.tally import Tally
from annotations.models import Job, Study, User
from scales.actions import systems
from scales.actions.builds import require_answers
from scales.models import Publication, Submission, Tuning
from scalewright import language
from scalewright.language.tuning import MIN_TEXTS
from scalewright.tasks.items import Role

FOLDS = 5
FEWEST = MIN_TEXTS * FOLDS // (FOLDS - 1)


def is_about_language(study: Study) -> bool:
    return not study.item_kind.form and bool(label_languages(study.labels)) and study.has_text


def _require_languages(study: Study) -> None:
    if not is_about_language(study):
        raise Refused("This needs items with text, and labels that are languages' names or codes.")


@transaction.atomic
def start_tuning(
    study: Study, *, target_precision: float | None, per_language: bool, actor: User
) -> Tuning:
    """Asking again for a tuning that is under way returns it."""
    study = lock_study(study, actor)
    _require_languages(study)
    require_answers(study)
    if target_precision is not None and not 0 < target_precision < 1:
        raise Refused("The target precision must be between 0 and 1.")
    asked = {"target_precision": target_precision, "per_language": per_language}
    return study.tunings.filter(job__state__in=Job.PENDING, **asked).last() or study.tunings.create(
        job=jobs.enqueue("scales.tasks.run_tuning"), **asked
    )


def carry_out(job_id: int, run: jobs.Run) -> None:
    row = Tuning.objects.filter(job=job_id)
    asked = row.get()
    study, votes = asked.study, Tally(asked.study).votes.items
    codes, majority = label_languages(study.labels), votes["top"][votes["share"] > 0.5]
    items = pd.DataFrame(
        [
            (_text(item.texts), majority.get(item.name, ""))
            for item in study.items.in_use(Role.TEST)
        ],
        columns=["text", "label"],
    )
    items = items.sort_values("label", ascending=False, kind="stable").drop_duplicates("text")
    if (usable := items["label"].isin(codes).sum()) < FEWEST:
        raise Refused(
            f"Tuning needs {FEWEST} items with a majority for one language, and has {usable}."
        )
    items["code"] = [codes.get(label, label) for label in items["label"]]
    # Each fold has every label in turn, and the languages before the rest.
    items = items.sort_values("label", key=lambda labels: ~labels.isin(codes), kind="stable")
    tune = partial(
        language.tune,
        target_precision=asked.target_precision,
        per_language=asked.per_language,
        start=language.Identifier(sorted(set(codes.values()))),
    )
    fold = np.arange(len(items)) % FOLDS
    answers: dict[str, dict[str, Any]] = {}
    for held in range(FOLDS):
        run.report(f"Tuning, {held + 1} of {FOLDS + 1}")
        rest, texts = items[fold != held], list(items["text"][fold == held])
        identifier = language.Identifier(profile=tune(rest["text"], rest["code"]).profile)
        answers |= dict(zip(texts, _answers(identifier, texts, study.labels), strict=True))
    row.update(result=tune(items["text"], items["code"]).model_dump_json(), answers=answers)


def _text(texts: Mapping[str, str]) -> str:
    return "\n".join(texts.values())


def _answers(
    identifier: language.Identifier, texts: Sequence[str], labels: Sequence[str]
) -> list[dict[str, Any]]:
    """Rows of a predictions file. To abstain is to give a label that is no language, if any is."""
    codes = label_languages(labels)
    label_of = {code: label for label, code in reversed(codes.items())}
    others = [label for label in labels if label not in codes]
    found, chances = identifier.identify_many(texts), identifier.probabilities(texts)
    chances = chances.rename(columns=label_of).reindex(columns=list(labels), fill_value=0.0)
    said = found["best"].map(label_of)
    if others:
        inside = (found["confidence"] / chances.max(axis=1)).clip(upper=1)
        chances = chances.mul(inside, axis=0).assign(**{others[0]: 1 - inside})
        said = said.mask(found["language"] == "", others[0])
    return [
        {"prediction": label, "probabilities": each}
        for label, each in zip(said, chances.round(5).to_dict("records"), strict=True)
    ]


def score(publication: Publication, *, actor: User) -> list[Submission]:
    """Enter TextCat as it is shipped and, if the study has a tuning, as tuned."""
    study, key = publication.build.study, publication.load().key
    require_manager(study, actor)
    _require_languages(study)
    texts = {item: _text(each) for item, each in publication.texts().items()}
    labels = key.labels if key else study.labels
    plain = language.Identifier(sorted(set(label_languages(labels).values())))
    said = {"TextCat": _answers(plain, list(texts.values()), labels)}
    tuned = study.tunings.exclude(result="").last()
    if tuned and set(texts.values()) <= tuned.answers.keys():
        said["TextCat, tuned on the crowd"] = [tuned.answers[text] for text in texts.values()]
    lines = [
        json.dumps({"system": system, "item": item} | answer)
        for system, answers in said.items()
        for item, answer in zip(texts, answers, strict=True)
    ]
    file = ContentFile("\n".join(lines).encode(), "textcat.jsonl")
    return systems.submit(publication, file, systems.Tags(), actor=actor)
