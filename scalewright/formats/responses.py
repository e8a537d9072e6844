"""Read responses: a row per respondent (wide), or a row per answer (long)."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.files import Source
from scalewright.formats.tables import ITEM, Table, read_table
from scalewright.tasks.answers import Answers
from scalewright.tasks.key import CODES, MISSING, Key, KeyLike, plain

RESPONDENT = (
    *("respondent", "respondent_id", "annotator", "annotator_id", "worker", "worker_id"),
    *("participant", "participant_id", "user", "user_id", "person", "person_id", "rater", "coder"),
    *("model", "system", "subject_id", "subject", "id"),
)
ANSWER = ("answer", "response", "resp", "choice", "label")
CORRECT = ("correct", "is_correct", "score")


def read_responses(
    source: Source,
    key: KeyLike | None = None,
    *,
    coded: bool | None = None,
    skip: Collection[str] = (),
) -> Answers:
    """Read a wide or long file of 0/1 or, given a key, of raw labels.

    `coded` says whether the cells are 0/1 for wrong and right, where they could be labels too.
    The answers to items in `skip` are not read, so such a column can hold anything.
    """
    table = read_table(source)
    if not len(table.cells):
        raise InputError(f"{table.name} has a header and no responses.")
    key = None if key is None else Key.of(key)
    has_answers = table.find(*ANSWER, *CORRECT) is not None or len(table.header) <= 4
    read = _long_answers if table.find(*ITEM) is not None and has_answers else wide_answers
    answers = read(table, key, coded, skip)
    if not len(answers.values):
        raise InputError(f"{table.name} has no answers.")
    if len(answers.respondents) == len(answers.values) > 2 * len(answers.items) > 2:
        raise InputError(
            f"{table.name} has one answer per respondent. Name the column that says who answered "
            "'respondent'."
        )
    if key and coded is None and answers.labels is None and _runs_both_ways(answers, key):
        raise InputError(
            f"In {table.name}, 1 seems to stand for one of {some_of(key.labels)}, not for a right "
            "answer. Write the labels out, or say that it does mean right (--cells correct)."
        )
    return answers


def _runs_both_ways(answers: Answers, key: Key) -> bool:
    """With two labels written as 1 and 0, those who do well on one seem to fail on the other."""
    if len(key.labels) != 2:
        return False
    gold = answers.items.map(lambda item: key.gold.get(str(item))).to_numpy()[answers.columns]
    shares = pd.Series(answers.values).groupby([answers.rows, gold]).mean().unstack()
    return bool((shares.corr(min_periods=50) < -0.3).any(axis=None))


def _long_answers(
    table: Table, key: Key | None, coded: bool | None, skip: Collection[str]
) -> Answers:
    respondents, items = (table.cells[:, table.require(*names)] for names in (RESPONDENT, ITEM))
    correct, answer = table.find(*CORRECT), table.find(*ANSWER)
    if correct is not None and answer is not None and key and coded is None:
        raise InputError(
            f"{table.name} has both '{table.header[answer]}' and '{table.header[correct]}'. "
            "Say which to use: with --cells in the command, 'Cells hold' on the site, or `coded`."
        )
    if answer is None or (correct is not None and coded is not False):
        column, coded = table.require(*CORRECT, *ANSWER), True
    else:
        column = answer
        if coded is None and table.headings[column] in ("label", "choice"):
            coded = False
    cells = np.where(pd.Index(items).isin(skip), "", table.cells[:, column])
    return Answers.from_long(respondents, items, cells, key, coded, table.place)


def wide_answers(
    table: Table, key: Key | None, coded: bool | None, skip: Collection[str]
) -> Answers:
    header, cells = table.header, table.cells
    respondents: pd.Index = pd.Index([f"row {number}" for number in table.row_numbers[1:]])
    if (column := _respondent_column(table, key)) is not None:
        respondents = pd.Index(np.where(cells[:, column] == "", respondents, cells[:, column]))
        # A blank first header beside the ids is over the row numbers that pandas and R write.
        unused = [column] if header[0] else [0, column]
        header = [name for at, name in enumerate(header) if at not in unused]
        cells = np.delete(cells, unused, axis=1)
    if set(map(plain, header)) <= {*CODES, *MISSING}:
        raise InputError(f"{table.name} needs a header that names every column.")
    if "" in header:
        row = int((cells[:, header.index("")] != "").argmax())
        raise InputError(f"{table.place(row)} has a cell under no item's name.")
    items = pd.Index(header)
    if not items.is_unique:
        repeated = some_of(items[items.duplicated()].unique())
        raise InputError(f"{table.name} has more than one column for {repeated}.")
    if skip:
        cells = np.where(items.isin(skip), "", cells)
    return Answers.from_wide(cells, respondents, items, key, coded, table.place)


def _respondent_column(table: Table, key: Key | None) -> int | None:
    """A column named as ids are, or else the first, unless that holds an item's answers."""
    if (named := table.find(*RESPONDENT)) is not None:
        return named
    if key and table.header[0] in key.gold:
        return None
    texts = [text for text in map(plain, table.cells[:, 0]) if text not in MISSING]
    answers = sum(text in CODES or bool(key and key.match(text) is not None) for text in texts)
    # Judged by most cells, so that one typo is reported instead of turning an item into the ids.
    return None if table.header[0] and 2 * answers >= len(texts) else 0
