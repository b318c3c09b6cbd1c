from django.urls import URLPattern, path

from api import emails, invitations

INVITATIONS = "orgs/<slug:owner>/invitations"

routes: list[URLPattern] = [
    path("user/emails", emails.Emails.as_view()),
    path(INVITATIONS, invitations.Invitations.as_view()),
    path(f"{INVITATIONS}/<int:invitation_id>", invitations.OneInvitation.as_view()),
    path(f"{INVITATIONS}/<int:invitation_id>/teams", invitations.InvitationTeams.as_view()),
]
