"""A small site with one of everything that a form can change."""

from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from api.webhooks.models import Hook
from forge.accounts.actions import create_organization
from forge.accounts.bots import create_bot
from forge.accounts.organizations import add_member, add_to_team
from forge.accounts.organizations.actions import edit_organization
from forge.accounts.organizations.teams import create_team
from forge.accounts.recovery import reset_link
from forge.accounts.sign_in.two_factor import enable_two_factor
from forge.accounts.tokens import create_token
from forge.invitations.actions import invite
from forge.outbox import relay
from forge.outbox.models import Delivery, Line, Queue
from repos.content.commits import Edit, commit_files
from repos.imports.actions import start_import
from repos.imports.models import Import
from repos.issues.attachments import attach
from repos.lifecycle.deletion import delete_repository
from repos.lifecycle.forks import fork_repository
from repos.notifications.unsubscribing import link_for
from repos.refs.models import Via
from repos.repositories.actions import create_repository
from repos.repositories.models import Repository
from repos.search.models import CodeIndex
from tests.support.furnished_workflows import FILES, Furnished
from tests.support.people import Person
from tests.support.protection import add_ruleset, rule, run_check
from tests.support.releases import release, upload
from tests.support.workflows import StandIn

TOTP_SECRET = "JBSWY3DPEHPK3PXP"


def run_core_worker():
    """Merge, follow pushes and fill inboxes. Mail, webhooks and imports only ever get queued."""
    while claim := relay.claim_next(relay.due_lines(Queue.CORE)):
        relay.finish(claim, relay.attempt(claim))


class Site:
    """Ann owns the organisation acme, Bob and Cy are members, and Dee and Eve are not."""

    def __init__(self, storage, receiver_url):
        self.storage, self.receiver_url = storage, receiver_url
        self._add_accounts()
        self._add_repositories()
        self._add_issues()
        self._add_pulls()
        self._add_workflows()
        self._add_releases_and_hooks()
        run_core_worker()
        self.restore = storage.snapshot()
        self.shown_pages = {}

    def call(self, person, request, **body):
        """Use the REST API. A path without a leading slash lies under acme/app."""
        method, path = request.split()
        path = path if path.startswith("/") else f"/repos/acme/app/{path}"
        answer = person.api.request(method, path, json=body or None)
        assert answer.is_success, f"{request}: {answer.text}"
        return answer.json() if answer.content else None

    def commit(self, branch, path, content=b"one\ntwo\n", repository=None, start=None):
        """Bob adds a file. With `start`, he makes the branch there."""
        edits, where = (
            [Edit(tuple(path.encode().split(b"/")), content)],
            {"branch": branch, "start": start},
        )
        repository = Repository.objects.get(pk=(repository or self.app).pk)
        return commit_files(
            self.bob.caller, repository, edits, message="Add", via=Via.API, **where
        ).id

    def branch(self, name, repository=None):
        return self.commit(name, f"{name}.txt", repository=repository, start=self.first_commit)

    def _add_accounts(self):
        self.people = {name: Person(name, None) for name in ("ann", "bob", "cy", "dee", "eve")}
        self.people["root"] = Person("root", None, is_admin=True)
        vars(self).update(self.people)
        ann, root = self.ann, self.root
        enable_two_factor(self.dee.caller, TOTP_SECRET)
        SocialAccount.objects.create(
            user=self.dee.user, provider=settings.FORGE_OIDC_ISSUER, uid="1"
        )
        self.sessions = {
            name: each.pages.cookies["sessionid"] for name, each in self.people.items()
        }
        for person in self.people.values():
            person.api.event_hooks["response"].clear()  # Checking GitHub's schemas is slow.
        EmailAddress.objects.create(user=ann.user, email="second@example.com", verified=True)
        unverified = EmailAddress.objects.create(user=ann.user, email="third@example.com")
        self.verify_link = f"/account/verify?key={EmailConfirmationHMAC(unverified).key}"
        self.reset_link = reset_link(root.caller, self.eve.user)

        self.acme = create_organization("acme", owner=ann.user, base_permission="write")
        edit_organization(ann.caller, self.acme, members_can_fork_private_repositories=True)
        self.crew = create_team(ann.caller, self.acme, name="crew")
        for name in ("idle", "spare"):
            create_team(ann.caller, self.acme, name=name)
        for member in (self.bob, self.cy):
            add_member(ann.caller, self.acme, member.user)
        add_to_team(ann.caller, self.crew, self.bob.user)
        self.bot = create_bot(ann.caller, "robot", organization=self.acme)
        create_token(ann.caller, self.bot, name="deploy", scopes=["read"], days=1)
        self.bot_token = self.bot.tokens.get()
        self.invitation, self.invitation_link = invite(
            ann.caller, self.eve.user, organization=self.acme
        )
        _, self.newcomer_link = invite(root.caller, "new@example.com", organization=self.acme)

    def _add_repositories(self):
        ann = self.ann
        self.app = create_repository(ann.caller, self.acme, "app", is_private=True)
        self.app.team_grants.create(team=self.crew, role=10)
        self.app.collaborators.create(user=self.dee.user)
        CodeIndex.objects.get_or_create(repository=self.app)
        self.first_commit = self.commit("main", "README.md")
        self.branch("spare")
        buttons = [{"label": "Fix", "description": "Fix it", "identifier": "fix"}]
        self.run = run_check(ann, self.app, self.first_commit, "failure", actions=buttons)
        self.call(ann, "POST git/refs", ref="refs/heads/gone", sha=self.first_commit)
        self.call(ann, "DELETE git/refs/heads/gone")
        self.rule = self.call(ann, "POST protection_rules", pattern="stable")
        for name, source in {"ruleset": self.app, "org_ruleset": self.acme}.items():
            setattr(self, name, add_ruleset(ann, source, rule("deletion"), refs=["stable"]))
        self.call(ann, "PUT subscription", subscribed=True)
        self.fork = fork_repository(self.bob.caller, self.app, self.bob.user)
        self.plain = create_repository(ann.caller, self.acme, "plain", is_private=False)
        delete_repository(
            ann.caller, create_repository(ann.caller, self.acme, "old", is_private=True)
        )
        start_import(ann.caller, self.acme, "import", url=self.receiver_url, is_private=True)
        Import.objects.update(state="failed", cause="not_found", error="It is not there.")

    def _add_issues(self):
        ann, bob = self.ann, self.bob
        self.label, *_ = (self.call(ann, "POST labels", name=name) for name in ("bug", "docs"))
        for title in ("First", "Second"):
            self.call(ann, "POST milestones", title=title)
        self.call(bob, "POST issues", title="Open", body="Draft")
        self.call(bob, "PATCH issues/1", body="- [ ] One\n- [ ] Two")
        self.comment = self.call(bob, "POST issues/1/comments", body="Draft")
        self.call(bob, f"PATCH issues/comments/{self.comment['id']}", body="- [ ] Three\n\nFour")
        self.call(ann, "POST issues", title="Closed")
        self.call(ann, "PATCH issues/2", state="closed")
        self.call(ann, "PUT issues/2/lock")
        attach(ann.caller, self.app, [SimpleUploadedFile("notes.txt", b"Notes")])
        self.attachment = self.app.attachments.get()
        self.unsubscribe_link = link_for(ann.user.pk, issue=self.app.issues.get(number=1))

    def _add_pulls(self):
        """3 is open and behind, 4 is a draft from a fork, and 5 is merged."""
        ann, bob = self.ann, self.bob
        head = self.branch("topic")
        self.call(bob, "POST pulls", title="Open", base="main", head="topic")
        where = {"path": "topic.txt", "line": 1, "commit_id": head}
        self.remark = self.call(ann, "POST pulls/3/comments", body="Draft", **where)
        suggestion = "```suggestion\nuno\n```\nLike so"
        self.call(ann, f"PATCH pulls/comments/{self.remark['id']}", body=suggestion)
        self.thread = self.call(ann, "GET pulls/3/threads")[0]
        self.review = self.call(self.cy, "POST pulls/3/reviews", event="APPROVE", body="Draft")
        self.call(self.cy, f"PUT pulls/3/reviews/{self.review['id']}", body="Good")
        self.branch("forked", self.fork)
        self.call(
            bob, "POST pulls", title="Draft", base="main", head=f"{bob.login}:forked", draft=True
        )
        self.branch("landed")
        self.call(bob, "POST pulls", title="Merged", base="main", head="landed")
        ann.api.put("/repos/acme/app/pulls/5/merge")
        run_core_worker()

    def _add_workflows(self):
        for path, text in FILES.items():
            self.commit("main", path, text.encode())
        self.workflows = Furnished(self.ann, self.app, "notes", run_core_worker)
        self.waiting, self.job_id = self.workflows.waiting(), self.workflows.values()["job_id"]
        self.shared_runner = StandIn(self.ann, self.acme, ["idle"])

    def _add_releases_and_hooks(self):
        ann = self.ann
        self.asset = upload(ann, release(ann, self.app, "v1", name="One", body="Notes")).json()
        release(ann, self.app, "v2")
        config = {"url": self.receiver_url, "content_type": "json"}
        for target in ("repos/acme/app", "orgs/acme"):
            self.call(ann, f"POST /{target}/hooks", config=config)
        self.hook, self.org_hook = Hook.objects.order_by("pk")
        self.ping, self.org_ping = self.hook.messages.get(), self.org_hook.messages.get()
        hooks = Line.objects.filter(consumer="hook")
        hooks.update(is_paused=True)
        Delivery.objects.filter(line__in=hooks).update(state=Delivery.State.PARKED)
