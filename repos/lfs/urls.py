from django.urls import path

from repos.lfs import views
from repos.repositories.urls import REPOSITORY

LFS = f"{REPOSITORY}/info/lfs"

urlpatterns = [
    path(f"{LFS}/objects/batch", views.batch),
    path(f"{LFS}/objects/verify", views.verify),
    path(f"{LFS}/objects/<slug:oid>", views.download),
    path(f"{LFS}/objects/<slug:oid>/<int:size>", views.upload),
    path(f"{LFS}/locks", views.locks),
    path(f"{LFS}/locks/<path:rest>", views.locks),
]
