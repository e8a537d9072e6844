"""Each metric is a feature of the recommended articles, set against a context."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from scalewright.evaluation.divergences import Sparse, divergence
from scalewright.evaluation.diversity.features import Feature, Shares, mean_level
from scalewright.evaluation.diversity.settings import Settings, require_among
from scalewright.formats.news.lists import Lists, Log, batches, places
from scalewright.irt.responses import Floats, Ints

# `equal` and `inverse` are the pool's values, in equal shares and with the rarest given the most.
CONTEXTS = ("history", "pool", "others", "equal", "inverse")
PAIRS = 50_000


@dataclass(frozen=True)
class Metric:
    feature: str
    context: str

    def __post_init__(self) -> None:
        require_among("context", self.context, CONTEXTS)


METRICS = {
    "calibration_topic": Metric("topic", "history"),
    "calibration_complexity": Metric("complexity", "history"),
    "fragmentation": Metric("story", "others"),
    "activation": Metric("activation", "pool"),
    "representation": Metric("standpoint", "pool"),
    "representation_equal": Metric("standpoint", "equal"),
    "representation_inverse": Metric("standpoint", "inverse"),
    "alternative_voices": Metric("voices", "pool"),
}


@dataclass(frozen=True, eq=False)
class Measured:
    """One recommender on one metric. In each pair, the context comes before the recommendation."""

    scores: Floats  # by impression; NaN where there is none
    levels: Floats | None = None  # (2, impressions): the mean of a feature that has an order
    shares: Floats | None = None  # (2, labels): each label's share, summed over scored impressions
    # A score of fragmentation also depends on the other users. This is their part in its sum.
    of_partners: Floats | None = None


def measure(
    feature: Feature,
    context: str,
    log: Log,
    rankings: Mapping[str, Lists],
    settings: Settings,
    pairs: int = PAIRS,
) -> dict[str, Measured]:
    if context == "others":
        return {
            name: _against_others(feature, log, ranking, settings, pairs)
            for name, ranking in rankings.items()
        }
    n, width = len(log.users), len(feature.labels) if isinstance(feature, Shares) else 0
    scores, levels = np.empty((len(rankings), n)), np.empty((len(rankings), 2, n))
    shares = np.zeros((len(rankings), 2, width))
    for rows in batches(n):
        lists = (log.history if context == "history" else log.pool)[rows]
        weights = np.ones(len(lists.ranks))
        if context == "history":
            weights = settings.for_history.weights(lists.ranks)
        describe = feature.describer(lists, weights, settings.bins)
        p = _target(describe(lists, weights), context)
        levels[:, 0, rows] = mean_level(feature, lists, weights)
        for at, ranking in enumerate(rankings.values()):
            lists = ranking[rows]
            q = describe(lists, weights := settings.weights(lists.ranks))
            scores[at, rows] = found = divergence(p, q, settings.divergence, settings.smoothing)
            levels[at, 1, rows] = mean_level(feature, lists, weights)
            for side, each in enumerate((p, q) if width else ()):
                shares[at, side] += 1 / np.where(np.isnan(found), np.inf, each.sum(axis=1)) @ each
    has_levels = feature.levels is not None and context in ("history", "pool")
    return {
        name: Measured(
            scores[at], levels[at] if has_levels else None, shares[at] if width else None
        )
        for at, name in enumerate(rankings)
    }


def _target(p: Sparse, context: str) -> Sparse:
    if context not in ("equal", "inverse"):
        return p
    sizes, weights = np.diff(p.indptr), np.ones(p.nnz)
    if context == "inverse":  # 1 − share, except that a lone value keeps its weight
        weights -= p.data / np.repeat(np.where(sizes > 1, p.sum(axis=1), np.inf), sizes)
    return csr_array((weights, p.indices, p.indptr), p.shape)


def _against_others(
    feature: Feature, log: Log, ranking: Lists, settings: Settings, pairs: int
) -> Measured:
    """An impression's score is its mean divergence from those of other users."""
    n, has_feature = len(ranking), np.empty(len(ranking), bool)
    for rows in batches(n):
        lists = ranking[rows]
        weights = settings.weights(lists.ranks) * feature.known[lists.articles]
        has_feature[rows] = np.bincount(lists.rows, weights, len(lists)) > 0
    able = np.flatnonzero(has_feature)
    first, second = (able[side] for side in _pairs(log.users[able], pairs, settings.seed))
    found = np.empty(len(first))
    for rows in batches(len(first), 512):
        sides = [
            (lists := ranking[s[rows]], settings.weights(lists.ranks)) for s in (first, second)
        ]
        describe = feature.describer(*sides[0], settings.bins)
        p, q = (describe(*side) for side in sides)
        found[rows] = divergence(p, q, settings.divergence, settings.smoothing)
    each = np.bincount(first, minlength=n)
    scores = np.bincount(first, found, n) / np.where(each, each, np.nan)
    residuals = (found - (np.nanmean(scores) if len(found) else 0)) / each[first]
    return Measured(scores, of_partners=np.bincount(second, residuals, n).astype(float))


def _pairs(users: Ints, most: int, seed: int) -> tuple[Ints, Ints]:
    """Every ordered pair of different users' impressions, if there are at most `most`.

    Otherwise each impression gets the same number of partners, at least one, drawn uniformly.
    Either way its mean has the same expected value.
    """
    order, counts = np.argsort(users, kind="stable"), np.bincount(users)
    own, before = counts[users], (np.cumsum(counts) - counts)[users]
    others = len(users) - own
    is_exact = others.sum() <= most
    first = np.repeat(np.arange(len(users)), others if is_exact else max(most // len(users), 1))
    drawn = places(others) if is_exact else np.random.default_rng(seed).integers(others[first])
    return first, order[drawn + own[first] * (drawn >= before[first])]  # step over one's own
