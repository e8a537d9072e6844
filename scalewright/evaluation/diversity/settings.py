"""How lists are weighted and compared."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from scalewright.errors import InputError, some_of
from scalewright.evaluation.divergences import DIVERGENCES
from scalewright.formats.news.lists import Codes
from scalewright.irt.responses import Floats

DISCOUNTS = {
    "reciprocal": lambda rank: 1 / rank,
    "log": lambda rank: 1 / np.log2(rank + 1),
    "none": lambda rank: rank / rank,
}
MAX_BINS = 100


@dataclass(frozen=True)
class Settings:
    divergence: str = "js"
    discount: str | tuple[float, ...] = "reciprocal"  # or each position's click propensity
    cutoff: int | None = None
    smoothing: float = 0.001
    bins: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        require_among("divergence", self.divergence, DIVERGENCES)
        if isinstance(self.discount, str):
            require_among("discount", self.discount, DISCOUNTS)
        elif not (any(self.discount) and all(0 <= each < np.inf for each in self.discount)):
            raise InputError("Click propensities are numbers from 0 up, and not all 0.")
        if self.cutoff is not None and self.cutoff < 1:
            raise InputError("The cut-off must be 1 or more.")
        if not 0 <= self.smoothing < 0.5:
            raise InputError("The smoothing must be from 0 to under 0.5.")
        if self.divergence == "kl" and not self.smoothing:
            raise InputError("KL needs some smoothing, or one missing topic makes it infinite.")
        if not 2 <= self.bins <= MAX_BINS:
            raise InputError(f"The number of bins must be from 2 to {MAX_BINS}.")
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")

    def weights(self, ranks: Codes) -> Floats:
        """What the article at each rank counts for. Past the cut-off or the propensities, 0."""
        most = min(int(ranks.max(initial=0)), self.cutoff or len(ranks))
        if isinstance(self.discount, str):
            top = DISCOUNTS[self.discount](np.arange(1.0, most + 1))
        else:
            top = np.array(self.discount[:most])
        return np.concatenate([[0], top, [0]]).take(ranks, mode="clip")

    @property
    def for_history(self) -> Settings:
        """A history is never cut off, and has no positions on a page to have propensities."""
        discount = self.discount if isinstance(self.discount, str) else "reciprocal"
        return replace(self, cutoff=None, discount=discount)

    def variants(self) -> dict[str, Settings]:
        """These settings, then others that differ from them in one way."""
        found = {"as chosen": self}
        found |= {f"cut-off {n or 'none'}": replace(self, cutoff=n) for n in (1, 5, 10, 20, None)}
        found |= {f"discount {name}": replace(self, discount=name) for name in DISCOUNTS}
        for name in DIVERGENCES:
            if self.smoothing or name != "kl":
                found[f"divergence {name}"] = replace(self, divergence=name)
        return {name: each for name, each in found.items() if each != self or name == "as chosen"}


def require_among(what: str, given: str, known: Collection[str]) -> None:
    if given not in known:
        raise InputError(f"There is no {what} {some_of([given])}. Use {some_of(known, 12)}.")
