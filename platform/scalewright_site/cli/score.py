"""`scalewright score`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import scalewright


def score(
    scale: Annotated[Path, Argument(help="A .scale.json file.")],
    predictions: Annotated[list[Path], Argument(help="One or more files of predictions.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Give systems an ability and a percentile among people.

    A predictions file has an item column, and either label, a probability column for
    each label, or correct (0/1).
    """
    from scalewright.report.scores import COLUMNS, figures, notes, score_records
    from scalewright_site.cli.output import print_json, print_table, say

    loaded = scalewright.load(scale)
    found = [
        (path, record)
        for path in predictions
        for record in score_records(loaded, scalewright.read_predictions(path, loaded))
    ]
    files_with = Counter(name for _, name in {(path, r["system"]) for path, r in found})
    results: list[dict[str, Any]] = [
        r | {"system": f"{r['system']} ({path})"} if files_with[r["system"]] > 1 else r
        for path, r in found
    ]
    if as_json:
        print_json(results)
        return
    rows, remarks = [], []
    for result in results:
        parts = result["subscales"] if len(result["subscales"]) > 1 else {}
        rows.append((result["system"], "weakest" if parts else "all", *figures(result)))
        rows += [("", f"  {name}", *figures(part)) for name, part in parts.items()]
        remarks += [f"{result['system']}: {note}" for note in notes(result)]
    print_table(["System", "Subscale"], COLUMNS, rows)
    for note in remarks + loaded.all_notes:
        say(note)
