from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from forge.accounts.callers import caller_of
from forge.admin_site import ActionAdmin
from forge.bodies import format_size
from repos.repositories.actions import create_repository, edit_repository
from repos.repositories.forms import RepositoryForm
from repos.repositories.models import Collaborator, Repository


class CollaboratorInline(admin.TabularInline[Collaborator, Repository]):
    model = Collaborator
    autocomplete_fields = ["user"]
    extra = 1


@admin.register(Repository)
class RepositoryAdmin(ActionAdmin[Repository]):
    list_display = ["__str__", "is_private", "size", "pushed_at"]
    list_filter = ["is_private"]
    list_select_related = ["owner"]
    search_fields = ["name", "owner__login"]
    ordering = ["owner__login", "name"]
    readonly_fields = ["owner", "name", "default_branch", "size", "directory", "pushed_at"]
    fields = ["description", "is_private", *readonly_fields]
    inlines = [CollaboratorInline]
    view_on_site = False
    creation_form = RepositoryForm

    @admin.display(ordering="size_bytes")
    def size(self, repository: Repository) -> str:
        return format_size(repository.size_bytes)

    def directory(self, repository: Repository) -> str:
        return str(repository.git.path)

    def create(self, request: HttpRequest, **values: Any) -> Repository:
        return create_repository(**values, actor=caller_of(request).require())

    def save_model(self, request: HttpRequest, obj: Repository, form: Any, change: bool) -> None:
        # Saving the whole row would put back a ref_version that a push has raised meanwhile.
        edit_repository(obj, **form.cleaned_data, actor=caller_of(request).require())
