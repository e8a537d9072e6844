"""Order systems without claiming more than their standard errors allow."""

from collections.abc import Sequence

import numpy as np

from scalewright.irt.significance import Z_95


def ranks(theta: Sequence[float], se: Sequence[float]) -> list[int]:
    """Going down by ability, systems share a rank until one of them is clearly abler than the next.

    Clearly means with 95% confidence. A new rank counts all those above it: 1, 1, 1, 4.
    """
    order = np.lexsort([np.array(se), -np.array(theta)])
    ability, error = np.take(theta, order), np.take(se, order)
    found, first = [0] * len(order), 0
    for place, system in enumerate(order):
        tied = slice(first, place)
        if (ability[tied] - ability[place] > Z_95 * np.hypot(error[tied], error[place])).any():
            first = place
        found[system] = first + 1
    return found
