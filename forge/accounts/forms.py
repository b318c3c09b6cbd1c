from django import forms

from forge.accounts.models import Scope
from forge.forms import Form


class FirstAdministratorForm(Form):
    login = forms.CharField(
        label="User name", widget=forms.TextInput({"autofocus": True, "autocomplete": "username"})
    )
    email = forms.EmailField(label="E-mail address")
    password = forms.CharField(
        strip=False,
        help_text="At least 8 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class TokenForm(Form):
    name = forms.CharField(max_length=100, help_text="What it is for, such as “laptop”.")
    days = forms.TypedChoiceField(
        label="Expires",
        coerce=int,
        initial=90,
        choices=[*((days, f"in {days} days") for days in (7, 30, 90, 365)), (0, "never")],
    )
    scopes = forms.MultipleChoiceField(
        choices=Scope.choices,
        initial=[Scope.READ, Scope.WRITE],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one scope."},
    )
