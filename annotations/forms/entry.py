import re
from typing import Any

from django import forms
from django_countries import countries

from annotations.models import Study

# Strict, so that a placeholder such as {{%ID%}}, left in a link, does not make everyone one person.
PARTICIPANT_ID = re.compile(r"^[\w.@+-]{1,200}\Z", re.ASCII)


class EntryForm(forms.Form):
    """Only what the entry rules need is asked, and nothing hints at the answer that they want."""

    external_id = forms.RegexField(
        PARTICIPANT_ID,
        strip=True,
        label="Your participant ID",
        help_text="The one from the platform or the researcher who sent you here.",
        error_messages={
            "invalid": "An ID has only the letters A to Z, digits and . @ + - _, and no spaces."
        },
    )
    country = forms.ChoiceField(label="Where do you live?", choices=lambda: [("", "–"), *countries])
    approval_rate = forms.FloatField(
        label="Your approval rate, in percent",
        min_value=0,
        max_value=100,
        help_text="As shown on the platform that sent you here.",
    )

    def __init__(self, study: Study, asks_id: bool, **arguments: Any) -> None:
        super().__init__(**arguments)
        wanted = {
            "external_id": asks_id,
            "country": study.countries,
            "approval_rate": study.min_approval_rate,
        }
        self.fields = {name: field for name, field in self.fields.items() if wanted[name]}
