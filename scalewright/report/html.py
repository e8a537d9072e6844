"""The templates that the command's reports and the site's pages share."""

import base64
from collections.abc import Mapping
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scalewright import __version__
from scalewright.errors import count
from scalewright.report import charts, result_charts, words

type Texts = Mapping[str, Mapping[str, str]]  # by item, its fields


def _as_address(chart: Markup) -> str:
    """A link that holds its own chart also works in a saved report, and for an unsaved result."""
    return f"data:image/svg+xml;base64,{base64.b64encode(chart.encode()).decode()}"


_TEMPLATES = Environment(
    loader=PackageLoader("scalewright.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    figure=words.figure,
    percent=words.percent,
    p_value=words.p_value,
    count=count,
    as_address=_as_address,
)
_TEMPLATES.globals.update(charts=charts, result_charts=result_charts, words=words)


def render(template: str, **context: object) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(context))


def page(title: str, kind: str, *parts: Markup) -> str:
    """A whole document that opens without a network."""
    style = files("scalewright.report").joinpath("static/scalewright.css").read_text("utf-8")
    context = {"title": title, "kind": kind, "parts": parts, "version": __version__}
    return str(render("page.html", style=Markup(style), **context))
