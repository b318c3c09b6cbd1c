from typing import Any

from django import forms

from forge.accounts.models import Organization, Team, User
from forge.forms import Form


class InvitationForm(Form):
    who = forms.CharField(label="E-mail address or user name", max_length=254)
    is_owner = forms.BooleanField(
        label="As an owner",
        required=False,
        help_text="An owner administers the organisation and all its repositories.",
    )

    def __init__(self, organization: Organization, data: Any = None) -> None:
        super().__init__(data)
        if teams := organization.teams.order_by("slug"):
            self.fields["teams"] = TeamsField(
                teams, required=False, widget=forms.CheckboxSelectMultiple
            )

    def clean_who(self) -> str | User:
        who: str = self.cleaned_data["who"].removeprefix("@")
        if "@" in who:
            return who
        if user := User.objects.filter(login__lower=who.lower()).first():
            return user
        raise forms.ValidationError(f"No user is named {who}. Invite a newcomer by e-mail address.")


class TeamsField(forms.ModelMultipleChoiceField[Team]):
    def label_from_instance(self, obj: Team) -> str:
        return obj.name


class SiteInvitationForm(forms.Form):
    email = forms.EmailField(label="E-mail address")
    organization = forms.ModelChoiceField(
        Organization.objects.order_by("login"),
        label="Organisation",
        required=False,
        empty_label="None: only the site",
    )
    is_owner = forms.BooleanField(label="As its owner", required=False)
    teams = forms.ModelMultipleChoiceField(
        Team.objects.select_related("organization").order_by("organization__login", "slug"),
        required=False,
    )
