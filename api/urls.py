from django.urls import include, path

from api.routes import (
    code,
    hooks,
    issues,
    notifications,
    people,
    protection,
    pulls,
    repositories,
    reviews,
    search,
)

SUBJECTS = (
    people,
    repositories,
    protection,
    code,
    issues,
    pulls,
    reviews,
    search,
    notifications,
    hooks,
)

urlpatterns = [path("v3/", include(subject.routes)) for subject in SUBJECTS]
