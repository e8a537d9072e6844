"""Keep a study's figures for as long as nothing that they come from changes."""

from collections.abc import Callable
from functools import wraps
from typing import cast

from django.core.cache import cache

from annotations.analysis.tally import Tally


def remembered[T](figures: Callable[[Tally], T]) -> Callable[[Tally], T]:
    """For a function that reads nothing but the tally.

    Any change gives another fingerprint, so no process ever needs telling to forget.
    """

    @wraps(figures)
    def recall(tally: Tally) -> T:
        key = f"{figures.__module__}.{figures.__name__}.{tally.fingerprint}"
        return cast("T", cache.get_or_set(key, lambda: figures(tally)))

    return recall
