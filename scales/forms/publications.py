from typing import Any

from django import forms
from django.conf import settings

from annotations.forms.fields import NoteField
from scales.actions.publishing import why_not_hidden
from scales.actions.reviewing import finished
from scales.models import Build, Publication


class PublishForm(forms.Form):
    hidden = forms.TypedChoiceField(
        label="The key", widget=forms.RadioSelect, coerce=lambda choice: choice == "hidden"
    )
    licence = forms.CharField(
        max_length=200,
        help_text="Such as CC BY 4.0. It covers the items' text, so it must suit their source.",
    )
    citation = NoteField(
        required=False,
        help_text="How others should cite it. Blank for the title, version and year.",
    )
    population = NoteField(
        label="Who the respondents were",
        required=False,
        help_text="Every percentile is among them. Say where they came from, and name nobody.",
    )

    def __init__(self, build: Build, **arguments: Any) -> None:
        super().__init__(**arguments)
        choices = {
            "public": "Public: anyone can download the gold labels and score offline. This closes "
            "the study.",
            "hidden": f"Hidden: only this server scores, {settings.DAILY_SUBMISSIONS} times a day "
            "for each account, with no feedback on single items.",
        }
        if reason := why_not_hidden(build):
            del choices["hidden"]
            self.fields["hidden"].help_text = f"It cannot be hidden. {reason}"
        elif not build.study.has_text:
            self.fields["hidden"].help_text = (
                "These items have no text, so their ids are published even with a hidden key. "
                "Ids that spell a label, as SNLI's do, would give it away."
            )
        self.fields["hidden"].choices = choices  # type: ignore[attr-defined]
        if (outcome := finished(build)).lost_many:
            self.fields["accept_losses"] = forms.BooleanField(
                label=f"I accept that {outcome.n_kept:,} of {outcome.n_items:,} items are left",
                help_text="Over a third were lost, so the rest may test something narrower than "
                "the study meant to.",
            )


class SupersedeForm(forms.Form):
    by = forms.ModelChoiceField(Publication.objects.current(), label="The scale to use instead")

    def __init__(self, publication: Publication, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.fields["by"].queryset = Publication.objects.current().exclude(pk=publication.pk)  # type: ignore[attr-defined]
