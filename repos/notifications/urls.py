from django.urls import path

from repos.notifications import views
from repos.repositories.urls import REPOSITORY

ISSUE = f"{REPOSITORY}/issues/<int:number>"

urlpatterns = [
    path("notifications", views.notifications),
    path("notifications/read", views.read_all),
    path("notifications/<int:entry_id>/read", views.mark, {"is_done": False}),
    path("notifications/<int:entry_id>/done", views.mark, {"is_done": True}),
    path("notifications/watching", views.watched),
    path("notifications/unsubscribe", views.unsubscribe),
    path("settings/notifications", views.mail_settings),
    path(f"{REPOSITORY}/watch", views.watch),
    path(f"{ISSUE}/subscribe", views.subscribe, {"is_subscribed": True}),
    path(f"{ISSUE}/unsubscribe", views.subscribe, {"is_subscribed": False}),
]
