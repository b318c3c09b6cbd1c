from django.templatetags.static import static

from api.representations.common import JSON, api_url, links, node_id, page_url, timestamp
from forge.accounts.models import Owner, User

# GitHub's clients require each of these, also where Forge lacks the feature.
OWNER_LINKS = {
    "events": "events{/privacy}",
    "followers": "followers",
    "following": "following{/other_user}",
    "gists": "gists{/gist_id}",
    "organizations": "orgs",
    "received_events": "received_events",
    "repos": "repos",
    "starred": "starred{/owner}{/repo}",
    "subscriptions": "subscriptions",
}


def avatar_url() -> str:
    return page_url(static("logo.svg").lstrip("/"))


def simple_owner(owner: Owner) -> JSON:
    url = api_url(f"users/{owner.login}")
    return {
        "login": owner.login,
        "id": owner.pk,
        "node_id": node_id(owner.kind, owner.pk),
        "type": owner.kind,
        "site_admin": _is_admin(owner),
        "avatar_url": avatar_url(),
        "gravatar_id": "",
        "url": url,
        "html_url": page_url(owner.login),
        **links(url, OWNER_LINKS),
    }


def simple_organization(organization: Owner) -> JSON:
    url = api_url(f"orgs/{organization.login}")
    return {
        "login": organization.login,
        "id": organization.pk,
        "node_id": node_id(organization.kind, organization.pk),
        "description": None,
        "avatar_url": avatar_url(),
        "url": url,
        **links(url, {name: name for name in ("events", "hooks", "issues", "repos")}),
        **links(url, {name: f"{name}{{/member}}" for name in ("members", "public_members")}),
    }


def public_profile(owner: Owner) -> JSON:
    return {
        **simple_owner(owner),
        **dict.fromkeys(("bio", "blog", "company", "email", "hireable", "location")),
        **dict.fromkeys(("followers", "following", "public_gists"), 0),
        "name": owner.name or None,
        "public_repos": owner.repositories.filter(is_private=False).count(),
        "created_at": timestamp(owner.created_at),
        "updated_at": timestamp(owner.updated_at),
    }


def full_organization(organization: Owner) -> JSON:
    lacking = {"has_organization_projects": False, "has_repository_projects": False}
    return {
        **public_profile(organization),
        **simple_organization(organization),
        **lacking,
        "archived_at": None,
    }


def own_profile(user: User) -> JSON:
    return {**public_profile(user), "email": user.email}


def _is_admin(owner: Owner) -> bool:
    if isinstance(owner, User):
        return owner.is_admin
    return owner.kind == Owner.Kind.USER and owner.user.is_admin
