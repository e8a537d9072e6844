"""Annotators' pages, from templates/annotator/.

These alone are Jinja templates. Django's own would be a third of the cost of each answer.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.forms import BoundField
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

from scalewright.errors import count

# With HTML off, tags stay text, and links that would run a script are not made.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")


class AnnotatorPage(HttpResponse):
    """What an annotator sees, or a researcher previews. It may show pictures from elsewhere."""


@lru_cache(maxsize=256)
def markdown(text: str) -> Markup:
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        # A column's alignment comes as an inline style, which the site's policy forbids.
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).replace("text-align:", "align-")
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes >= 120:
        return f"about {round(minutes / 60)} hours"
    return f"about {minutes} minutes" if minutes > 1 else "about a minute"


def form_field(field: BoundField) -> str:
    return render_to_string("_field.html", {"field": field})


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(settings.TEMPLATE_ROOT / "annotator")
    templates = Environment(loader=loader, autoescape=True, auto_reload=settings.DEBUG)
    templates.globals |= {
        "static": static if settings.DEBUG else cache(static),
        "url": reverse,
        "count": count,
        "form_field": form_field,
    }
    templates.filters |= {"markdown": markdown, "duration": duration}
    return templates


def annotator_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Open to anyone who has the address, also inside a recruiting platform's frame."""
    view = require_http_methods(["GET", "HEAD", "POST"])(view)
    return login_not_required(csrf_exempt(xframe_options_exempt(view)))


def page(template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    html = _templates().get_template(f"{template}.html").render(context)
    # Not no-store: going back must show the same form, or agreeing again would be a second person.
    return AnnotatorPage(html, status=status, headers={"Cache-Control": "private, no-cache"})


def notice(title: str, heading: str, text: str, status: int = 200, **more: Any) -> HttpResponse:
    return page("notice", {"title": title, "heading": heading, "text": text, **more}, status)
