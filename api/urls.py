from django.urls import include, path

from api.routes import code, hooks, people, repositories

urlpatterns = [path("v3/", include(each.routes)) for each in (people, repositories, code, hooks)]
