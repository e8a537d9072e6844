from django import forms

from annotations.models import User


class InviteForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=User.Role.choices, initial=User.Role.RESEARCHER)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it.")
