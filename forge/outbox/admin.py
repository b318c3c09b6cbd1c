from django.contrib import admin

from forge.admin_site import ReadOnlyAdmin
from forge.outbox.models import Event


@admin.register(Event)
class EventAdmin(ReadOnlyAdmin[Event]):
    list_display = ["event_id", "kind", "aggregate", "created_at"]
    search_fields = ["=aggregate", "=kind"]
