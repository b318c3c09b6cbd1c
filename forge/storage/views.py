"""The admin panel's Storage page."""

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from forge.storage.models import Survey
from forge.storage.room import disk
from forge.storage.usage import ask_for_survey, shares


def storage(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        ask_for_survey()
        return redirect("storage")
    survey = Survey.objects.first() or Survey()
    parts = shares(survey.findings)
    kinds = [kind for part in parts for kind in part.kinds]
    context = {
        "title": "Storage",
        "disk": disk(),
        "survey": survey,
        "kinds": sorted(kinds, key=lambda kind: -(kind.bytes or 0)),
        "parts": parts,
    }
    return render(request, "admin/storage.html", admin.site.each_context(request) | context)
