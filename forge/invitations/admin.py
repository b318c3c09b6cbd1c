from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from forge.accounts.callers import caller_of
from forge.accounts.sign_in.forms import posted
from forge.admin_site import ReadOnlyAdmin
from forge.forms import errors_on
from forge.invitations.actions import invite, revoke_invitation
from forge.invitations.forms import SiteInvitationForm
from forge.invitations.models import Invitation
from forge.mail.sending import has_mail


@admin.register(Invitation)
class InvitationAdmin(ReadOnlyAdmin[Invitation]):
    list_display = ["recipient", "organization", "is_owner", "inviter", "expires_at"]
    list_select_related = ["organization", "invitee", "inviter"]
    search_fields = ["email", "invitee__login", "organization__login"]
    actions = ["revoke"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """Answer with the link, which a redirect would have to store somewhere."""
        form = SiteInvitationForm(posted(request))
        context = self.admin_site.each_context(request) | {"opts": self.opts, "title": "Invite"}
        if form.is_valid():
            with errors_on(form):
                choices, actor = dict(form.cleaned_data), caller_of(request).require()
                made, link = invite(choices.pop("email"), actor=actor, **choices)
                context |= {"made": made, "link": link, "has_mail": has_mail()}
                return render(request, "invitations/admin_link.html", context)
        return render(request, "admin/create.html", context | {"form": form})

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, chosen: QuerySet[Invitation]) -> None:
        for invitation in chosen:
            revoke_invitation(invitation, actor=caller_of(request).require())
        self.message_user(request, f"Invitations revoked: {len(chosen)}.")
