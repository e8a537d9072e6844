"""Draw on a pair of axes, as SVG that needs no script or style sheet."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from markupsafe import Markup, escape

INK, MUTED, RULE, WASH = "#1c2430", "#566070", "#dde1e8", "#c3cbd9"
SERIES = ["#2153c4", "#c2570c", "#0b7f6b", "#a23b8f", "#7a6a00", "#0e8fc0", "#a82a20", "#566070"]
BLUE, ORANGE, RED = SERIES[0], SERIES[1], SERIES[6]
_DASHES = ["none", "6 3", "2 2", "8 2 2 2"]  # so that series differ in more than colour
CHARACTER = 6  # roughly, in width

_NOT_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def safe(words: object, most: int = 200) -> str:
    words = _NOT_XML.sub(" ", str(words))
    return str(escape(words if len(words) <= most else f"{words[: most - 1]}…"))


def text(x: float, y: float, words: object, anchor: str = "middle", most: int = 60) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{safe(words, most)}</text>'


def document(title: str, width: float, height: float, marks: Iterable[str]) -> Markup:
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 {width:g} {height:g}" '
        f'font-family="system-ui, sans-serif" font-size="11" fill="{MUTED}" role="img" '
        f'aria-label="{safe(title)}"><rect class="ground" width="100%" height="100%" fill="#fff"/>'
        f"{''.join(marks)}</svg>"
    )


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Mapping[float, str]

    @classmethod
    def of(cls, title: str, ticks: Sequence[float], pattern: str = "zg") -> Axis:
        labels = {tick: format(tick, pattern).replace("-", "−") for tick in ticks}
        return cls(title, ticks[0], ticks[-1], labels)

    def share(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0), 1)


class Plot:
    """Marks are clipped to the axes. The legend goes underneath, and adds to the height."""

    def __init__(self, across: Axis, up: Axis, width: int = 380, height: int = 220) -> None:
        self.across, self.up, self.width, self.height = across, up, width, height
        self.top = 22 if up.title else 8
        self.marks: list[str] = []
        self.legend: list[tuple[str, str]] = []

    def x(self, value: float) -> float:
        return round(40 + self.across.share(value) * (self.width - 54), 1)

    def y(self, value: float) -> float:
        return round(self.height - 34 - self.up.share(value) * (self.height - 34 - self.top), 1)

    def _points(self, xs: Iterable[Any], ys: Iterable[Any]) -> str:
        return " ".join(f"{self.x(x):g},{self.y(y):g}" for x, y in zip(xs, ys, strict=True))

    def line(
        self,
        xs: Iterable[Any],
        ys: Iterable[Any],
        series: int = 0,
        name: str = "",
        colour: str = "",
    ) -> None:
        style = (
            f'fill="none" stroke="{colour or SERIES[series]}" stroke-width="2" '
            f'stroke-dasharray="{_DASHES[series % len(_DASHES)]}"'
        )
        self.marks.append(f'<polyline points="{self._points(xs, ys)}" {style}/>')
        self.legend += [(name, f'<path d="M0 0h18" {style}/>')] * bool(name)

    def area(self, xs: Sequence[float], ys: Iterable[Any], colour: str, name: str = "") -> None:
        points = self._points([xs[0], *xs, xs[-1]], [self.up.low, *ys, self.up.low])
        style = f'fill="{colour}" opacity="{0.2 if colour != WASH else 0.7}"'
        self.marks.append(f'<polygon points="{points}" {style}/>')
        self.legend += [(name, f'<path d="M0 -5h18v10H0z" {style}/>')] * bool(name)

    def bars(self, edges: Sequence[float], heights: Sequence[float], name: str) -> None:
        xs = [edge for pair in pairwise(edges) for edge in pair]
        self.area(xs, [height for height in heights for _ in range(2)], WASH, name)

    def dots(self, xs: Iterable[Any], ys: Iterable[Any], colour: str = INK, name: str = "") -> None:
        # A line of no length with round ends is a dot, and many fit in one element.
        style = f'stroke="{colour}" stroke-width="5.5" stroke-linecap="round"'
        path = "".join(f"M{point}h.01" for point in self._points(xs, ys).split())
        self.marks.append(f'<path d="{path}" {style}/>')
        self.legend += [(name, f'<path d="M9 0h.01" {style}/>')] * bool(name)

    def uprights(self, xs: Iterable[Any], lows: Iterable[Any], highs: Iterable[Any]) -> None:
        spans = zip(xs, lows, highs, strict=True)
        path = "".join(f"M{self.x(x):g} {self.y(lo):g}V{self.y(hi):g}" for x, lo, hi in spans)
        self.marks.append(f'<path d="{path}" stroke="{INK}"/>')

    def svg(self, title: str) -> Markup:
        left, right = self.x(self.across.low), self.x(self.across.high)
        frame = [text(2, 12, self.up.title, "start")] * bool(self.up.title)
        for value, label in self.up.ticks.items():
            frame.append(f'<path d="M{left:g} {self.y(value):g}H{right:g}" stroke="{RULE}"/>')
            frame.append(text(left - 5, self.y(value) + 4, label, "end"))
        frame += [text(self.x(at), self.height - 19, s) for at, s in self.across.ticks.items()]
        frame.append(text((left + right) / 2, self.height - 4, self.across.title))
        x, y = self.width, self.height - 3
        for name, sample in self.legend:
            if x + (room := 34 + CHARACTER * min(len(name), 40)) > self.width:
                x, y = 4, y + 16
            frame.append(f'<g transform="translate({x} {y})">{sample}')
            frame.append(f"{text(23, 4, name, 'start', 40)}</g>")
            x += room
        return document(title, self.width, y + (9 if self.legend else 3), frame + self.marks)
