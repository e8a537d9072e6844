"""The charts of a build."""

from collections import defaultdict

import numpy as np
from markupsafe import Markup

from scalewright.irt.curves import Curves, Grid, a_d_c, chance_right
from scalewright.irt.factors import Structure
from scalewright.irt.records import ABILITY_EDGES, DependenceMap, ItemRecord, Subset
from scalewright.irt.significance import wilson
from scalewright.irt.subscale import GOOD_SE
from scalewright.report import svg
from scalewright.report.svg import Axis, Plot

ABILITY = Axis.of("ability θ", [-4, -2, 0, 2, 4])
GRID = Grid.resolving(np.array([60.0]), ABILITY.high)
LEVELS = 5  # of shade in the heat map, the last being the policy's threshold


def shares(title: str) -> Axis:
    return Axis.of(title, [0, 0.5, 1], ".0%")


def amounts(title: str, largest: float) -> Axis:
    half = float(np.ceil(largest / 2))
    return Axis.of(title, [0, half, 2 * half])


def item_curve(item: ItemRecord, *, removed: bool, small: bool = False) -> Markup:
    """The chance of a right answer by ability, over the shares observed and their intervals."""
    plot = Plot(ABILITY, shares(""), 260, 150) if small else Plot(ABILITY, shares("right answers"))
    model, seen = ("", "") if small else ("the model", "observed, with 95% interval")
    chance = chance_right(GRID.theta, item.a, item.b, item.c)
    plot.line(GRID.theta.tolist(), chance.tolist(), name=model, colour=svg.RED * removed)
    theta, share, n = np.reshape(item.observed, (-1, 3)).T
    plot.uprights(theta.tolist(), *(edge.tolist() for edge in wilson(share, n)))
    plot.dots(theta.tolist(), share.tolist(), name=seen)
    return plot.svg(f"Chance of answering item {item.id} correctly, by ability")


def option_curves(item: ItemRecord, gold: str) -> Markup:
    plot, theta = Plot(ABILITY, shares("those who chose it")), [band[0] for band in item.observed]
    labels = sorted(item.options, key=lambda label: (label != gold, -sum(item.options[label])))
    for series, label in enumerate(labels[: len(svg.SERIES)]):
        plot.line(theta, item.options[label], series, label + " (gold)" * (label == gold))
        plot.dots(theta, item.options[label], svg.SERIES[series])
    return plot.svg(f"Answers chosen for item {item.id}, by ability")


def information(subset: Subset) -> Markup:
    """Where on the ability scale the kept items measure precisely, and where the people are."""
    parameters = a_d_c(np.array([(item.a, item.b, item.c) for item in subset.kept]))
    curve, enough = Curves(parameters, GRID).information()[0], GOOD_SE**-2 - 1
    plot = Plot(ABILITY, amounts("information", max(curve.max(), enough)))
    if people := subset.crowd.abilities if subset.crowd else []:
        heights = 0.9 * plot.up.high * np.divide(people, max(people))
        plot.bars(ABILITY_EDGES.tolist(), heights.tolist(), "the crowd")
    plot.line(GRID.theta, curve, name="test information")
    plot.line([ABILITY.low, ABILITY.high], [enough] * 2, 2, "precise above this")
    return plot.svg(f"Test information of {subset.name}, against the crowd's abilities")


def scree(subset: Subset) -> Markup:
    stages: dict[str, list[float]] = {}
    for name, stage in (
        ("before", subset.dimensionality_before),
        ("after", subset.dimensionality_after),
    ):
        if stage and stage.eigenvalues not in stages.values():
            stages[f"{name} pruning"] = stage.eigenvalues
    return _eigenvalues(stages).svg(f"Scree plot of {subset.name}")


def parallel_analysis(found: Structure) -> Markup:
    lines = {"these answers": found.eigenvalues, "shuffled answers": found.by_chance}
    return _eigenvalues(lines).svg("Eigenvalues, against those of shuffled answers")


def _eigenvalues(lines: dict[str, list[float]]) -> Plot:
    largest = max(values[0] for values in lines.values())
    plot = Plot(Axis.of("factor", range(1, 11)), amounts("eigenvalue", largest))
    for series, (name, values) in enumerate(lines.items()):
        factors = range(1, len(values) + 1)
        plot.line(factors, values, series, name)
        plot.dots(factors, values, svg.SERIES[series])
    return plot


def loadings(found: Structure) -> Markup:
    """A strip for each factor, with a cell for each item."""
    table, marks = np.array([row for _, row in found.by_factor()]), []
    width, pitch = 376 / len(table), min(200 // len(found.factors), 56)
    for at, factor in enumerate(found.factors):
        cells = defaultdict(list)
        for column, loading in enumerate(table[:, at].clip(-1, 1).round(1).tolist()):
            corner = f"M{2 + column * width:.1f} {at * pitch + 16}"
            cells[loading].append(f"{corner}h{width:.2f}v{pitch - 19}h{-width:.2f}z")
        marks.append(svg.text(2, at * pitch + 12, factor.name, "start"))
        for loading, squares in cells.items():
            colour = svg.BLUE if loading >= 0 else svg.ORANGE
            shade = f'fill="{colour}" opacity="{max(abs(loading), 0.04):g}"'
            marks.append(f'<path d="{"".join(squares)}" {shade} shape-rendering="crispEdges"/>')
    return svg.document(
        "Each item's loading on each factor", 380, pitch * len(found.factors), marks
    )


def heat_map(name: str, found: DependenceMap, threshold: float) -> Markup:
    """A triangle of pairs. An item's id stands where its row meets its column."""
    threshold, longest = threshold or 0.1, min(max(len(str(item)) for item in found.items), 24)
    size = min(max(250 // len(found.items), 10), 20)
    cells: dict[str, list[str]] = defaultdict(list)
    for row, effects in enumerate(found.effects):
        for column, effect in enumerate(effects):
            square = f"M{2 + column * size} {2 + row * size}h{size - 1}v{size - 1}h{1 - size}z"
            cells[_shade(None if effect is None else effect / threshold)].append(square)
    marks = [f'<path d="{"".join(squares)}" {shade}/>' for shade, squares in cells.items()]
    for at, item in enumerate(found.items):
        marks.append(svg.text(4 + at * size, (at + 0.5) * size + 5, item, "start", longest))
    side = size * len(found.items)
    width = max(side + longest * (svg.CHARACTER + 1), 380)
    key = {1.0: f"agree by {threshold:g} or more", -1.0: "disagree as much", None: "untested"}
    for line, (level, meaning) in enumerate(key.items()):
        if level or _shade(None) in cells:
            marks.append(f'<path d="M{width - 12} {4 + 16 * line}h10v10h-10z" {_shade(level)}/>')
            marks.append(svg.text(width - 17, 13 + 16 * line, meaning, "end"))
    return svg.document(f"Dependence between pairs of items in {name}", width, side + 8, marks)


def _shade(of_threshold: float | None) -> str:
    if of_threshold is None:
        return f'fill="none" stroke="{svg.WASH}"'
    level = min(int(abs(of_threshold) * LEVELS), LEVELS)
    colour = svg.MUTED if not level else svg.ORANGE if of_threshold > 0 else svg.BLUE
    return f'fill="{colour}" opacity="{1 if level == LEVELS else 0.08 + 0.1 * level:.2f}"'
