from django.urls import path

from repos.browse import views
from repos.repositories.urls import REPOSITORY

urlpatterns = [
    path(REPOSITORY, views.home),
    path(f"{REPOSITORY}/", views.home),
    path(f"{REPOSITORY}/tree/<rest:address>", views.path_page),
    path(f"{REPOSITORY}/blob/<rest:address>", views.path_page),
    path(f"{REPOSITORY}/raw/<rest:address>", views.raw),
]
