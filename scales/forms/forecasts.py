from typing import Any

from django import forms

from annotations.models import Study
from scales.forms.builds import splits_by_label
from scalewright.irt.forecasting import COARSEST, FINEST, PRECISION


class ForecastForm(forms.Form):
    precision = forms.FloatField(
        min_value=FINEST,
        max_value=COARSEST,
        help_text="The standard error of the median item's difficulty. People's abilities spread "
        "over about 4 units, so 0.3 is rough, 0.15 good and 0.1 fine.",
    )
    by_label = forms.BooleanField(label="For one subscale per gold label", required=False)

    def __init__(self, study: Study, **arguments: Any) -> None:
        initial = {"precision": PRECISION, "by_label": splits_by_label(study)}
        latest = study.forecasts.values(*initial).last()
        super().__init__(initial=dict(latest or initial), **arguments)
