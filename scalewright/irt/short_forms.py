"""A fixed subset of a benchmark that predicts accuracy on all of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from scalewright.errors import InputError, count
from scalewright.irt.accuracy import Leaderboard
from scalewright.irt.bank import FEWEST_MODELS, NEARLY_ALL, Bank
from scalewright.irt.holdout import HeldOut, held_out
from scalewright.irt.inputs import ResponsesLike
from scalewright.irt.responses import Ints, ItemId, Mask, Responses
from scalewright.irt.scale import Scale
from scalewright.irt.scoring import Scores

MOST_ITEMS = 2000  # choosing takes time in their square


def is_whole(value: object, most: int) -> bool:
    return isinstance(value, int | np.integer) and value is not True and 1 <= int(value) <= most


def require_bank(scale: Scale) -> Bank:
    if scale.bank is None:
        raise InputError(
            "This scale holds no models' answers to predict accuracy from. Build it with the "
            f"benchmark policy, from at least {FEWEST_MODELS} different models that each "
            f"answered {NEARLY_ALL:.0%} of the items."
        )
    return scale.bank


@dataclass(frozen=True, eq=False, repr=False)
class ShortForm:
    scale: Scale
    size: int

    def __post_init__(self) -> None:
        most = min(len(require_bank(self.scale).items), MOST_ITEMS)
        if not is_whole(self.size, most):
            raise InputError(f"A short form has 1 to {most:,} items here, not {self.size!r}.")

    @cached_property
    def items(self) -> pd.DataFrame:
        """In the benchmark's order. A flagged item has no a, b or c, but helps with accuracy."""
        bank = require_bank(self.scale)
        chosen = bank.leaderboard.choose(self.size)
        ids = pd.Index([bank.items[at] for at in chosen], name="item")
        table = self.scale.items[["a", "b", "c"]].reindex(ids)
        return table.assign(share_right=np.nanmean(bank.matrix[:, chosen], axis=0, dtype=float))

    @cached_property
    def held_out(self) -> HeldOut:
        """The error of forms chosen in this way, beside that of random items."""

        def test(known: Leaderboard, others: np.ndarray) -> Mask:
            chosen = np.isin(np.arange(others.shape[1]), known.choose(self.size))
            return np.broadcast_to(chosen, others.shape)

        return held_out(require_bank(self.scale), test)

    def score(self, responses: ResponsesLike) -> pd.DataFrame:
        """Like `Scale.score`, from the form's items alone, with `accuracy` on the whole benchmark.

        `accuracy_low` and `accuracy_high` bound its 95% interval.
        """
        data, found, _ = self.scale.scores_on(responses, self.items.index)
        return pd.DataFrame(with_accuracy(found, data, self.scale, self.held_out), data.respondents)

    def __repr__(self) -> str:
        return f"<Short form of {count(self.size, 'item')}. {self.held_out}>"


def with_accuracy(found: Scores, data: Responses, scale: Scale, trial: HeldOut) -> Scores:
    """Put the predicted accuracy on the whole benchmark in place of that on the items asked."""
    bank = require_bank(scale)
    items: Ints = pd.Index(bank.items).get_indexer(data.items)
    predicted = bank.leaderboard.predict(items, data.to_frame().to_numpy())
    low, high = predicted.interval(trial.interval_factor)
    for row in np.flatnonzero(predicted.outside > 0):
        warning = "Few known models do as well, or as badly, so the interval may be short."
        found["note"][row] = f"{found['note'][row]} {warning}".strip()
    errors = {"held_out_error": trial.error, "random_error": trial.random_error}
    return (
        found
        | {"accuracy": predicted.accuracy, "accuracy_low": low, "accuracy_high": high}
        | {name: np.full(len(low), error) for name, error in errors.items()}
    )


@dataclass(frozen=True)
class ShortTests:
    """What a benchmark's short form, and an adaptive test of the same length, can do."""

    items: list[ItemId]
    form: HeldOut
    adaptive: HeldOut


def try_short_tests(scale: Scale) -> ShortTests | None:
    if scale.bank is None:
        return None
    form = scale.short_form(min(100, len(scale.bank.items) // 4))
    adaptive = scale.adaptive_error(se=0, max_items=form.size)
    return ShortTests(form.items.index.tolist(), form.held_out, adaptive)
