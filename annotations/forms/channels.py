import math
from typing import Any

from django import forms

from annotations.actions.annotating import USUAL_SECONDS
from annotations.dealing import Deck
from annotations.models import Channel, Study
from annotations.models.channels import KINDS
from annotations.models.pay import GROUNDS
from annotations.models.studies import new_token


def usual_settings(study: Study) -> dict[str, Any]:
    """What the study itself suggests for a new channel."""
    deck = Deck(study)
    taken = study.participants.filter(needs_place=True).count()
    return {
        "minutes": max(math.ceil(USUAL_SECONDS * sum(deck.most()) / 60), 1),
        "places": max(deck.places - taken, 1) if deck.places else None,
    }


def channel_form(kind: str, initial: dict[str, Any], is_new: bool, **bound: Any) -> forms.Form:
    """The fields of the model. The action checks them together, as it does for the API."""
    model = KINDS[kind]
    form = forms.Form(initial=initial, **bound)
    widgets: dict[str, Any] = {"description": forms.Textarea({"rows": 4})}
    form.fields |= forms.fields_for_model(model, model.SETTINGS, widgets=widgets)
    for name in () if is_new else model.FIXED:
        form.fields[name].disabled = True
    if kind != Channel.Kind.LINK:
        form.fields["reward"].initial = None
    else:
        form.fields["reward"].help_text = "If you pay, this shows the hourly rate that it comes to."
    return form


class MoveForm(forms.Form):
    move = forms.ChoiceField(
        choices=[(name, name) for name in ("start", "pause", "stop", "refresh")]
    )
    confirmed = forms.DecimalField(required=False, max_digits=14, decimal_places=2)


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(
        choices=[(name, name) for name in ("approve", "reject", "return", "bonus", "block")]
    )
    assignment = forms.Field(widget=forms.MultipleHiddenInput, required=False)
    reason = forms.CharField(required=False)
    ground = forms.ChoiceField(
        required=False, choices=[("", "Ground for rejecting"), *GROUNDS.items()]
    )
    amount = forms.DecimalField(required=False, label="Bonus")
    reference = forms.CharField(required=False, initial=new_token, widget=forms.HiddenInput)

    def clean_assignment(self) -> list[int]:
        return [
            forms.IntegerField(min_value=0, max_value=2**62).clean(pk)
            for pk in self.cleaned_data["assignment"] or ()
        ]


class ProlificTokenForm(forms.Form):
    token = forms.CharField(
        label="API token",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="From your Prolific settings. It is stored encrypted, and never shown again. "
        "Leave this blank to remove it.",
    )
