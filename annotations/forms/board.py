from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.forms import UserCreationForm
from django_countries import countries

from annotations.models import User


class ProfileForm(forms.Form):
    country = forms.ChoiceField(
        label="Where do you live?",
        choices=lambda: [("", "–"), *countries],
        help_text="Some studies are for certain countries. You cannot change this later.",
    )
    pay_to = forms.CharField(
        label="How to pay you",
        max_length=200,
        help_text="Such as a PayPal address. Only those who owe you money see it.",
    )

    def __init__(self, user: User, **arguments: Any) -> None:
        super().__init__(initial={"country": user.country, "pay_to": user.pay_to}, **arguments)
        self.fields["country"].disabled = bool(user.country)


class SignUpForm(UserCreationForm[User]):
    country, pay_to = ProfileForm.base_fields.values()

    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "Researchers see this name. It need not be your own."}

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.fields["password1"].help_text = "At least 8 characters, and not a common one."
        self.fields["password2"].help_text = ""
        self.fields["email"].help_text = "Optional. Used only if you forget your password."
        if not settings.SENDS_MAIL:
            del self.fields["email"]
