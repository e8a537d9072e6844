"""A forecast of annotators, for a study's page."""

from markupsafe import Markup

from scalewright.irt.forecasting import Forecast
from scalewright.report import html


def forecast(found: Forecast) -> Markup:
    return html.render("outlook.html", forecast=found)
