"""Giving a repository every setting that an import brings, and reading them back, by the API."""

import asyncssh

CHECKS = {
    "required_status_checks": [{"context": "ci"}],
    "strict_required_status_checks_policy": True,
}
OWN_IDS = ("id", "node_id", "url", "html_url", "_links", "created_at", "updated_at", "source")
OPTIONS = (
    *("description", "homepage", "topics", "archived", "has_issues", "is_template"),
    *("allow_merge_commit", "allow_squash_merge", "allow_rebase_merge", "delete_branch_on_merge"),
    *("squash_merge_commit_title", "squash_merge_commit_message", "allow_auto_merge"),
)


def public_key():
    return asyncssh.generate_private_key("ssh-ed25519").export_public_key().decode().strip()


def furnish_settings(api, repository, *, collaborator, member, hook_url):
    """`api` is a client of an owner of its organisation. The two people are logins, and `member`
    belongs to that organisation. The hook is inactive, so nothing is sent to its URL."""

    def send(method, path, **body):
        answer = api.request(method, path, json=body)
        assert answer.is_success, (path, answer.text)
        return answer.json() if answer.content else None

    at, organization = f"/repos/{repository}", f"/orgs/{str(repository).partition('/')[0]}"
    merging = {"allow_rebase_merge": False, "delete_branch_on_merge": True}
    send("PATCH", at, description="Furnished", homepage="https://example.com/home", **merging)
    send("PUT", f"{at}/topics", names=["git", "forge"])
    send("PUT", f"{at}/collaborators/{collaborator}", permission="triage")
    team = send("POST", f"{organization}/teams", name="Release crew")
    send("PUT", f"{organization}/teams/release-crew/memberships/{member}", role="maintainer")
    send("PUT", f"{organization}/teams/release-crew/repos/{repository}", permission="maintain")
    rules = f"{at}/protection_rules"
    send("POST", rules, pattern="release/*", required_approvals=2, required_checks=["ci"])
    send("POST", rules, pattern="stable-*", target="tag", blocks_update=True)
    send(
        "POST",
        f"{at}/rulesets",
        name="Hotfixes",
        enforcement="active",
        conditions={"ref_name": {"include": ["refs/heads/hotfix/*"], "exclude": []}},
        bypass_actors=[{"actor_type": "Team", "actor_id": team["id"]}],
        rules=[{"type": "deletion"}, {"type": "required_status_checks", "parameters": CHECKS}],
    )
    production = f"{at}/environments/production"
    send(
        "PUT",
        production,
        reviewers=[
            {"type": "Team", "id": team["id"]},
            {"type": "User", "id": send("GET", f"/users/{collaborator}")["id"]},
        ],
        prevent_self_review=True,
        deployment_branch_policy={"protected_branches": False, "custom_branch_policies": True},
    )
    send("POST", f"{production}/deployment-branch-policies", name="v*", type="tag")
    send("POST", f"{production}/variables", name="REGION", value="north")
    send("POST", f"{at}/actions/variables", name="COLOUR", value="two\r\nlines")
    send("PUT", f"{at}/actions/permissions/access", access_level="organization")
    send("POST", f"{at}/keys", title="Deployer", key=public_key(), read_only=False)
    config = {"url": hook_url, "content_type": "json"}
    send("POST", f"{at}/hooks", config=config, events=["push", "issues"], active=False)


def settings_through(api, repository, names=None):
    """Return what two sites should agree on. `names` maps this site's logins to the other's."""

    def get(path, **query):
        answer = api.get(
            path if path.startswith("/orgs") else f"/repos/{repository}{path}", params=query
        )
        assert answer.status_code == 200, (path, answer.text)
        return answer.json()

    def named(user):
        return (names or {}).get(user["login"], user["login"])

    def bare(row):
        return {name: value for name, value in row.items() if name not in OWN_IDS}

    def variables(path):
        return {row["name"]: row["value"] for row in get(f"{path}/variables")["variables"]}

    def ruleset(key):
        found = bare(get(f"/rulesets/{key}"))
        found.pop("current_user_can_bypass")
        for actor in found["bypass_actors"]:
            if actor["actor_type"] == "Team":
                actor["actor_id"] = slugs[actor["actor_id"]]
        return found

    def environment(row):
        at, policy = f"/environments/{row['name']}", row["deployment_branch_policy"]
        review = next((rule for rule in row["protection_rules"] if "reviewers" in rule), {})
        reviewers = [each["reviewer"] for each in review.get("reviewers", ())]
        return {
            "reviewers": sorted(each.get("slug") or named(each) for each in reviewers),
            "prevent_self_review": review.get("prevent_self_review"),
            "policy": policy,
            "patterns": [*map(bare, get(f"{at}/deployment-branch-policies")["branch_policies"])],
            "variables": variables(at),
        }

    def team(row):
        members = f"/orgs/{about['owner']['login']}/teams/{row['slug']}/members"
        people = {
            role: sorted(map(named, get(members, role=role))) for role in ("all", "maintainer")
        }
        return {"name": row["name"], "permission": row["permission"], **people}

    about, teams = get(""), get("/teams")
    slugs = {row["id"]: row["slug"] for row in teams}
    direct = get("/collaborators", affiliation="direct")
    return {
        "options": {name: about[name] for name in OPTIONS},
        "collaborators": {named(row): row["role_name"] for row in direct},
        "teams": {row["slug"]: team(row) for row in teams},
        "protection": {row["pattern"]: bare(row) for row in get("/protection_rules")},
        "rulesets": {row["name"]: ruleset(row["id"]) for row in get("/rulesets")},
        "environments": {r["name"]: environment(r) for r in get("/environments")["environments"]},
        "variables": variables("/actions"),
        "workflows": {"enabled": get("/actions/permissions")["enabled"]}
        | get("/actions/permissions/access"),
        "keys": {row["key"]: (row["title"], row["read_only"]) for row in get("/keys")},
        "hooks": {r["config"]["url"]: (r["config"], sorted(r["events"])) for r in get("/hooks")},
    }
