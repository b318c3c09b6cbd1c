from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from forge.http.admin_actions import asks_first, for_each
from forge.http.admin_site import ReadOnlyAdmin
from repos.mirrors.actions import remove_mirror
from repos.mirrors.models import Mirror


@admin.register(Mirror)
class MirrorAdmin(ReadOnlyAdmin[Mirror]):
    list_display = ["repository", "direction", "url", "synced_at", "failures", "error"]
    list_filter = ["direction", "has_told"]
    list_select_related = ["repository__owner"]
    search_fields = ["url", "repository", "creator"]
    exclude = ["encrypted_credentials", "written", "unsent", "owner_key", "was_private"]
    actions = ["remove"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Mirror]:
        return super().get_queryset(request).defer("written")

    @admin.action(description="Remove")
    @asks_first(
        "They stop syncing, and their credentials are erased. Pull mirrors become writable."
    )
    def remove(self, request: HttpRequest, chosen: QuerySet[Mirror]) -> None:
        for_each(request, chosen, "Removed", remove_mirror)
