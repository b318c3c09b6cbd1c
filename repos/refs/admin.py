from django.contrib import admin

from forge.admin_site import ReadOnlyAdmin
from repos.refs.models import Ref, RefLogEntry


@admin.register(Ref)
class RefAdmin(ReadOnlyAdmin[Ref]):
    list_display = ["name", "repository", "sha", "version"]
    list_select_related = ["repository__owner"]
    search_fields = ["name", "repository__name", "repository__owner__login"]


@admin.register(RefLogEntry)
class RefLogAdmin(ReadOnlyAdmin[RefLogEntry]):
    list_display = ["__str__", "repository", "forced", "actor", "via", "created_at"]
    list_filter = ["forced"]
    list_select_related = ["repository__owner", "actor"]
    search_fields = ["name", "repository__name", "actor__login", "=old_sha", "=new_sha"]
