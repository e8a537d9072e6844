"""Surveys, in which each question is an item and some questions are about the person."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from scalewright.errors import InputError, count, some_of
from scalewright.formats.exports.choosing import Chooser, is_address
from scalewright.formats.tables import heading

MOST_OPTIONS = 26
_PERSONAL = re.compile(
    r"recipient.*|(location)?(latitude|longitude)|locationaccuracy|.*(first|last|full|sur)name.*"
    r"|(your|student|participant|worker)?(name|e?mail(address)?)|(user|worker)?ip(address)?"
    r"|address|(tele)?phone(number)?|zip(code)?|postcode|dateofbirth"
)


def is_personal(name: str) -> bool:
    return bool(_PERSONAL.fullmatch(heading(name)))


def survey_rows(
    about: pd.DataFrame, answers: pd.DataFrame, chooser: Chooser, typed: Collection[str] = ()
) -> pd.DataFrame:
    """Repeat each row of `about` for each item.

    `answers` has had its personal columns dropped. `typed` are known not to be multiple choice.
    """
    items = _items(answers, chooser, typed)
    if len(repeated := answers[items].columns[answers[items].columns.duplicated()]):
        raise InputError(f"{chooser.name} has more than one column for {some_of(set(repeated))}.")
    if others := answers.columns.difference(items, sort=False).tolist():
        chooser.note(f"Passed over {count(len(others), 'other column')}: {some_of(others)}.")
    rows = about.iloc[np.repeat(np.arange(len(about)), len(items))]
    return rows.assign(item=np.tile(items, len(about)), answer=answers[items].to_numpy().ravel())


def _items(answers: pd.DataFrame, chooser: Chooser, typed: Collection[str]) -> list[str]:
    names = list(answers.columns.unique())
    if chooser.wish("question"):
        items = [n for n in chooser.matching(names) if not _has_address(answers[[n]])]
        # A choice such as "Other" has its text box in a column beside it.
        items = [name for name in items if not name.upper().endswith("_TEXT")] or items
        problem = "has addresses among the answers to that question"
    elif chooser.known:
        items = [name for name in names if name in chooser.known]
        problem = f"has no question named as an item is, such as {some_of(chooser.known, 1)}"
    else:
        items = [n for n in names if n not in typed and not _is_free_text(answers[[n]])]
        problem = "has no question that seems to be multiple choice"
    if not items:
        raise chooser.doubt("question", names, problem)
    return items


def _is_free_text(column: pd.DataFrame) -> bool:
    given = column.iloc[:, 0][lambda cells: cells != ""]
    distinct = given.unique()
    return len(distinct) > MOST_OPTIONS or len(distinct) == len(given) > 5 or _has_address(column)


def _has_address(column: pd.DataFrame) -> bool:
    return any(map(is_address, column.iloc[:, 0].unique()))
