"""`scalewright.forecast`: how many more annotators a study needs."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from scalewright.errors import InputError, count
from scalewright.irt.constraints import Constraints
from scalewright.irt.estimation import Estimate, estimate
from scalewright.irt.inputs import ResponsesLike, as_given
from scalewright.irt.outlook import MIN_ANSWERS, Need, Outlook, outlook
from scalewright.irt.policy import Policy
from scalewright.irt.responses import Responses
from scalewright.irt.splitting import find, split, without_keyless
from scalewright.tasks.key import Key, KeyLike

PRECISION, FINEST, COARSEST = 0.15, 0.01, 1.0


@dataclass(frozen=True)
class Forecast:
    precision: float
    min_answers: int
    sets: dict[str, Outlook]  # those with enough items for a scale

    @property
    def need(self) -> Need | None:
        """That of the set which needs most. None if it is too early to say for any."""
        if not all(found.needs for found in self.sets.values()):
            return None
        return max((found.needs[0] for found in self.sets.values()), key=lambda need: need.more)

    @property
    def more_for_a_scale(self) -> int:
        return max(found.more_for_a_scale for found in self.sets.values())

    @property
    def more(self) -> int | None:
        """Annotators still needed, for the precision and for a build."""
        return None if self.need is None else max(self.need.more, self.more_for_a_scale)

    @property
    def explanation(self) -> str:
        need, least = self.need, self.more_for_a_scale
        build = (
            f"It takes {least:,} more for nine items in ten to have the {self.min_answers:,} "
            "answers that a build asks for."
            if least
            else "There are enough answers for a build."
        )
        if need is None:
            return (
                f"It is too early to forecast: most items need {MIN_ANSWERS} answers, some right "
                f"and some wrong. {build}"
            )
        if not need.more:
            return f"The precision of {self.precision:g} is reached. {build}"
        return (
            f"A precision of {self.precision:g} takes about {count(need.more, 'more annotator')} "
            f"(from {need.fewest:,} to {need.most:,}). {build}"
        )


def forecast(
    responses: ResponsesLike,
    precision: float = PRECISION,
    *,
    key: KeyLike | None = None,
    by: str | None = None,
    exclude: Iterable[Hashable] | Hashable = (),
    policy: Policy | None = None,
) -> Forecast:
    """Forecast the annotators needed until the median item's difficulty has this standard error.

    Newcomers are taken to be like those so far, and to answer as many items each. The other
    arguments are as for `build`.
    """
    check_precision(precision)
    key, policy = None if key is None else Key.of(key), Policy.of(policy)
    given, needed = as_given(responses, key), policy.needed_answers
    excluded = find(given.items, exclude, "exclude")
    data, _ = without_keyless(given, key, needed, excluded)
    data = data.take_items(~data.items.isin(excluded))
    parts = {
        name: data.take_items(items)
        for name, items in split(data, key, by).items()
        if len(items) >= policy.min_items
    }
    if not parts:
        raise InputError(
            f"No number of annotators would do: a scale or subscale needs {policy.min_items} items."
        )
    sets = {
        name: outlook(part, provisional_fit(part), needed, [precision])
        for name, part in parts.items()
    }
    return Forecast(precision, needed, sets)


def check_precision(precision: float) -> None:
    if not (isinstance(precision, Real) and FINEST <= precision <= COARSEST):
        raise InputError(f"The precision must be from {FINEST} to {COARSEST:g}, not {precision}.")


def provisional_fit(responses: Responses) -> Estimate | None:
    """A 2PL of the items that vary, with nothing pruned. None if it is too early."""
    varied = responses.take_items(~responses.constant)
    if varied.n_items < 3 or np.median(responses.answers_per_item) < MIN_ANSWERS:
        return None
    no_floors = np.zeros(varied.n_items)
    return estimate(varied.without_absentees(), Constraints.of(no_floors > 0), no_floors)
