"""A system's result as plain data: what the command prints, the API returns and the site stores."""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypedDict, cast

import pandas as pd


class Estimate(TypedDict):
    theta: float | None
    se: float | None
    theta_low: float | None
    theta_high: float | None
    percentile: float | None
    percentile_low: float | None
    percentile_high: float | None
    accuracy: float | None
    answered: int
    ceiling: bool
    floor: bool
    beyond: bool
    note: str


class ItemResult(TypedDict):
    item: str
    subscale: str
    difficulty: float | None
    label: str | None
    gold: str | None
    correct: bool
    expected: float | None  # the chance that a person of the system's ability is right
    hellinger: float | None


class Hellinger(TypedDict):
    items: int
    mean: float
    root_sum_squares: float


class Band(TypedDict):
    difficulty: float
    items: int
    accuracy: float
    median_person: float


class DifficultyCurve(TypedDict):
    """logit P(correct) = intercept + slope · difficulty."""

    intercept: float | None
    slope: float | None
    difficulty_range: tuple[float, float]
    bands: NotRequired[list[Band]]


class Result(Estimate):
    system: str
    family: str | None
    training_size: float | None
    among: NotRequired[str]  # whom the percentile compares with
    subscale: str
    missing: int
    subscales: dict[str, Estimate]
    scale_notes: list[str]
    hellinger: Hellinger | None
    missing_items: list[str]
    unknown_items: list[str]
    by_difficulty: DifficultyCurve
    # A hidden key's results have none of the rest.
    passed_over: NotRequired[list[str]]
    surprising_misses: NotRequired[list[ItemResult]]
    surprising_hits: NotRequired[list[ItemResult]]
    items: NotRequired[list[ItemResult]]


class Term(TypedDict):
    family: str
    term: str
    estimate: float | None
    se: float | None


class Change(TypedDict):
    family: str
    items: Literal["easy", "hard"]
    training_size: float
    accuracy: float
    step: float | None
    cumulative: float


class Families(TypedDict):
    fits: list[Term]
    changes: list[Change]
    left_out: list[str]  # systems with only one of the tags, or with items unanswered
    difficulty_range: tuple[float, float]


# Listed by what may be shown, so that a new field stays private until it is added here.
_ABOUT_THE_WHOLE = {
    *Estimate.__annotations__,
    *("system", "family", "training_size", "subscale", "missing", "subscales", "scale_notes"),
    *("hellinger", "missing_items", "unknown_items", "by_difficulty", "among"),
}


def without_feedback(result: Result) -> Result:
    """What can be told of a result when the key is secret: nothing about any one item."""
    shown = {name: value for name, value in result.items() if name in _ABOUT_THE_WHOLE}
    shown["by_difficulty"] = {k: v for k, v in result["by_difficulty"].items() if k != "bands"}
    return cast(Result, rounded(shown))


def rounded(value: Any, name: str = "") -> Any:
    """Fifteen digits of a sum over items can spell out every term of it."""
    if isinstance(value, Mapping):
        return {key: rounded(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [rounded(inner) for inner in value]
    if isinstance(value, float) and name != "training_size":
        shares = ("accuracy", "step", "cumulative", "mean")
        return round(value, 1 if name.startswith("percentile") else 3 if name in shares else 2)
    return value


def rows_of(table: pd.DataFrame) -> list[Any]:
    """JSON has no NaN, so a missing value is None."""
    cells = table.to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = None
    names = list(table)
    return [dict(zip(names, row, strict=True)) for row in cells.tolist()]
