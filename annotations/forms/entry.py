from typing import Any

from django import forms
from django_countries import countries

from annotations.actions.entering import ID_RULE, PARTICIPANT_ID
from annotations.models import Study


class EntryForm(forms.Form):
    """Only what the entry rules need is asked, and nothing hints at the answer that they want."""

    external_id = forms.RegexField(
        PARTICIPANT_ID,
        strip=True,
        label="Your participant ID",
        help_text="The one from the platform or the researcher who sent you here.",
        error_messages={"invalid": ID_RULE},
    )
    country = forms.ChoiceField(label="Where do you live?", choices=lambda: [("", "–"), *countries])
    approval_rate = forms.FloatField(
        label="Your approval rate, in percent",
        min_value=0,
        max_value=100,
        help_text="As shown on the platform that sent you here.",
    )

    def __init__(self, study: Study, asks_id: bool, is_vetted: bool, **arguments: Any) -> None:
        super().__init__(**arguments)
        wanted = {
            "external_id": asks_id,
            "country": study.countries and not is_vetted,
            "approval_rate": study.min_approval_rate and not is_vetted,
        }
        self.fields = {name: field for name, field in self.fields.items() if wanted[name]}
