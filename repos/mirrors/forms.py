from typing import Any

from django import forms

from forge.http.edit_forms import EditForm
from repos.imports import forms as importing
from repos.imports.forms import PLAIN
from repos.mirrors.models import (
    MAX_INTERVAL_MINUTES,
    MIN_INTERVAL_MINUTES,
    USUAL_INTERVAL_MINUTES,
    Direction,
)


def _interval(initial: int | None = None) -> forms.IntegerField:
    return forms.IntegerField(
        label="Minutes between syncs",
        min_value=MIN_INTERVAL_MINUTES,
        max_value=MAX_INTERVAL_MINUTES,
        initial=initial,
        help_text="A push mirror also syncs after every push.",
    )


class CredentialsForm(importing.CredentialsForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["token"].help_text = "It is kept encrypted, and never shown again."
        self.fields["username"].label = "User name at the other host"


class MirrorForm(CredentialsForm):
    direction = forms.ChoiceField(
        initial=Direction.PUSH,
        choices=[
            (Direction.PUSH, "Push: keep a copy of this repository there"),
            (Direction.PULL, "Pull: make this repository a read-only copy of that one"),
        ],
        widget=forms.RadioSelect,
    )
    url = forms.CharField(
        label="URL",
        widget=forms.TextInput({**PLAIN, "placeholder": "https://github.com/OWNER/REPO"}),
    )
    interval_minutes = _interval(initial=USUAL_INTERVAL_MINUTES)
    field_order = ["direction", "url"]


class ScheduleForm(EditForm):
    interval_minutes = _interval()
