from django.urls import include, path

from api.routes import code, hooks, issues, notifications, people, repositories, search

SUBJECTS = (people, repositories, code, issues, search, notifications, hooks)

urlpatterns = [path("v3/", include(subject.routes)) for subject in SUBJECTS]
