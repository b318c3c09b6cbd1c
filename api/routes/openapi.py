from django.urls import URLPattern, path

from api.openapi import views

routes: list[URLPattern] = [
    path("openapi.json", views.Document.as_view(), name="openapi"),
    path("docs", views.Reference.as_view(), name="api_reference"),
    path("docs/<slug:subject>", views.Reference.as_view(), name="api_reference"),
]
