"""RADio's metrics, in words for an editor who has never met a divergence."""

from typing import NamedTuple

from scalewright.errors import count
from scalewright.evaluation.diversity.profiles import Places, Profile
from scalewright.evaluation.diversity.results import Result, Score, Shift
from scalewright.evaluation.diversity.settings import Settings
from scalewright.report.words import figure, percent


class Wording(NamedTuple):
    title: str
    question: str
    low: str  # what a low score means
    high: str


METRICS = {
    "calibration_topic": Wording(
        "Topic",
        "How far do the topics stray from what each reader has read?",
        "their usual topics",
        "topics new to them",
    ),
    "calibration_complexity": Wording(
        "Complexity",
        "How far does the level of writing stray from what each has read?",
        "their usual level",
        "another level",
    ),
    "fragmentation": Wording(
        "Fragmentation",
        "How different are the stories that different readers get?",
        "shared stories",
        "each their own stories",
    ),
    "activation": Wording(
        "Activation",
        "How far does the tone, calm or emotive, stray from what is on offer?",
        "the tone on offer",
        "another tone",
    ),
    "representation": Wording(
        "Representation",
        "How far does the balance of standpoints stray from what is on offer?",
        "the balance on offer",
        "another balance",
    ),
    "alternative_voices": Wording(
        "Alternative voices",
        "How far does the share of minority voices stray from what is on offer?",
        "the voices on offer",
        "another mix of voices",
    ),
}
OTHER_TITLES = {
    "representation_equal": "Representation, against equal shares",
    "representation_inverse": "Representation, against reversed shares",
    "ndcg": "NDCG",
}
MODELS = {
    "liberal": "Readers follow their own interests, so each gets what suits them.",
    "participatory": "Readers share what citizens need to know, at a level that suits each.",
    "deliberative": "Readers share a calm debate, in which every standpoint gets equal room.",
    "critical": "Readers are stirred by the voices and standpoints that are heard least.",
}
_GOALS = {
    "medium": "a moderate difference",
    "reflective": "the balance on offer",
    "equal": "equal room for each standpoint",
    "inverse": "most room for the rarest standpoints",
}
# Less of each quantity, and more.
_WAYS = {
    "reading ease": ("harder to read", "easier to read"),
    "complexity": ("simpler", "more complex"),
    **dict.fromkeys(["activation", "sentiment strength"], ("calmer", "more emotive")),
    "minority share": ("fewer minority voices", "more minority voices"),
}
_CONTEXTS = {
    "history": "in their history",
    "pool": "on offer",
    "others": "in other readers' lists",
    "equal": "in equal shares",
    "inverse": "in reversed shares",
}
DIVERGENCES = {
    "js": "Jensen-Shannon distance",
    "kl": "KL divergence",
    "hellinger": "Hellinger distance",
}
DISCOUNTS = {"reciprocal": "1/rank", "log": "1/log₂(rank + 1)", "none": "1 at every rank"}


def title(metric: str) -> str:
    return METRICS[metric].title if metric in METRICS else OTHER_TITLES.get(metric, metric)


def wordings(result: Result) -> dict[str, Wording]:
    """RADio's six metrics, then the user's own."""
    return METRICS | {
        key: Wording(
            key,
            f"How far does {metric.feature} stray from the mix {_CONTEXTS[metric.context]}?",
            "the same mix",
            "another mix",
        )
        for key, metric in result.metrics.items()
        if key not in METRICS | OTHER_TITLES
    }


def goal(metric: str, wanted: str) -> str:
    if wanted in ("less", "more"):
        return _WAYS["activation" if metric == "activation" else "minority share"][wanted == "more"]
    return _GOALS.get(wanted) or getattr(METRICS[metric], wanted)


def direction(score: Score, context: str) -> str:
    """Which way the recommendations lean, or "" if the metric has no such thing."""
    where = _CONTEXTS[context]

    def figures(shift: Shift, *, is_share: bool) -> list[str]:
        return [percent(x) if is_share else figure(x) for x in (shift.recommended, shift.context)]

    if shift := score.direction:
        ours, theirs = figures(shift, is_share=shift.of == "minority share")
        gap = shift.recommended - shift.context
        is_clear = ours != theirs and (shift.low or gap) * (shift.high or gap) > 0
        way = _WAYS.get(shift.of, ("lower", "higher"))[gap > 0] if is_clear else "no clear lean"
        return f"{way} ({shift.of} {ours}, against {theirs} {where})"
    leans = [
        f"{word} {shift.of} ({' against '.join(figures(shift, is_share=True))})"
        for word, sign, end in (("more", 1, score.shares[:1]), ("less", -1, score.shares[-1:]))
        for shift in end
        if sign * (shift.recommended - shift.context) >= 0.01
    ]
    if leans:
        return f"{' and '.join(leans)} than {where}"
    return f"on average, the same shares as {where}" if score.shares else ""


def interval(score: Score) -> str:
    return "" if score.low is None else f"({figure(score.low, 3)} to {figure(score.high, 3)})"


def unscored(result: Result, metric: str) -> str:
    """How many impressions had no score, which can differ among recommenders."""
    counts = [scores[metric].unscored for scores in result.scores.values()]
    if not max(counts):
        return ""
    fewest = f"{min(counts):,} to " * (min(counts) < max(counts))
    return (
        f"{fewest}{max(counts):,} of {count(result.impressions, 'impression')} could not be scored."
    )


def not_computed(result: Result, metric: str) -> str:
    """Why, if no recommender has a score."""
    reasons = [scores[metric].not_computed for scores in result.scores.values()]
    return reasons[0] if all(reasons) else ""


def best(profile: Profile, places: Places) -> str:
    standings = profile.rank(places)
    first = [each.recommender for each in standings if each.rank == 1]
    if len(first) == len(standings):
        return "no clear difference" if first else "not measured"
    return " and ".join(first)


def left_out(profile: Profile, result: Result) -> list[str]:
    """The profile's goals that could not be measured."""
    return [title(m) for m, goal in profile.goals.items() if goal not in result.places.get(m, {})]


def method(settings: Settings) -> str:
    discount = settings.discount
    weight = DISCOUNTS[discount] if isinstance(discount, str) else "its position's click propensity"
    cutoff = f"a cut-off of {settings.cutoff:,}" if settings.cutoff else "no cut-off"
    return (
        f"Scores are the {DIVERGENCES[settings.divergence]}, with {cutoff}, smoothing of "
        f"{settings.smoothing:g} and {settings.bins} bins. An article weighs {weight}."
    )
