"""Does each item's curve predict its answers, given people's answers to the other items?

References
----------
Orlando and Thissen (2000). Likelihood-based item-fit indices for dichotomous item response
theory models. Applied Psychological Measurement, 24, 50-64.
Glas (1999). Modification indices for the 2-PL and the nominal response model. Psychometrika,
64, 273-294.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from scalewright.irt.curves import Curves
from scalewright.irt.estimation import Estimate
from scalewright.irt.likelihood import batches
from scalewright.irt.responses import Floats, Ints, dense, summing
from scalewright.irt.significance import rmsea

MIN_EXPECTED = 1.0
GROUPS = 10


class ItemFit(NamedTuple):
    """One entry per item. All but `n` are NaN for an item that could not be tested."""

    statistic: Floats
    df: Floats
    p: Floats
    rmsea: Floats
    n: Floats


def item_fit(estimate: Estimate, min_respondents: int) -> ItemFit:
    """Compare right answers with those expected, in groups of respondents, by Pearson's X².

    That is S-X² where groups of `min_respondents` who answered the same items hold most of an
    item's answers. Totals on different items do not compare, so other items' respondents are
    grouped by the chance that the rest of their answers gives them.
    """
    answers = estimate.responses.answers_per_item
    sums = np.zeros((estimate.responses.n_items, 3))  # X², groups and respondents
    for item, table in _by_total(estimate, min_respondents):
        sums[item] += _pearson(table)
    if (
        scattered := np.flatnonzero((2 * sums[:, 2] < answers) & (answers >= min_respondents))
    ).size:
        for item, table in _by_chance(estimate, scattered):
            sums[item] = _pearson(table)
    statistic, groups, n = sums.T
    df = groups - estimate.constraints.free.sum(axis=1)
    statistic[df < 1] = df[df < 1] = np.nan
    return ItemFit(statistic, df, chdtrc(df, statistic), rmsea(statistic, df, n), n)


class _Table(NamedTuple):
    rows: Floats  # of (people, right, expected right)
    respondents: int


def _by_total(estimate: Estimate, min_respondents: int) -> Iterator[tuple[int, _Table]]:
    for items, right in estimate.responses.complete_blocks(min_respondents):
        if len(items) < 3:
            continue
        totals = right.sum(axis=1).astype(int)
        people = np.bincount(totals, minlength=len(items) + 1)
        observed = dense(summing(totals, len(people)) @ right)
        of_total, joint = score_probabilities(Curves.resolved(estimate.parameters[items]))
        expected = people * (joint / np.maximum(of_total, 1e-14)).clip(1e-9, 1 - 1e-9)
        # With none or all right, the total already says what the answer was.
        used = np.flatnonzero(people[1:-1]) + 1
        columns = np.broadcast_arrays(people[used], observed[used].T, expected[:, used])
        tables = np.add.reduceat(np.stack(columns, axis=2), _without_loners(people[used]), axis=1)
        for item, rows in zip(items, tables, strict=True):
            yield item, _Table(rows, len(right))


def _without_loners(people: Ints) -> Ints:
    """Where each group of scores starts, once a lone respondent has joined the next score up."""
    starts: list[int] = []
    at = 0
    while at < len(people):
        if people[at] > 1 or at + 1 < len(people) or not starts:
            starts.append(at)
        at += 1 if people[at] > 1 else 2
    return np.array(starts, dtype=np.intp)


def _by_chance(estimate: Estimate, items: Ints) -> Iterator[tuple[int, _Table]]:
    """An answer's chance, given the others, is 1 / E[1 / its chance at θ] under the posterior."""
    curves = estimate.point.curves.unthinned()
    inverses = 1 / curves.right[:, None], -1 / curves.wrong[:, None]  # the sign keeps the outcome
    parts = [b.by_answer(b.posterior(), *inverses) for b in batches(estimate.responses, curves)]
    found = sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
    for item in items.tolist():
        own = 1 / found.data[found.indptr[item] : found.indptr[item + 1]]
        chance = np.where(own > 0, own, 1 + own).clip(1e-9, 1 - 1e-9)
        # Rounded, or the outcome would sort equal chances by their last digits.
        edges = np.quantile(chance.round(8), np.arange(1, GROUPS) / GROUPS)
        group = np.searchsorted(edges, chance.round(8))
        rows = summing(group, GROUPS) @ np.column_stack([np.ones(len(own)), own > 0, chance])
        yield item, _Table(rows[rows[:, 0] > 0], len(own))


def _pearson(table: _Table) -> tuple[float, int, int]:
    size, seen, foreseen = _pooled(table.rows).T
    statistic = np.sum((seen - foreseen) ** 2 / (foreseen * (1 - foreseen / size)))
    return float(statistic), len(size), table.respondents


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

    A row expecting too few right or wrong answers joins its smaller neighbour. That is R mirt's
    choice too, so the statistics are comparable.
    """
    done: list[list[float]] = []
    waiting = table[::-1].tolist()
    while waiting:
        people, right, expected = row = waiting.pop()
        if MIN_EXPECTED <= expected <= people - MIN_EXPECTED or not (done or waiting):
            done.append(row)
            continue
        other = done[-1] if done and not (waiting and waiting[-1][0] < done[-1][0]) else waiting[-1]
        other[:] = other[0] + people, other[1] + right, other[2] + expected
    return np.array(done).reshape(-1, 3)
