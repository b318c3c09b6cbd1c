from django.urls import URLPattern, path

from api import administration, emails, invitations, members, teams, users

USER = "users/<slug:login>"
ORGANIZATION = "orgs/<slug:owner>"
INVITATIONS = f"{ORGANIZATION}/invitations"
TEAM = f"{ORGANIZATION}/teams/<str:slug>"

routes: list[URLPattern] = [
    path("user", users.CurrentUser.as_view()),
    path("user/emails", emails.Emails.as_view()),
    path("users", users.Users.as_view()),
    path("users/<slug:owner>", users.Profile.as_view()),
    path("organizations", users.Organizations.as_view()),
    path("user/orgs", members.OrganizationsOf.as_view()),
    path("user/teams", teams.OwnTeams.as_view()),
    path("user/memberships/orgs", members.OwnMemberships.as_view()),
    path(f"user/memberships/{ORGANIZATION}", members.OwnMembership.as_view()),
    path(f"{USER}/orgs", members.OrganizationsOf.as_view()),
    path(f"{USER}/suspended", administration.Suspension.as_view()),
    path(f"{USER}/site_admin", administration.SiteAdministrator.as_view()),
    path("admin/users", administration.NewUser.as_view()),
    path("admin/organizations", administration.NewOrganization.as_view()),
    path(ORGANIZATION, users.OrganizationProfile.as_view()),
    path(INVITATIONS, invitations.Invitations.as_view()),
    path(f"{INVITATIONS}/<int:invitation_id>", invitations.OneInvitation.as_view()),
    path(f"{INVITATIONS}/<int:invitation_id>/teams", invitations.InvitationTeams.as_view()),
    path(f"{ORGANIZATION}/members", members.Members.as_view()),
    path(f"{ORGANIZATION}/public_members", members.PublicMembers.as_view()),
    path(f"{ORGANIZATION}/members/<slug:login>", members.OneMember.as_view()),
    path(f"{ORGANIZATION}/memberships/<slug:login>", members.OneMembership.as_view()),
    path(f"{ORGANIZATION}/teams", teams.Teams.as_view()),
    path(TEAM, teams.OneTeam.as_view()),
    path(f"{TEAM}/members", teams.TeamMembers.as_view()),
    path(f"{TEAM}/members/<slug:login>", teams.OneTeamMember.as_view()),
    path(f"{TEAM}/memberships/<slug:login>", teams.TeamMembership.as_view()),
]
