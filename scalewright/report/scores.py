"""Scores as plain records, for JSON, the terminal and pages."""

from typing import Any

import pandas as pd

from scalewright.irt.inputs import ResponsesLike
from scalewright.irt.scale import Scale

COLUMNS = ["θ", "SE", "Percentile", "95% interval", "Accuracy"]


def percentile(value: float) -> str:
    """Nobody is at exactly the 0th or the 100th, and rounding must not say so."""
    return "< 0.1" if value < 0.1 else "> 99.9" if value > 99.9 else f"{value:.1f}"


def figures(record: dict[str, Any]) -> list[str]:
    """One result as text, under `COLUMNS`."""
    if record["theta"] is None:
        return ["–"] * len(COLUMNS)
    return [
        f"{record['theta']:z.2f}",
        f"{record['se']:.2f}",
        percentile(record["percentile"]),
        f"{record['percentile_low']:.0f} to {record['percentile_high']:.0f}",
        f"{record['accuracy']:.1%}",
    ]


def notes(record: dict[str, Any]) -> list[str]:
    """The headline's note, then those of the other subscales."""
    others = [part for name, part in record["subscales"].items() if name != record["subscale"]]
    return [part["note"] for part in [record, *others] if part["note"]]


def score_records(scale: Scale, answers: ResponsesLike) -> list[dict[str, Any]]:
    """One record per system: its headline result, and its result on each subscale."""
    headline, parts = scale.score_in_full(answers)
    by_subscale = {name: _records(table) for name, table in parts.items()}
    return [
        {
            "system": system,
            **record,
            "subscales": {name: records[row] for name, records in by_subscale.items()},
            "scale_notes": scale.all_notes,
        }
        for row, (system, record) in enumerate(zip(headline.index, _records(headline), strict=True))
    ]


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """JSON has no NaN, so a missing score is None."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
