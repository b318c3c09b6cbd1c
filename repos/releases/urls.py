from django.urls import include, path

from repos.releases.views import reading, writing
from repos.repositories.urls import REPOSITORY

pages = [
    path("tag/<rest:tag>", reading.one),
    path("latest", reading.latest),
    path("latest/download/<rest:file>", reading.download_latest),
    path("download/<rest:address>", reading.download),
    path("new", writing.new),
    path("preview", writing.preview),
    path("edit/<rest:tag>", writing.edit),
    path("delete/<rest:tag>", writing.delete),
    path("assets/<int:asset_id>", writing.edit_asset),
    path("assets/<int:asset_id>/delete", writing.delete_asset),
]

urlpatterns = [
    path(f"{REPOSITORY}/releases", reading.releases),
    path(f"{REPOSITORY}/releases/", include(pages)),
]
