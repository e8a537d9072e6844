"""Which items are used, and in which subscale."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.irt.factors import Structure, explore
from scalewright.irt.inputs import as_responses
from scalewright.irt.responses import Ints, ItemId, Responses, item_id
from scalewright.tasks.answers import Answers
from scalewright.tasks.key import Key

WHOLE = "all items"


def check_split(key: Key | None, by: str | None) -> None:
    if by not in (None, "label", "factor"):
        raise InputError(f"Items can be split by 'label' or by 'factor', not by '{by}'.")
    if by == "label" and key is None:
        raise InputError("Splitting by label needs a key that gives each item's gold label.")
    if by == "label" and key and key.form:
        raise InputError("These items' answers are not labels, so they cannot be split by label.")


def without_keyless(
    given: Answers | Responses, key: Key | None, needed: int, excluded: Collection[ItemId]
) -> tuple[Responses, list[ItemId]]:
    """Grade the answers. Items need a gold label, bar a few with too few answers to be fitted.

    Those are dropped, and returned. The `excluded` need none, and stay.
    """
    data = as_responses(given, key)
    data = replace(data, items=pd.Index([item_id(item) for item in data.items]))
    if key is None:
        return data, []
    keyless = ~(data.items.map(str).isin(key.gold) | data.items.isin(excluded))
    answers = data.answers_per_item
    if isinstance(given, Answers):
        answers = np.bincount(given.columns, minlength=data.n_items).astype(float)
    if 10 * keyless.sum() > data.n_items or (answers[keyless] >= needed).any():
        key.require(data.items[keyless])
    return data.take_items(~keyless), data.items[keyless].tolist()


def split(
    data: Responses, key: Key | None, by: str | None, structure: Structure | None = None
) -> dict[str, Ints]:
    """Each set's name, and the positions of its items. `structure` saves finding the factors."""
    check_split(key, by)
    if not data.n_items:
        raise InputError("The responses have no items.")
    names = [WHOLE]
    homes = dict.fromkeys(map(str, data.items), WHOLE)
    if key and by == "label":
        names, homes = key.labels, key.gold
    elif by == "factor" and len(factors := (structure or explore(data, key)).factors) > 1:
        # The items that were not explored will be set aside, in whichever set they are.
        names = [factor.name for factor in factors]
        homes = dict.fromkeys(homes, names[0]) | {str(i): f.name for f in factors for i in f.items}
    found = np.array([homes.get(str(item), "") for item in data.items])
    return {name: np.flatnonzero(found == name) for name in names if name in found}


def find(pool: Iterable[Hashable], wanted: Iterable[Hashable] | Hashable, verb: str) -> set[ItemId]:
    """The items that a user names, whether as numbers or as text."""
    if isinstance(wanted, str) or not isinstance(wanted, Iterable):
        wanted = [] if wanted is None else [wanted]
    by_text = {str(item): item_id(item) for item in pool}
    names = [str(item) for item in wanted]
    if unknown := [name for name in names if name not in by_text]:
        raise InputError(f"Cannot {verb} {some_of(unknown)}: the responses have no such item.")
    return {by_text[name] for name in names}
