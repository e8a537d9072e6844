"""Order systems without claiming more than their standard errors allow."""

import math
from collections.abc import Sequence

from scalewright.irt.significance import Z_95


def ranks(theta: Sequence[float], se: Sequence[float]) -> list[int]:
    """Going down by ability, systems share a rank until its first is abler with 95% confidence.

    The next rank counts all those above it, as in a race: 1, 1, 1, 4.
    """
    order = sorted(range(len(theta)), key=lambda at: (-theta[at], -se[at]))
    found, first = [0] * len(order), 0
    for place, at in enumerate(order):
        leader, is_lower = order[first], theta[at] < theta[order[place - 1]]
        if is_lower and theta[leader] - theta[at] > Z_95 * math.hypot(se[leader], se[at]):
            first = place
        found[at] = first + 1
    return found
