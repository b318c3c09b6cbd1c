from django import forms
from django.http import QueryDict

from forge.http.forms import Form
from repos.imports.addresses import without_credentials
from repos.imports.models import Import, Kind
from repos.imports.plans import can_correct_url, can_skip
from repos.repositories.forms import RepositoryForm

PLAIN = {"autocapitalize": "off", "autocomplete": "off"}


class CredentialsForm(Form):
    """It may also have a field `url`."""

    token = forms.CharField(
        label="Token or password",
        required=False,
        # Or a browser would fill in this site's own password, and send it to the source.
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="For a private source, and for issues from GitHub. It is kept encrypted, and "
        "erased when the import ends.",
    )
    username = forms.CharField(
        label="User name at the source",
        required=False,
        widget=forms.TextInput(PLAIN),
        help_text="Most hosts need none with a token.",
    )

    def forget_credentials(self) -> None:
        """Call this on a form that was refused, as it is about to be shown again."""
        data = dict(self.data.items())
        typed = data.get("url", "")
        data["url"] = without_credentials(typed)
        was_in_url = "://" in typed and typed.count("@") > data["url"].count("@")
        if data.get("token") or was_in_url:
            self.add_error("token", "Give the credentials again, as no page ever shows them.")
        self.data = data


class RetryForm(CredentialsForm):
    url = forms.CharField(label="Source URL", required=False, widget=forms.TextInput(PLAIN))
    skip = forms.BooleanField(
        label="Go on without the part that failed",
        required=False,
        help_text="The report then says so, and catching up tries that part again.",
    )
    field_order = ["url"]

    def __init__(self, data: QueryDict | None, job: Import) -> None:
        super().__init__(data, initial={"url": job.url})
        if not can_correct_url(job):
            del self.fields["url"]
        if not can_skip(job):
            del self.fields["skip"]


class CatchUpForm(CredentialsForm):
    full = forms.BooleanField(
        label="Read everything again",
        required=False,
        help_text="It takes longer, and also finds what GitHub does not list as a change: a "
        "reaction, a hidden comment or a resolved thread on an issue that is otherwise the same.",
    )


class AuthorsForm(Form):
    users = forms.CharField(
        label="Authors",
        widget=forms.Textarea({"rows": 2, "class": "code", "placeholder": "octocat,root"}),
        help_text="On each line a name at the source, and its account here. This is for good.",
    )


class ImportForm(CredentialsForm, RepositoryForm):
    url = forms.CharField(
        label="Source URL",
        widget=forms.TextInput(
            {**PLAIN, "autofocus": True, "placeholder": "https://github.com/OWNER/REPO"}
        ),
    )
    kind = forms.ChoiceField(
        label="What to bring",
        initial=Kind.GIT,
        choices=[
            (Kind.GIT, "Branches, tags and LFS objects, from any git host"),
            (Kind.GITHUB, "Also issues, pull requests and releases, from GitHub or a Forge"),
        ],
        widget=forms.RadioSelect,
    )
    name = forms.CharField(
        required=False, widget=forms.TextInput(PLAIN), help_text="By default, the source's."
    )
    users = forms.CharField(
        label="Authors",
        required=False,
        widget=forms.Textarea({"rows": 2, "class": "code", "placeholder": "octocat,root"}),
        help_text="For issues and pull requests: on each line a name at the source, and its "
        "account here. Other authors keep their names.",
    )
    field_order = [
        *("url", "kind", "token", "username", "owner", "name", "description", "is_private"),
        "users",
    ]
