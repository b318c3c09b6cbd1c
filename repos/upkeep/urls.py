from django.urls import path

from repos.repositories.urls import REPOSITORY
from repos.upkeep.views import creation, dashboard, settings

urlpatterns = [
    path("", dashboard.dashboard, name="dashboard"),
    path("new", creation.new, name="new_repository"),
    path(f"{REPOSITORY}/fork", creation.fork),
    path(f"{REPOSITORY}/settings", settings.general),
]
