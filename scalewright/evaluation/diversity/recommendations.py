"""Several recommenders' rankings of the same impressions, and everything measured on them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from scalewright.errors import InputError, count, some_of
from scalewright.evaluation.diversity.accuracy import BASELINES, baselines, ndcg
from scalewright.evaluation.diversity.articles import Absent, Articles
from scalewright.evaluation.diversity.bootstrap import Bootstrap
from scalewright.evaluation.diversity.features import Feature
from scalewright.evaluation.diversity.labels import COLUMNS
from scalewright.evaluation.diversity.metrics import METRICS, PAIRS, Measured, Metric, measure
from scalewright.evaluation.diversity.profiles import Places, places_of
from scalewright.evaluation.diversity.results import Result, Score, Variant, summarise
from scalewright.evaluation.diversity.settings import Settings, require_among
from scalewright.formats.files import Source, stem_of
from scalewright.formats.news.articles import read_articles
from scalewright.formats.news.behaviors import read_behaviors
from scalewright.formats.news.blocks import Tabular
from scalewright.formats.news.lists import Lists, Log
from scalewright.formats.news.rankings import read_ranking
from scalewright.irt.responses import Floats

MOST_RECOMMENDERS = 30
SAMPLE = 3000  # impressions, for the sensitivity to each setting
_DEFAULTS = Settings()
_UNSCORABLE = {
    "history": "No impression has both a history and a recommendation with a known {}.",
    "others": "Fewer than two users have a recommendation with a known {}.",
    "pool": "No impression has both candidates and a recommendation with a known {}.",
}

Report = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Recommendations:
    log: Log
    rankings: dict[str, Lists]
    articles: Articles

    @classmethod
    def read(
        cls,
        news: Tabular,
        behaviors: Tabular,
        predictions: Sequence[Source] | Mapping[str, Tabular],
        *,
        features: Tabular | None = None,
        votes: Mapping[str, pd.DataFrame] | None = None,
        meanings: Mapping[str, str] | None = None,
    ) -> Self:
        """Read MIND's files, plain tables or DataFrames.

        `features` has more columns for the articles. `votes` has, for a feature, a row per article
        and a column per label. `meanings` says what a feature's labels stand for.
        """
        named = predictions if isinstance(predictions, Mapping) else by_name(predictions)
        if taken := named.keys() & set(BASELINES):
            raise InputError(f"{some_of(taken)} is the name of a baseline. Rename the file.")
        ids, table = read_articles(news)
        tables = [(ids, table)]
        if features is not None:
            tables.insert(0, (more := read_articles(features)))
            if not more[0].isin(ids).any():
                raise InputError(f"None of the articles in {more[1].name} is in {table.name}.")
        log, notes = read_behaviors(behaviors, ids), []
        if len(unknown := log.articles[len(ids) :]):
            notes.append(
                f"{table.name} lacks {count(len(unknown), 'article')}: {some_of(unknown, 3)}. "
                "They keep their ranks, and add nothing to a list's mix."
            )
        rankings = {name: read_ranking(source, log) for name, source in named.items()}
        articles = Articles(
            log, list(rankings.values()), tables, votes or {}, meanings or {}, notes
        )
        for name in articles.meanings:
            if not articles.is_given(name):
                raise InputError(f"{some_of([name])} has a meaning, but no labels or column.")
        return cls(log, rankings, articles)

    def score(self, metric: Metric | str, settings: Settings = _DEFAULTS) -> pd.DataFrame:
        """A row per impression and a column per recommender, with NaN where there is no score."""
        if isinstance(metric, str):
            require_among("metric", metric, METRICS)
            metric = METRICS[metric]
        feature = self.articles.feature(metric.feature)
        found = measure(feature, metric.context, self.log, self.rankings, settings)
        return pd.DataFrame(
            {name: each.scores for name, each in found.items()}, self.log.impressions
        )

    def compare(
        self,
        settings: Settings = _DEFAULTS,
        *,
        own: Mapping[str, Metric] | None = None,
        sensitivity: bool = False,
        report: Report = lambda step: None,
    ) -> Result:
        """RADio's metrics, any of your `own`, and NDCG, for each recommender and two baselines."""
        metrics, features = METRICS | dict(own or {}), self._features(own or {}, report)
        log, rankings = self.log, self.rankings
        if len(log.pool.articles):
            rankings = rankings | baselines(log, settings.seed)
        scores, places = _scores(metrics, features, log, rankings, settings, PAIRS, report)
        variants, n = {}, len(log.users)
        if sensitivity:
            report("Trying other settings")
            rows = np.sort(np.random.default_rng(settings.seed).permutation(n)[:SAMPLE])
            sample = log[rows], {name: lists[rows] for name, lists in rankings.items()}
            for setting, other in settings.variants().items():
                found, order = _scores(metrics, features, *sample, other, SAMPLE, lambda step: None)
                means = {name: {m: s.mean for m, s in each.items()} for name, each in found.items()}
                variants[setting] = Variant(means, order)
        return Result(
            *(n, int(log.users.max()) + 1, settings, metrics, scores, places),
            *(
                dict(self.articles.origins),
                [*self.articles.notes],
                variants,
                min(n, SAMPLE) * sensitivity,
            ),
        )

    def _features(self, own: Mapping[str, Metric], report: Report) -> dict[str, Feature | str]:
        """Each one, or why it is absent. That is an error if the user asked for it by name."""
        asked = [metric.feature for metric in own.values()]
        for name in self.articles.votes:
            require_among("feature", name, [*COLUMNS, *asked])
        found: dict[str, Feature | str] = {}
        # Those that are given come first, so that a fault in one is not reported after a wait.
        for name in sorted([*asked, *COLUMNS], key=self.articles.is_given, reverse=True):
            report(f"Finding each article's {name}")
            try:
                found[name] = self.articles.feature(name)
            except Absent as absent:
                if name in asked:
                    raise
                found[name] = str(absent)
        return found


def _scores(
    metrics: Mapping[str, Metric],
    features: Mapping[str, Feature | str],
    log: Log,
    rankings: Mapping[str, Lists],
    settings: Settings,
    pairs: int,
    report: Report,
) -> tuple[dict[str, dict[str, Score]], Places]:
    bootstrap, n = Bootstrap(log.users, settings.seed), len(log.users)
    scores: dict[str, dict[str, Score]] = {name: {} for name in rankings}
    means: dict[str, dict[str, Floats]] = {key: {} for key in metrics}
    shifts: dict[str, dict[str, Floats]] = {key: {} for key in metrics}

    def explained(score: Score, reason: str) -> Score:
        return score if score.scored else replace(score, not_computed=reason)

    for key, metric in metrics.items():
        if isinstance(feature := features[metric.feature], str):
            for own in scores.values():
                own[key] = Score(None, unscored=n, not_computed=feature)
            continue
        report(f"Scoring {key.replace('_', ' ')}")
        reason = _UNSCORABLE.get(metric.context, _UNSCORABLE["pool"]).format(metric.feature)
        for name, each in measure(feature, metric.context, log, rankings, settings, pairs).items():
            score, means[key][name], shifts[key][name] = summarise(each, feature, bootstrap)
            scores[name][key] = explained(score, reason)
    for name, ranking in rankings.items():
        score, _, _ = summarise(Measured(ndcg(log, ranking, settings.cutoff)), None, bootstrap)
        scores[name]["ndcg"] = explained(score, "The impressions have no clicks.")
    return scores, places_of(means, shifts)


def by_name(sources: Sequence[Source]) -> dict[str, Tabular]:
    """By each file's stem, and its folder if need be: MIND's are all called prediction.txt."""
    if not 0 < len(sources) <= MOST_RECOMMENDERS:
        raise InputError(f"Give the predictions of 1 to {MOST_RECOMMENDERS} recommenders.")
    stems = Counter(map(stem_of, sources))
    named: dict[str, Tabular] = {}
    for source in sources:
        name = stem_of(source)
        if stems[name] > 1 and isinstance(source, str | Path):
            name = f"{Path(source).resolve().parent.name}/{name}"
        if name in named:
            raise InputError(f"Two files of predictions are named {some_of([name])}. Rename one.")
        named[name] = source
    return named
