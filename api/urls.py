from django.urls import include, path

from api.routes import (
    code,
    hooks,
    imports,
    issues,
    meta,
    notifications,
    openapi,
    people,
    protection,
    pulls,
    releases,
    repositories,
    reviews,
    search,
)

# `code` takes whatever is left under commits/ and branches/, so those who add to them come first.
SUBJECTS = (
    people,
    repositories,
    protection,
    pulls,
    code,
    issues,
    reviews,
    search,
    notifications,
    hooks,
    releases,
    imports,
    meta,
    openapi,
)

urlpatterns = [path("v3/", include(subject.routes)) for subject in SUBJECTS]
