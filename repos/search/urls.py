from django.urls import path

from repos.search import views

urlpatterns = [path("search", views.search, name="search")]
