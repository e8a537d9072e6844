"""A comparison of recommenders as HTML, for the site and for the command's report."""

import numpy as np
from markupsafe import Markup

from scalewright.errors import count
from scalewright.evaluation.diversity.accuracy import BASELINES
from scalewright.evaluation.diversity.profiles import PROFILES, Profile
from scalewright.evaluation.diversity.results import Result
from scalewright.report import diversity_words, html, svg
from scalewright.report.words import figure

_WIDTH, _ROW = 380, 32


def comparison(result: Result, profile: Profile) -> Markup:
    return html.render(
        "diversity.html",
        result=result,
        profile=profile,
        models=PROFILES,
        say=diversity_words,
        bars=bars,
    )


def page(result: Result, profile: Profile, title: str = "") -> str:
    given = [name for name in result.scores if name not in BASELINES]
    subject = given[0] if len(given) == 1 else count(len(given), "recommender")
    return html.page(
        title or f"The diversity of {subject}", "Diversity", comparison(result, profile)
    )


def bars(result: Result, metric: str, low: str, high: str) -> Markup:
    """A bar for each recommender, with its interval, between what the two ends mean."""
    scores = {name: own[metric] for name, own in result.scores.items()}
    top = np.ceil(max(1, *(score.high or score.mean or 0 for score in scores.values())))
    axis, height = svg.Axis.of("", [0, top]), _ROW * len(scores)

    def x(value: float) -> float:
        return round(2 + axis.share(value) * (_WIDTH - 4), 1)

    marks = [
        svg.text(2, height + 14, f"0: {low}", "start"),
        svg.text(_WIDTH - 2, height + 14, f"{top:g}: {high}", "end"),
    ]
    for row, (name, score) in enumerate(scores.items()):
        y, colour = _ROW * row + 21, svg.MUTED if name in BASELINES else svg.BLUE
        marks += [
            svg.text(2, y - 9, name, "start", 50),
            svg.text(_WIDTH - 2, y - 9, figure(score.mean, 3), "end"),
            f'<path d="M2 {y}H{x(top)}" stroke="{svg.RULE}" stroke-width="9"/>',
            f'<path d="M2 {y}H{x(score.mean or 0)}" stroke="{colour}" stroke-width="9"/>',
        ]
        if score.low is not None and score.high is not None:
            ends = f"M{x(score.low)} {y - 6}v12v-6H{x(score.high)}v-6v12"
            marks.append(f'<path d="{ends}" fill="none" stroke="{svg.INK}"/>')
    said = ", ".join(f"{name} {figure(score.mean)}" for name, score in scores.items())
    return svg.document(f"{diversity_words.title(metric)}: {said}", _WIDTH, height + 20, marks)
