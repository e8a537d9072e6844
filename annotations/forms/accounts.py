from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm

from annotations.actions import accounts, throttling
from annotations.models import User


def address_of(request: Any) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        name, address = self.cleaned_data.get("username", ""), address_of(self.request)
        limits = accounts.password_limits(name, address) | {f"from {address}": 100}
        try:
            tries = throttling.spend(limits)
        except throttling.Throttled as error:
            raise forms.ValidationError(str(error)) from error
        cleaned = super().clean()
        throttling.refund(tries)
        return cleaned


class ForgottenForm(forms.Form):
    who = forms.CharField(label="Username or e-mail address", max_length=254)


class AddressForm(forms.Form):
    """Whoever sets the address can get in by it, so that takes the password."""

    email = forms.EmailField(
        label="E-mail address", required=False, max_length=254, help_text="Used for nothing else."
    )
    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, user: User, *, is_proven: bool, **arguments: Any) -> None:
        super().__init__(initial={"email": user.email}, **arguments)
        self.user = user
        if is_proven:
            del self.fields["password"]

    def clean_password(self) -> str:
        if not self.user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("That is not your password.")
        return ""


class InviteForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=User.Role.choices, initial=User.Role.RESEARCHER)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it.")
