from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def show_once(
    model_admin: admin.ModelAdmin[Any], request: HttpRequest, title: str, note: str, secret: str
) -> HttpResponse:
    """The secret is in this answer alone: a message would be stored in a cookie."""
    context = {"opts": model_admin.opts, "title": title, "note": note, "secret": secret}
    frame = model_admin.admin_site.each_context(request)
    return render(request, "admin/secret.html", frame | context)
