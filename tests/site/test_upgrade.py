import json

from tests.support.earlier_site import token_of
from tests.support.people import PASSWORD
from tests.support.server import forge


def test_an_upgrade_keeps_passwords_sessions_tokens_roles_and_suspensions(new_site, serve_new_site):
    script = "from tests.support.earlier_site import fill; fill()"
    filled = forge("shell", "--no-imports", "--command", script, **new_site)
    assert filled.returncode == 0, filled.stderr
    sessions, http = json.loads(filled.stdout), serve_new_site().http

    def api(name, path="repos/acme/plans"):
        return http.get(f"/api/v3/{path}", auth=("", token_of(name)))

    def page(name):
        return http.get("/settings/emails", headers={"Cookie": f"sessionid={sessions[name]}"})

    for name, (push, admin) in {"boss": (1, 1), "guest": (1, 0), "member": (0, 0)}.items():
        permissions = api(name).json()["permissions"]
        assert (permissions["push"], permissions["admin"]) == (push, admin)
        assert f"{name}@example.com" in page(name).text
    assert len(api("boss", "orgs/acme/members").json()) == 3
    assert (api("leaver").status_code, page("leaver").status_code) == (401, 302)

    http.get("/login")
    form = {"login": "boss", "password": PASSWORD, "csrfmiddlewaretoken": http.cookies["csrftoken"]}
    assert http.post("/login", data=form).headers["Location"] == "/"
