from django.urls import include, path

from api.webhooks import views
from repos.repositories.urls import REPOSITORY

DELIVERY = "hooks/<int:hook_id>/deliveries/<int:message_id>"

pages = [
    path("hooks", views.hook_list),
    path("hooks/new", views.new),
    path("hooks/<int:hook_id>", views.detail),
    path("hooks/<int:hook_id>/edit", views.edit),
    path("hooks/<int:hook_id>/ping", views.ping),
    path("hooks/<int:hook_id>/delete", views.delete),
    path("hooks/<int:hook_id>/redeliver", views.redeliver_all),
    path(DELIVERY, views.delivery),
    path(f"{DELIVERY}/redeliver", views.redeliver),
    path(f"{DELIVERY}/skip", views.skip),
]

urlpatterns = [
    path("organizations/<login:owner>/settings/", include(pages)),
    path(f"{REPOSITORY}/settings/", include(pages)),
]
