"""What a model of democracy wants of each metric, and the order in which that puts recommenders."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from scalewright.evaluation.diversity.settings import require_among
from scalewright.irt.responses import Floats

type Places = dict[str, dict[str, dict[str, float]]]  # by metric, goal and recommender

IGNORE = "ignore"
SIZES = ("low", "medium", "high")  # of the divergence
WAYS = ("less", "more")  # of the feature itself, than the pool has
TARGETS = {
    "reflective": "representation",
    "equal": "representation_equal",
    "inverse": "representation_inverse",
}
GOALS = {
    "calibration_topic": SIZES,
    "calibration_complexity": SIZES,
    "fragmentation": SIZES,
    "activation": SIZES + WAYS,
    "representation": tuple(TARGETS),
    "alternative_voices": SIZES + WAYS,
}


@dataclass(frozen=True)
class Standing:
    recommender: str
    rank: int
    mean: float  # of its places
    places: dict[str, float]  # by metric


@dataclass(frozen=True)
class Profile:
    name: str
    goals: dict[str, str]  # by metric

    def __post_init__(self) -> None:
        for metric, goal in self.goals.items():
            require_among("metric with a goal", metric, GOALS)
            require_among(f"{metric} goal", goal, (*GOALS[metric], IGNORE))

    @staticmethod
    def named(name: str) -> Profile:
        require_among("profile", name, PROFILES)
        return PROFILES[name]

    def edited(self, goals: Mapping[str, str]) -> Profile:
        wanted = Profile(self.name, self.goals | dict(goals)).goals
        kept = {metric: wanted[metric] for metric in GOALS if wanted.get(metric, IGNORE) != IGNORE}
        return self if kept == self.goals else Profile(f"edited {self.name}", kept)

    def rank(self, places: Places) -> list[Standing]:
        """By mean place on the goals that could be measured, best first. Empty if none could."""
        own: dict[str, dict[str, float]] = {}
        for metric, goal in self.goals.items():
            for name, place in places.get(metric, {}).get(goal, {}).items():
                own.setdefault(name, {})[metric] = place
        means = {name: sum(each.values()) / len(each) for name, each in own.items()}
        return [
            Standing(name, 1 + sum(other < mean for other in means.values()), mean, own[name])
            for name, mean in sorted(means.items(), key=lambda entry: entry[1])
        ]


def _profile(name: str, *goals: str) -> tuple[str, Profile]:
    return name, Profile(name, {m: goal for m, goal in zip(GOALS, goals, strict=True) if goal})


# By high and low activation and voices, the models mean more and less of them. A recommender that
# hid minority voices would diverge as far as one that raised them, so those goals have a direction.
PROFILES = dict(
    [
        _profile("liberal", "low", "low", "high", "", "", ""),
        _profile("participatory", "high", "low", "low", "medium", "reflective", "medium"),
        _profile("deliberative", "", "", "low", "less", "equal", ""),
        _profile("critical", "", "", "", "more", "inverse", "more"),
    ]
)


def places_of(
    scores: Mapping[str, Mapping[str, Floats]], shifts: Mapping[str, Mapping[str, Floats]]
) -> Places:
    """Places for every goal, from resampled means by metric and recommender."""
    found: Places = {}
    for metric, goals in GOALS.items():
        for goal in goals:
            means = (shifts if goal in WAYS else scores).get(TARGETS.get(goal, metric), {})
            if means and not any(np.isnan(each[0]) for each in means.values()):
                shortest = min(map(len, means.values()))
                table = np.array([each[:shortest] for each in means.values()])
                places = dict(zip(means, _places(table, goal).tolist(), strict=True))
                found.setdefault(metric, {})[goal] = places
    return found


def _places(means: Floats, goal: str) -> Floats:
    """1, plus 1 for each rival that is better with 95% confidence, and ½ for each that is level."""
    costs = -means if goal in ("high", "more") else means
    if goal == "medium":  # the method has no thresholds, so this is midway between the extremes
        costs = np.abs(means - (means.min(axis=0) + means.max(axis=0)) / 2)
    beats = (costs[:, None] < costs - 1e-12).mean(axis=2) > 0.975
    return np.asarray((len(means) + 1 + beats.sum(axis=0) - beats.sum(axis=1)) / 2)
