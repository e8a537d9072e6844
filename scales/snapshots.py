"""The response matrix that a build keeps, with no way back from a row to a person."""

import io

import numpy as np
import pandas as pd

from scalewright.irt.responses import Responses


def freeze(responses: Responses) -> bytes:
    # Rows in order of arrival could be matched with participants, so that order is dropped.
    rows, columns, correct = responses.sorted_by_pattern().cells()
    file = io.BytesIO()
    np.savez_compressed(
        file,
        answers_per_row=np.bincount(rows, minlength=responses.n_respondents),
        columns=columns.astype(np.int32),
        correct=correct,
        items=responses.items.to_numpy(dtype=str),
    )
    return file.getvalue()


def thaw(snapshot: bytes) -> Responses:
    with np.load(io.BytesIO(snapshot)) as saved:
        people = pd.RangeIndex(len(saved["answers_per_row"]))
        rows = np.repeat(people.to_numpy(), saved["answers_per_row"])
        items = pd.Index(saved["items"].tolist())
        return Responses.from_cells(rows, saved["columns"], saved["correct"], people, items)
