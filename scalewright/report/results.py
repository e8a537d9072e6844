"""Systems' results as HTML, for the site and for the command's report."""

from collections.abc import Sequence

from markupsafe import Markup

from scalewright.errors import count
from scalewright.evaluation.results import Families, Result
from scalewright.irt.scale import Scale
from scalewright.report import html, svg

MOST_IN_FULL = 20


def results(found: Sequence[Result], scale: Scale | None, texts: html.Texts) -> Markup:
    """Without the `scale`, charts do not show where its people scored."""
    crowds = {s.name: s.crowd.abilities for s in scale.subscales} if scale else {}
    return html.render("results.html", results=found, crowds=crowds, texts=texts, most=MOST_IN_FULL)


def families(found: Families) -> Markup:
    fits: dict[str, list[object]] = {}
    for term in found["fits"]:
        fits.setdefault(term["family"], []).append(term)
    return html.render("families.html", found=found, fits=fits, most=len(svg.SERIES))


def subject(found: Sequence[Result]) -> str:
    return found[0]["system"] if len(found) == 1 else count(len(found), "system")


def page(found: Sequence[Result], trends: Families | None, scale: Scale) -> str:
    notes = [Markup('<p class="notice warn">{}</p>').format(note) for note in scale.all_notes]
    parts = [*notes, results(found, scale, {}), *([families(trends)] if trends else [])]
    return html.page(f"{subject(found)} on {scale.name}", "Results", *parts)
