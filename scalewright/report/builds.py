"""A build as HTML: a fragment for the site, and the self-contained `report.html`."""

from collections.abc import Mapping
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scalewright import __version__
from scalewright.errors import count
from scalewright.irt.building import Build
from scalewright.report import charts


def figure(value: float | None, places: int = 2) -> str:
    return "–" if value is None else f"{value:z,.{places}f}".replace("-", "−")


def p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else figure(value, 3)


_TEMPLATES = Environment(
    loader=PackageLoader("scalewright.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(figure=figure, p_value=p_value, count=count)
_TEMPLATES.globals.update(charts=charts)


def fragment(build: Build, texts: Mapping[str, Mapping[str, str]] | None = None) -> Markup:
    """`texts` gives each item's fields, to show beside its curve."""
    return Markup(_TEMPLATES.get_template("build.html").render(build=build, texts=texts or {}))


def page(build: Build, texts: Mapping[str, Mapping[str, str]] | None = None) -> str:
    style = files("scalewright.report").joinpath("static/scalewright.css").read_text("utf-8")
    return _TEMPLATES.get_template("page.html").render(
        build=build, body=fragment(build, texts), style=Markup(style), version=__version__
    )
