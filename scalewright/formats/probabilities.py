"""Find a probability for each label among the columns of a predictions file."""

import re

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.tables import Table
from scalewright.irt.responses import Floats
from scalewright.tasks.answers import Answers, Cells
from scalewright.tasks.key import MISSING, Key, plain

_WORD = "(?:p|probs?|probability|probabilities|scores?)"
# What may stand around a label in a header: `p_neutral`, `P(neutral)`, `label_probs.neutral`.
_AROUND = re.compile(rf"^(?:\w+_)?{_WORD}[\W_]+|[\W_]+{_WORD}$|\)$")
_SUGGESTIVE = re.compile(r"prob(s|abilit)|^scores|^(p|prob|score|label)_?\d+$")


def likely_columns(table: Table, columns: list[int], key: Key) -> dict[int, int | None]:
    """The columns that seem to hold probabilities, each with its label's position if it has one."""
    found = {}
    for at in columns:
        name = plain(table.header[at])
        label = key.match(name) if key.match(name) is not None else key.match(_AROUND.sub("", name))
        # In multiple choice, the columns A, B, … may hold the options' text.
        is_text = label is not None and _numbers(table.cells[:100, at]).isna().mean() > 0.5
        if (label is not None and not is_text) or _SUGGESTIVE.search(name):
            found[at] = label
    return found


def _numbers(cells: Cells) -> "pd.Series[float]":
    """A blank is 0, and anything that is no number is NaN."""
    text = pd.Series(cells, dtype=str).str.replace(",", ".").str.removesuffix("%").str.strip()
    return pd.to_numeric(text.mask(text.str.lower().isin(MISSING), "0"), errors="coerce")


def probabilities(table: Table, likely: dict[int, int | None], key: Key) -> Floats | None:
    """A column for each label in turn, if the table has them all. An empty row is NaN."""
    found = sorted((label, at) for at, label in likely.items() if label is not None)
    if [label for label, _ in found] != list(range(len(key.labels))) or len(found) < 2:
        return None
    text = table.cells[:, [at for _, at in found]]
    numbers = _numbers(text.ravel()).to_numpy(dtype=float).reshape(text.shape)
    total = np.where(numbers >= 0, numbers, np.nan).sum(axis=1)
    slack = 0.02 + 0.005 * min(len(found), 10)  # for probabilities rounded to two places
    sound = np.isclose(total, 1, rtol=slack) | np.isclose(total, 100, rtol=slack)
    for row in np.flatnonzero(~sound).tolist():
        if not all(cell.lower() in MISSING for cell in text[row]):
            raise InputError(
                f"{table.place(row)}: {some_of(text[row])} are not probabilities that add up to 1."
            )
    return np.asarray(numbers / np.where(sound, total, np.nan)[:, None])


def likeliest(chances: Floats, key: Key) -> Cells:
    """On a tie, the first label in alphabetical order."""
    order = np.argsort(list(map(plain, key.labels)))
    best = np.array(key.labels, dtype=object)[order[chances[:, order].argmax(axis=1)]]
    return np.where(np.isnan(chances[:, 0]), "", best)


def for_each_answer(
    answers: Answers, systems: Cells, items: Cells, chances: Floats, table: Table
) -> Floats:
    """Pick each answer's row of `chances`. A row that is repeated must be repeated exactly."""
    width = len(answers.items)
    cells = answers.respondents.get_indexer(pd.Index(systems)) * width
    cells += answers.items.get_indexer(pd.Index(items))
    distinct = pd.DataFrame(chances).assign(cell=cells).dropna().drop_duplicates()
    if (again := distinct["cell"].duplicated()).any():
        row = int(distinct.index[again][0])
        raise InputError(
            f"{table.place(row)}: '{systems[row]}' answers item '{items[row]}' twice, with "
            "different probabilities. Keep one."
        )
    return distinct.set_index("cell").reindex(answers.rows * width + answers.columns).to_numpy()
