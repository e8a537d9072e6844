"""Read what systems are tagged with: a family, and the size of the training set."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.files import Source
from scalewright.formats.tables import Table, frame_table, read_table
from scalewright.tasks.key import MISSING, plain

type TagsLike = Source | pd.DataFrame | Mapping[str, Mapping[str, object]]

SYSTEM = ("system", "model", "respondent")
TAGS = ["family", "training_size"]
_NAMES = [("family", "model_family"), ("training_size", "train_size", "n_train")]
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.\s'])\d{3}(\1\d{3})*")
_UNITS = {"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12}


def training_size(text: str) -> float:
    """Read a size as people write it: 10000, 10,000, 1e4 or 10k."""
    digits = text.strip().casefold()
    if unit := _UNITS.get(digits[-1:]):
        digits = digits[:-1].strip()
    if grouped := _THOUSANDS.fullmatch(digits):
        if grouped[1] != "." or grouped[2]:
            digits = re.sub(r"\D", "", digits)
        elif not unit:
            raise InputError(
                f"the point in the training size '{text}' could mark thousands or decimals"
            )
    size = float(pd.to_numeric(digits.replace(",", "."), errors="coerce")) * (unit or 1)
    if not 0 < size < 1e18:
        raise InputError(f"the training size {some_of([text])} is not a positive number")
    return float(f"{size:.15g}")  # 8.2k is not quite 8200 in binary


def tag_columns(table: Table) -> list[int | None]:
    return [table.find(*names) for names in _NAMES]


def tags_in(table: Table, systems: Sequence[str]) -> pd.DataFrame:
    """By system. A tag need only be on one of a system's rows, and they must not disagree."""
    tags: dict[str, dict[str, object]] = {}
    for name, column in zip(TAGS, tag_columns(table), strict=True):
        if column is None:
            continue
        found, cells = (
            tags.setdefault(name, {}),
            pd.DataFrame({0: systems, 1: table.cells[:, column]}),
        )
        for row, system, text in cells.drop_duplicates().itertuples():
            if text.casefold() in MISSING:
                continue
            try:
                value = training_size(text) if name == "training_size" else text
                if plain(found.setdefault(system, value)) != plain(value):
                    raise InputError(
                        f"'{system}' has two values of {name}. Give each system a name of its own, "
                        "in a 'system' column"
                    )
            except InputError as error:
                raise InputError(f"{table.place(row)}: {error}.") from error
    return pd.DataFrame(tags, columns=TAGS)


def as_tags(source: TagsLike) -> pd.DataFrame:
    """Read a table with a row per system."""
    if isinstance(source, Mapping):
        source = pd.DataFrame.from_dict(dict(source), orient="index")
    table = frame_table(source, "tags") if isinstance(source, pd.DataFrame) else read_table(source)
    for names in _NAMES:
        table.require(*names)
    return tags_in(table, list(table.cells[:, table.require(*SYSTEM, "")]))


def require_systems(tags: pd.DataFrame, systems: list[str]) -> None:
    if len(unknown := tags.index.difference(systems)):
        raise InputError(
            f"There are tags for {some_of(unknown)}, but the systems are {some_of(systems)}."
        )
