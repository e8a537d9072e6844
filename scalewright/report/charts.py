"""Charts as inline SVG. They take their colours from scalewright.css, and need no script."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from scalewright.irt.curves import Curves, Grid, a_d_c
from scalewright.irt.records import ItemRecord
from scalewright.irt.responses import Floats

LIMIT = 4.0
_GRID = Grid.resolving(np.array([100.0]), LIMIT)


@dataclass(frozen=True)
class _Plot:
    """Axes with ability across, and 0 to `top` upwards."""

    width: int
    height: int
    top: float

    def x(self, theta: float) -> float:
        return round(30 + (theta + LIMIT) / (2 * LIMIT) * (self.width - 38), 1)

    def y(self, value: float) -> float:
        return round(8 + (1 - value / self.top) * (self.height - 42), 1)

    def line(self, values: Floats) -> str:
        points = zip(_GRID.theta.tolist(), values.tolist(), strict=True)
        path = " ".join(f"{self.x(theta)},{self.y(value)}" for theta, value in points)
        return f'<polyline class="curve" points="{path}"/>'

    def svg(self, title: str, marks: Sequence[str]) -> Markup:
        left, right, axes = self.x(-LIMIT), self.x(LIMIT), []
        for value in (0, self.top / 2, self.top):
            y = self.y(value)
            axes.append(f'<path class="rule" d="M{left} {y}H{right}"/>')
            axes.append(f'<text x="{left - 5}" y="{y + 4}" text-anchor="end">{value:g}</text>')
        for theta in range(-4, 5, 2):
            label = str(theta).replace("-", "−")
            axes.append(f'<text x="{self.x(theta)}" y="{self.height - 19}">{label}</text>')
        axes.append(f'<text x="{self.x(0)}" y="{self.height - 4}">ability θ</text>')
        return Markup(
            '<svg class="chart" viewBox="0 0 {} {}" text-anchor="middle" role="img" '
            'aria-label="{}">{}</svg>'
        ).format(self.width, self.height, title, Markup("".join([*axes, *marks])))


def _curves(items: Sequence[ItemRecord]) -> Curves:
    return Curves(a_d_c(np.array([(item.a, item.b, item.c) for item in items])), _GRID)


def item_curve(item: ItemRecord) -> Markup:
    """The chance of a right answer by ability, over the shares observed."""
    plot = _Plot(260, 160, top=1)
    largest = max((n for _, _, n in item.observed), default=1)

    def radius(n: float) -> float:
        return 2 + 3 * math.sqrt(n / largest)

    dots = [
        f'<circle cx="{plot.x(theta)}" cy="{plot.y(share)}" r="{radius(n):.1f}"/>'
        for theta, share, n in item.observed
        if abs(theta) <= LIMIT
    ]
    title = f"Chance of answering item {item.id} correctly, by ability"
    return plot.svg(title, [plot.line(_curves([item]).right[0]), *dots])


def information_curve(items: Sequence[ItemRecord]) -> Markup:
    """Where on the ability scale these items measure precisely."""
    information = _curves(items).information()[0]
    plot = _Plot(380, 170, top=2 * float(np.ceil(information.max() / 2)))
    return plot.svg("Test information, by ability", [plot.line(information)])
