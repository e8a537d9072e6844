"""What a comparison of recommenders finds. The site stores it as JSON."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from scalewright.evaluation.diversity.bootstrap import Bootstrap, interval
from scalewright.evaluation.diversity.features import Feature, Shares
from scalewright.evaluation.diversity.metrics import Measured, Metric
from scalewright.evaluation.diversity.profiles import PROFILES, Places, Profile
from scalewright.evaluation.diversity.settings import Settings
from scalewright.irt.responses import Floats

MOST_LABELS = 12


@dataclass(frozen=True)
class Shift:
    """Which way the recommendations differ from their context, which a divergence hides."""

    of: str  # a quantity such as reading ease, or a label whose share this is
    context: float
    recommended: float
    low: float | None = None  # the 95% interval of a quantity's recommended − context
    high: float | None = None


@dataclass(frozen=True)
class Score:
    mean: float | None
    low: float | None = None
    high: float | None = None
    scored: int = 0
    unscored: int = 0
    not_computed: str = ""  # why
    direction: Shift | None = None
    shares: list[Shift] = field(default_factory=list)  # the largest gain first


@dataclass(frozen=True)
class Variant:
    """The means under other settings, on a sample of the impressions."""

    means: dict[str, dict[str, float | None]]  # by recommender and metric
    places: Places


@dataclass(frozen=True)
class Origin:
    source: str
    known: int  # articles that have the feature
    of: int  # articles for which it is needed


@dataclass(frozen=True)
class Result:
    impressions: int
    users: int
    settings: Settings
    metrics: dict[str, Metric]
    scores: dict[str, dict[str, Score]]  # by recommender, then metric or "ndcg"
    places: Places
    features: dict[str, Origin]
    notes: list[str]
    sensitivity: dict[str, Variant] = field(default_factory=dict)
    sampled: int = 0  # impressions, for the sensitivity
    version: Literal[1] = 1

    def as_json(self, *profiles: Profile) -> dict[str, dict[str, dict[str, Any]]]:
        """By recommender and metric. A profile counts as a metric, whose mean is that of places."""
        found = {
            name: {metric: asdict(score) for metric, score in scores.items()}
            for name, scores in self.scores.items()
        }
        for setting, variant in self.sensitivity.items():
            for name, means in variant.means.items():
                for metric, mean in means.items():
                    found[name][metric].setdefault("sensitivity", {})[setting] = mean
        for profile in (*PROFILES.values(), *profiles):
            for standing in profile.rank(self.places):
                entry = asdict(standing)
                found[entry.pop("recommender")][f"profile_{profile.name.replace(' ', '_')}"] = entry
        return found


def summarise(
    measured: Measured, feature: Feature | None, bootstrap: Bootstrap
) -> tuple[Score, Floats, Floats]:
    """The score, and the resampled means of the divergence and of the shift in its quantity."""
    scored = ~np.isnan(measured.scores)
    n, unscored = int(scored.sum()), int((~scored).sum())
    means = np.maximum(bootstrap.means(measured.scores, measured.of_partners), 0)
    shifts, direction, shares = np.array([np.nan]), None, []
    if not n:
        return Score(None, unscored=unscored), means, shifts
    if feature and measured.levels is not None:
        shifts = bootstrap.means(measured.levels[1] - measured.levels[0])
        context, recommended = measured.levels[:, scored].mean(axis=1).tolist()
        direction = Shift(feature.quantity, context, recommended, *interval(shifts))
    if isinstance(feature, Shares) and measured.shares is not None:
        gains = measured.shares[1] - measured.shares[0]
        largest = np.argsort(-np.abs(gains), kind="stable")[:MOST_LABELS]
        shares = [
            Shift(feature.labels[at], *(measured.shares[:, at] / n).tolist())
            for at in sorted(largest, key=lambda at: -gains[at])
            if measured.shares[:, at].any()
        ]
    score = Score(float(means[0]), *interval(means), n, unscored, "", direction, shares)
    return score, means, shifts
