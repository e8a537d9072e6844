"""Simulated crowds, with sound items and with the flaws that the retention loop should catch."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
from scipy.special import expit

from scalewright.irt.responses import Floats, Mask


class Flaw(StrEnum):
    FLAT = "flat"  # ability makes little difference
    MISKEYED = "mis-keyed"  # the abler give another answer than the key's
    NON_MONOTONE = "non-monotone"  # middling people do best: the ablest overthink it
    COPIED = "copied"  # nearly always answered like the item before it


def simulate(abilities: Floats, flaws: Sequence[Flaw | None], rng: np.random.Generator) -> Mask:
    """Draw right and wrong answers, a row per ability and a column per entry of `flaws`.

    Sound items (None) are 2PL, with a uniform on 1 to 2.2 and b uniform on −1.8 to 1.2.
    """
    right = np.zeros((len(abilities), len(flaws)), dtype=bool)
    for item, flaw in enumerate(flaws):
        a, b = rng.uniform(1.0, 2.2), rng.uniform(-1.8, 1.2)
        match flaw:
            case Flaw.FLAT:
                logit = rng.uniform(0, 0.3) * abilities - b / 2
            case Flaw.MISKEYED:
                logit = -a * (abilities - b)
            case Flaw.NON_MONOTONE:
                logit = 1.5 - a * (abilities - rng.uniform(0, 1)) ** 2
            case _:
                logit = a * (abilities - b)
        right[:, item] = rng.random(len(abilities)) < expit(logit)
        if flaw == Flaw.COPIED:
            copies = rng.random(len(abilities)) < 0.85
            right[copies, item] = right[copies, item - 1]
    return right
