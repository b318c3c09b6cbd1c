from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from repos.issues.access import Rights
from repos.issues.views.base import with_rights
from repos.issues.views.lists import listing_in
from repos.repositories.frame import render_in


@require_safe
@with_rights
def pulls(request: HttpRequest, rights: Rights) -> HttpResponse:
    context = {"rights": rights, **listing_in(request, rights, of_pulls=True)}
    return render_in(request, rights.repository, "pulls/list.html", context)
