"""What templates need in order to show builds and leaderboards."""

from collections.abc import Iterable

from django import template

from annotations.models import Study
from scales.actions.textcat import is_about_language
from scales.models import Build, Forecast
from scalewright.report import charts, words
from scalewright.report.comparison import ItemPair, SetPair

register = template.Library()


@register.simple_tag
def builds_of(study: Study) -> Iterable[Build]:
    """Lets a study's page list its builds, though `annotations` knows nothing of them."""
    return Build.objects.filter(study=study).for_listing()


@register.simple_tag
def latest_forecast(study: Study) -> Forecast | None:
    return Forecast.objects.filter(study=study).exclude(result="").last()


register.filter(is_about_language)


@register.filter
def change(pair: ItemPair | SetPair, name: str) -> str:
    """One value in two builds, written once if it is the same in both."""
    values = [getattr(state, name, None) for state in (pair.before, pair.after)]
    shown = [
        value or "–"
        if isinstance(value, str)
        else words.figure(value, 3 * isinstance(value, float))
        for value in values
    ]
    return " → ".join(dict.fromkeys(shown))


@register.filter
def along(theta: float) -> str:
    """How far along the charts' axis of ability."""
    return f"{charts.ABILITY.share(theta):.1%}"
