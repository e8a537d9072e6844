"""Which language a study is in, and which of its items are in another."""

from collections.abc import Sequence

import pandas as pd

from annotations.models import Study
from annotations.models.items import UNKNOWN_LANGUAGE
from scalewright import language
from scalewright.tasks.key import label_name
from scalewright.tasks.kinds import Content

SAMPLE = 300
USUAL_SHARE = 0.6  # of the texts in a field, for theirs to be taken as its language


def label_languages(labels: Sequence[str]) -> dict[str, str]:
    """Each label's language, if most labels name one. The rest may be such as "other"."""
    codes = {label: language.language_code(label_name(label)) for label in labels}
    found = {label: code for label, code in codes.items() if code}
    return found if len(set(found.values())) > max(1, len(labels) / 2) else {}


def other_languages(
    study: Study, contents: Sequence[Content], beside: Sequence[Content] = ()
) -> list[str]:
    """For each item, the language that a text of its is surely in, if that is not the study's.

    If the study names none, each field's is that of most of its texts, here and `beside`. So a
    study of translations is not flagged throughout.
    """
    found = pd.Series("", range(len(contents)), dtype=object)
    fields, known = (
        pd.DataFrame(list(map(study.item_kind.texts, each)))
        for each in (contents, beside or contents)
    )
    for name in fields:
        texts = fields[name].dropna()
        if expected := study.language or _usual(known.get(name, texts).dropna()):
            checked = language.check_language(list(texts), expected).set_axis(texts.index)
            found.update(
                checked["best"][checked["verdict"] == "mismatch"].replace("", UNKNOWN_LANGUAGE)
            )
    return list(found)


def _usual(texts: "pd.Series[str]") -> str:
    sample = texts.sample(min(SAMPLE, len(texts)), random_state=0)
    shares = language.Identifier().identify_many(list(sample))["best"].value_counts(normalize=True)
    return str(shares.idxmax()) if shares.max() >= USUAL_SHARE else ""
