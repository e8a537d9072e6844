"""Read responses: a row per respondent (wide), or a row per answer (long)."""

from collections.abc import Collection
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.exports.choosing import Choices, Chooser
from scalewright.formats.exports.export import Export
from scalewright.formats.exports.long_tables import long_export
from scalewright.formats.exports.recognition import recognise
from scalewright.formats.exports.surveys import is_personal
from scalewright.formats.files import Source, name_of
from scalewright.formats.tables import ANSWER, ITEM, RESPONDENT, Table
from scalewright.tasks.answers import Answers, UnknownAnswer
from scalewright.tasks.key import CODES, MISSING, Key, KeyLike, plain

CORRECT = ("correct", "is_correct", "score")


def read_responses(
    source: Source,
    key: KeyLike | None = None,
    *,
    coded: bool | None = None,
    skip: Collection[str] = (),
    **choices: Unpack[Choices],
) -> Answers:
    """Read a wide or long table, or another tool's export, of 0/1 or, given a key, of raw labels.

    `coded` says whether the cells are 0/1 for wrong and right, where they could be labels too.
    The answers to items in `skip` are not read, so such a column can hold anything.
    `choices` pick a question, an id column, a metric or a filter where an export has several.
    """
    answers = _read(source, key, coded, skip, choices, any_labels=False)
    if key is None and answers.labels is not None:
        could_be_codes = set(map(plain, answers.labels)) <= CODES.keys()
        raise UnknownAnswer(
            f"{name_of(source)} has the labels {some_of(answers.labels)}, for the items "
            f"{some_of(answers.items, 3)}. Labels need a key that gives each item's gold label."
            + " If they mean right and wrong, say so (--cells correct)."
            * could_be_codes
        )
    return answers


def import_responses(
    source: Source,
    key: KeyLike | None = None,
    *,
    coded: bool | None = None,
    skip: Collection[str] = (),
    **choices: Unpack[Choices],
) -> Answers:
    """Like `read_responses`, but without a key it keeps labels as the file has them."""
    return _read(source, key, coded, skip, choices, any_labels=True)


def _read(
    source: Source,
    given_key: KeyLike | None,
    coded: bool | None,
    skip: Collection[str],
    choices: Choices,
    *,
    any_labels: bool,
) -> Answers:
    key = None if given_key is None else Key.of(given_key)
    chooser = Chooser(name_of(source), choices, key, key.gold if key else ())
    found = recognise(source, chooser)
    if isinstance(found, Table) and found.find(*CORRECT) is None:
        found = long_export(found, chooser) or found
    chooser.require_all_used()

    def read(coded: bool | None) -> Answers:
        if isinstance(found, Table):
            return _table_answers(found, key, coded, skip)
        return found.answers(chooser, coded, skip)

    try:
        answers = read(coded)
    except UnknownAnswer as error:
        if key and isinstance(found, Export):
            raise UnknownAnswer(f"{error}{found.advice}") from error
        if key or coded or not any_labels or (isinstance(found, Export) and found.coded):
            raise
        answers = read(False)
    if key and coded is None and answers.labels is None and _runs_both_ways(answers, key):
        raise InputError(
            f"In {chooser.name}, 1 seems to stand for one of {some_of(key.labels)}, not for a "
            "right answer. Write the labels out, or say that it does mean right (--cells correct)."
        )
    return answers


def _table_answers(
    table: Table, key: Key | None, coded: bool | None, skip: Collection[str]
) -> Answers:
    if not len(table.cells):
        raise InputError(f"{table.name} has a header and no responses.")
    if key is None and coded is False:  # any text passes for a label, so an address would too
        table = table.without([name for name in table.header if is_personal(name)])
        if not table.header:
            raise InputError(f"{table.name} has only personal columns.")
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
    made_up = respondents
    if (column := _respondent_column(table, key, coded)) is not None:
        given = cells[:, column].tolist()
        made_up = respondents[[not name for name in given]]
        respondents = pd.Index([name or row for name, row in zip(given, respondents, strict=True)])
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
    answers = Answers.from_wide(cells, respondents, items, key, coded, table.place)
    return replace(answers, made_up_ids=frozenset(made_up))


def _respondent_column(table: Table, key: Key | None, coded: bool | None) -> int | None:
    """A column named as ids are, or else the first, unless that holds an item's answers."""
    if (named := table.find(*RESPONDENT)) is not None:
        return named
    if key and table.header[0] in key.gold:
        return None
    if key is None and coded is False:
        key = Key.of({}, set(table.cells[:, 1:].ravel()) - {""})
    texts = [text for text in map(plain, table.cells[:, 0]) if text not in MISSING]
    answers = sum(text in CODES or bool(key and key.match(text) is not None) for text in texts)
    # Judged by most cells, so that one typo is reported instead of turning an item into the ids.
    return None if table.header[0] and 2 * answers >= len(texts) else 0
