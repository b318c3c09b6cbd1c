import json

from allauth.account.utils import user_pk_to_url_str
from django.test import override_settings

from forge.accounts.callers import Caller
from forge.accounts.recovery import unlock
from forge.accounts.sign_in.passkeys import add_passkey
from tests.support.passkeys import Passkey
from tests.support.people import Client
from tests.walks.forms.cases.accounts import DEE_SIGNS_IN
from tests.walks.forms.visit import Case

DEES = Passkey()


def dees_passkey(site):
    DEES.user_handle = user_pk_to_url_str(site.dee.user).encode()
    add_passkey(site.dee.caller, "laptop", json.loads(DEES.create(b"any")))


def challenge_for(form):
    """As passkeys.js asks for it."""
    answer = form.client.get(form.url, headers={"X-Requested-With": "fetch"})
    return b"the other tab has signed in" if answer.is_redirect else answer.json()["challenge"]


def second_session(site):
    Client().sign_in(site.ann.login)


def unlock_link(site):
    with override_settings(FORGE_OIDC_ONLY=True):
        site.unlock_link = unlock(Caller.system(), site.eve.user)


CREATED = {"credential": lambda form: Passkey().create(challenge_for(form))}
SIGNED = {"credential": lambda form: DEES.get(challenge_for(form))}

CASES = [
    Case("/settings/passkeys", "Add passkey", CREATED),
    Case("/settings/passkeys", "Remove laptop", by="dee", given=dees_passkey),
    Case("/login", "Sign in with a passkey", SIGNED, by=None, given=dees_passkey),
    Case("/login", "Use a passkey", SIGNED, by=None, given=dees_passkey, via=DEE_SIGNS_IN),
    Case("/settings/sessions", "End", given=second_session),
    Case("/settings/sessions", "Sign out everywhere else", given=second_session),
    Case("{unlock_link}", "Sign in", by=None, beside="This link works once", given=unlock_link),
    Case("/orgs/acme/teams/crew/groups", "Save groups", {"groups": "engineers"}, by="root"),
]
