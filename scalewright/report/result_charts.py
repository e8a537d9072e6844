"""The charts of a system's result, and of families of systems."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from scipy.special import expit

from scalewright.evaluation.results import Change, DifficultyCurve, Estimate
from scalewright.irt.records import ABILITY_EDGES
from scalewright.irt.significance import wilson
from scalewright.report import svg
from scalewright.report.charts import ABILITY, GRID, shares
from scalewright.report.svg import Axis, Plot
from scalewright.report.words import size


def among_people(name: str, estimate: Estimate, people: Sequence[float], who: str) -> Markup:
    """The system, beside those among whom it has its percentile."""
    density = np.exp(-(GRID.theta**2) / 2) / np.sqrt(2 * np.pi)
    heights = np.divide(people, ABILITY_EDGES[1] - ABILITY_EDGES[0])
    top = 1.1 * heights.max(initial=density.max())
    plot = Plot(ABILITY, Axis("", 0, top, {0: ""}), height=170)
    if people:
        plot.bars(ABILITY_EDGES.tolist(), heights.tolist(), f"scores of the {who}")
    plot.line(GRID.theta, density, 0, "the normal curve", svg.MUTED)
    theta, interval = estimate["theta"], [estimate["theta_low"] or 0, estimate["theta_high"] or 0]
    plot.area(interval, [top, top], svg.BLUE, "95% interval")
    plot.line([theta, theta], [0, top], name="this system")
    return plot.svg(f"The system among {who}, on {name}")


def _against_difficulty(extent: tuple[float, float]) -> Plot:
    low, high = int(max(np.floor(extent[0]), -6)), int(min(np.ceil(extent[1]), 6))
    ticks = range(min(low, 0), max(high, 1) + 1)
    return Plot(Axis.of("item difficulty b", ticks), shares("right answers"))


def _logistic(plot: Plot, intercept: float, slope: float, series: int, name: str) -> None:
    b = np.linspace(plot.across.low, plot.across.high, 41)
    plot.line(b, expit(intercept + slope * b), series, name)


def by_difficulty(curve: DifficultyCurve) -> Markup:
    plot = _against_difficulty(curve["difficulty_range"])
    if curve["intercept"] is not None and curve["slope"] is not None:
        _logistic(plot, curve["intercept"], curve["slope"], 0, "this system, fitted")
    if bands := curve.get("bands"):
        b, accuracy = [band["difficulty"] for band in bands], [band["accuracy"] for band in bands]
        plot.line(b, [band["median_person"] for band in bands], 1, "at θ = 0")
        plot.uprights(b, *wilson(accuracy, [band["items"] for band in bands]))
        plot.dots(b, accuracy, name="observed, with 95% interval")
    return plot.svg("The system's chance of being correct, against item difficulty")


def family_curves(
    family: str, beta: Sequence[float], sizes: Sequence[float], extent: tuple[float, float]
) -> Markup:
    plot = _against_difficulty(extent)
    chosen = np.unique(np.linspace(0, len(sizes) - 1, min(len(sizes), 6)).round().astype(int))
    for series, n in enumerate(sizes[at] for at in chosen):
        log_size = np.log(n)
        _logistic(plot, beta[0] + beta[2] * log_size, beta[1] + beta[3] * log_size, series, size(n))
    return plot.svg(f"Chance that {family} is correct, by item difficulty and training size")


def changes(rows: Sequence[Change], half: str, measure: str) -> Markup:
    """Family against family. The easy and the hard half get the same axes."""
    points = [
        (row["family"], row["items"], row["training_size"], 100 * change)
        for row in rows
        if (change := row["step"] if measure == "step" else row["cumulative"]) is not None
    ]
    sizes, values = sorted({row["training_size"] for row in rows}), [point[3] for point in points]
    low, high = np.log(sizes[0]), np.log(sizes[-1])
    ticks: dict[float, str] = {}
    for n in sizes:
        if np.log(n) - max(ticks, default=-np.inf) >= (high - low) / 9:  # or labels would overlap
            ticks[float(np.log(n))] = size(n)
    step = 5 * max(int(np.ceil((max([*values, 0]) - min([*values, 0])) / 20)), 1)
    bottom, top = min(int(min(values) // step), 0), max(int(max(values) // step) + 1, 1)
    up = Axis.of("accuracy, in points", range(bottom * step, top * step + 1, step))
    plot = Plot(Axis("training size", low, high, ticks), up)
    for series, family in enumerate(list(dict.fromkeys(p[0] for p in points))[: len(svg.SERIES)]):
        own = [(np.log(n), y) for name, items, n, y in points if (name, items) == (family, half)]
        xs, ys = np.reshape(own, (-1, 2)).T
        plot.line(xs, ys, series, family)
        plot.dots(xs, ys, svg.SERIES[series])
    return plot.svg(f"The {measure} change in accuracy on {half} items, by training size")
