"""What to read diversity beside: two recommenders that know nothing of the user, and NDCG."""

from dataclasses import replace

import numpy as np
import pandas as pd

from scalewright.evaluation.diversity.settings import Settings
from scalewright.formats.news.lists import Lists, Log, batches, places
from scalewright.irt.responses import Floats

BASELINES = RANDOM, POPULAR = "random baseline", "most-popular baseline"


def baselines(log: Log, seed: int) -> dict[str, Lists]:
    """Rank each pool at random, and by popularity with ties broken at random.

    Popularity is the number of clicks in earlier impressions, since later ones would give away
    the answer. In a log without clicks, it is the number of histories that hold the article.
    """
    rng, span = np.random.default_rng(seed), len(log.moments) + int(log.moments.max())
    clicks = np.sort(log.clicks.articles.astype(np.intp) * span + log.moments[log.clicks.rows])
    firsts = np.searchsorted(clicks, np.arange(len(log.articles)) * span)
    reads = firsts if len(clicks) else np.bincount(log.history.articles, minlength=len(firsts))
    ranks = {name: np.empty_like(log.pool.ranks) for name in BASELINES}
    for rows in batches(len(log.pool)):
        pool = log.pool[rows]
        popularity = reads[pool.articles]
        if len(clicks):
            now = pool.articles.astype(np.intp) * span + log.moments[rows][pool.rows]
            order = np.argsort(now)  # a search is several times as fast in order
            popularity[order] = np.searchsorted(clicks, now[order]) - popularity[order]
        for name, score in ((RANDOM, 0 * popularity), (POPULAR, popularity)):
            keys = pool.rows * (score.max(initial=0) + 1) - score + rng.random(len(score))
            ranks[name][log.pool.starts[rows.start] + np.argsort(keys)] = places(pool.sizes) + 1
    return {name: replace(log.pool, ranks=each) for name, each in ranks.items()}


def ndcg(log: Log, ranking: Lists, cutoff: int | None) -> Floats:
    """By impression, with a gain of 1 for each clicked article. NaN where nothing was clicked."""
    discount, width = Settings(discount="log", cutoff=cutoff), len(log.articles)
    found = np.empty(len(ranking))
    for rows in batches(len(ranking)):
        lists, clicks = ranking[rows], log.clicks[rows]
        hits = pd.Index(lists.rows * width + lists.articles).isin(
            clicks.rows * width + clicks.articles
        )
        gained = np.bincount(lists.rows, hits * discount.weights(lists.ranks), len(lists))
        best = discount.weights(places(clicks.sizes) + 1)
        ideal = np.bincount(clicks.rows, best, len(clicks))
        found[rows] = gained / np.where(ideal, ideal, np.nan)
    return found
