"""S-X²: does each item's curve predict the answers of people with each total score?

References
----------
Orlando and Thissen (2000). Likelihood-based item-fit indices for dichotomous item response
theory models. Applied Psychological Measurement, 24, 50-64.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from scalewright.irt.curves import Curves
from scalewright.irt.estimation import Estimate
from scalewright.irt.responses import Floats, dense, summing
from scalewright.irt.significance import rmsea

MIN_EXPECTED = 1.0


class ItemFit(NamedTuple):
    """One entry per item. All but `n` are NaN for an item that could not be tested."""

    statistic: Floats
    df: Floats
    p: Floats
    rmsea: Floats
    n: Floats


def item_fit(estimate: Estimate, min_respondents: int) -> ItemFit:
    """Sum S-X² over every group of at least `min_respondents` who answered the same items."""
    statistic, groups, n = np.zeros((3, estimate.responses.n_items))
    for items, right in estimate.responses.complete_blocks(min_respondents):
        if len(items) < 3:
            continue
        n[items] += len(right)
        totals = right.sum(axis=1).astype(int)
        people = np.bincount(totals, minlength=len(items) + 1)
        observed = dense(summing(totals, len(people)) @ right)
        of_total, joint = score_probabilities(Curves.resolved(estimate.parameters[items]))
        expected = people * (joint / np.maximum(of_total, 1e-14)).clip(1e-9, 1 - 1e-9)
        # With none or all right, the total already says what the answer was.
        used = np.flatnonzero(people[1:-1]) + 1
        for column, item in enumerate(items):
            table = np.column_stack([people[used], observed[used, column], expected[column, used]])
            size, seen, foreseen = _pooled(table).T
            statistic[item] += np.sum((seen - foreseen) ** 2 / (foreseen * (1 - foreseen / size)))
            groups[item] += len(size)
    df = groups - estimate.constraints.free.sum(axis=1)
    statistic[df < 1] = df[df < 1] = np.nan
    return ItemFit(statistic, df, chdtrc(df, statistic), rmsea(statistic, df, n), n)


def score_probabilities(curves: Curves) -> tuple[Floats, Floats]:
    """Compute P(total = s), and P(total = s and item j right) of shape (n_items, n_items + 1).

    This is Lord and Wingersky's convolution in Fourier space, where leaving an item out is a
    division. An odd length avoids the one frequency at which a factor can be zero.
    """
    n_items = len(curves.right)
    length = (n_items + 1) | 1
    shift = np.exp(-2j * np.pi * np.fft.rfftfreq(length))
    total, joint = np.zeros_like(shift), np.zeros((n_items, len(shift)), dtype=complex)
    for weight, chance in zip(curves.grid.weights, curves.right.T[:, :, None], strict=True):
        if_right = chance * shift
        factors = if_right + (1 - chance)
        product = weight * factors.prod(axis=0)
        total += product
        joint += if_right / factors * product
    of_total, of_both = np.fft.irfft(total, length), np.fft.irfft(joint, length)
    return of_total[: n_items + 1].clip(0), of_both[:, : n_items + 1]


def _pooled(table: Floats) -> Floats:
    """Merge neighbouring rows of (people, right, expected right) until each can be tested.

    A lone respondent joins the next score up; then a row expecting too few right or wrong answers
    joins its smaller neighbour. That is R mirt's choice too, so the statistics are comparable.
    """
    rows: list[list[float]] = table.tolist()

    def merge(source: int, target: int) -> None:
        rows[target] = [x + y for x, y in zip(rows[target], rows[source], strict=True)]
        del rows[source]

    at = 0
    while at < len(rows) > 1:
        if rows[at][0] == 1:
            merge(at, at + 1 if at + 1 < len(rows) else at - 1)
        else:
            at += 1
    at = 0
    while at < len(rows) > 1:
        people, _, expected = rows[at]
        if min(expected, people - expected) >= MIN_EXPECTED:
            at += 1
            continue
        neighbours = [other for other in (at - 1, at + 1) if 0 <= other < len(rows)]
        merge(at, min(neighbours, key=lambda other: rows[other][0]))
    return np.array(rows).reshape(-1, 3)
