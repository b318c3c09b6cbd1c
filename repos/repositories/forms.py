from typing import Any

from django import forms
from django.db.models import QuerySet

from forge.accounts.models import Owner
from forge.forms import Form
from repos.repositories.models import MAX_DESCRIPTION_LENGTH


class RepositoryForm(Form):
    owner = forms.ModelChoiceField(Owner.objects.order_by("login"), empty_label=None)
    name = forms.CharField(widget=forms.TextInput({"autofocus": True, "autocapitalize": "off"}))
    description = forms.CharField(max_length=MAX_DESCRIPTION_LENGTH, required=False)
    is_private = forms.TypedChoiceField(
        label="Visibility",
        coerce=lambda choice: choice == "private",
        initial="private",
        choices=[
            ("private", "Private: only you and those you choose can see it"),
            ("public", "Public: anyone who can reach this site can read it"),
        ],
        widget=forms.RadioSelect,
    )

    def __init__(self, *args: Any, owners: QuerySet[Owner] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field = self.fields["owner"]
        if owners is not None and isinstance(field, forms.ModelChoiceField):
            field.queryset = owners.order_by("login")
