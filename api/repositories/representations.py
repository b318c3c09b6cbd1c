from datetime import datetime
from typing import Annotated, Literal

from django.db.models import QuerySet

from api.core.representations import Body, Dated, Node, Timestamp, api_url, page_url, timestamp
from api.organizations.representations import TeamBody, TeamPermission
from api.repositories.licenses import SimpleLicense
from api.users.representations import SimpleUser
from forge.accounts.callers import Caller
from forge.accounts.models import Owner, Team, User
from forge.db.prepared import prepared
from repos.git.objects import Identity
from repos.lifecycle.licenses import license_found
from repos.notifications.watching import count_watchers
from repos.repositories.access import readable_by, role_of
from repos.repositories.models import (
    MergeMessage,
    MergeTitle,
    Repository,
    Role,
    SquashMessage,
    SquashTitle,
    Star,
)
from repos.repositories.topics import topics_of

RoleName = Annotated[str, Literal["none", "read", "triage", "write", "maintain", "admin"]]
PERMISSION_OF_TEAM: dict[Role, TeamPermission] = {
    Role.READ: "pull",
    Role.TRIAGE: "triage",
    Role.WRITE: "push",
    Role.MAINTAIN: "maintain",
    Role.ADMIN: "admin",
}


class RepositoryBody(Node, Dated):
    def __init__(self, repository: Repository, forks: int | None = None) -> None:
        """Without a count of the forks that the reader may see, the public ones are counted."""
        if forks is None:
            forks = readable_by(Caller()).filter(parent=repository.pk).count()
        url, page = repository_url(repository), page_url(repository.full_name)
        open_issues = repository.open_issue_count + repository.open_pull_count
        Node.__init__(self, "Repository", repository.pk)
        Dated.__init__(self, repository.created_at, repository.updated_at)
        self.name: str = repository.name
        self.full_name: str = repository.full_name
        self.owner: SimpleUser = SimpleUser(repository.owner)
        self.description: str | None = repository.description or None
        self.private: bool = repository.is_private
        self.visibility: Annotated[str, Literal["public", "private"]] = repository.visibility
        self.archived: bool = repository.archived_at is not None
        self.fork: bool = repository.parent_id is not None
        self.forks: int = forks
        self.forks_count: int = forks
        self.network_count: int = forks
        self.subscribers_count: int = 0  # Only `FullRepository` spends a query on it.
        self.has_issues: bool = repository.has_issues
        self.allow_forking: bool = repository.allow_forking
        self.homepage: str | None = repository.homepage or None
        self.topics: list[str] = topics_of(repository)
        self.open_issues: int = open_issues
        self.open_issues_count: int = open_issues
        self.default_branch: str = repository.default_branch
        self.size: int = repository.size_bytes >> 10
        self.pushed_at: Timestamp = timestamp(repository.pushed_at or repository.created_at)
        self.url: str = url
        self.html_url: str = page
        self.svn_url: str = page
        self.clone_url: str = repository.clone_url
        # GitHub's clients require all that follows, also where Forge lacks the feature.
        self.archive_url: str = f"{url}/{{archive_format}}{{/ref}}"
        self.assignees_url: str = f"{url}/assignees{{/user}}"
        self.blobs_url: str = f"{url}/git/blobs{{/sha}}"
        self.branches_url: str = f"{url}/branches{{/branch}}"
        self.collaborators_url: str = f"{url}/collaborators{{/collaborator}}"
        self.comments_url: str = f"{url}/comments{{/number}}"
        self.commits_url: str = f"{url}/commits{{/sha}}"
        self.compare_url: str = f"{url}/compare/{{base}}...{{head}}"
        self.contents_url: str = f"{url}/contents/{{+path}}"
        self.contributors_url: str = f"{url}/contributors"
        self.deployments_url: str = f"{url}/deployments"
        self.downloads_url: str = f"{url}/downloads"
        self.events_url: str = f"{url}/events"
        self.forks_url: str = f"{url}/forks"
        self.git_commits_url: str = f"{url}/git/commits{{/sha}}"
        self.git_refs_url: str = f"{url}/git/refs{{/sha}}"
        self.git_tags_url: str = f"{url}/git/tags{{/sha}}"
        self.hooks_url: str = f"{url}/hooks"
        self.issue_comment_url: str = f"{url}/issues/comments{{/number}}"
        self.issue_events_url: str = f"{url}/issues/events{{/number}}"
        self.issues_url: str = f"{url}/issues{{/number}}"
        self.keys_url: str = f"{url}/keys{{/key_id}}"
        self.labels_url: str = f"{url}/labels{{/name}}"
        self.languages_url: str = f"{url}/languages"
        self.merges_url: str = f"{url}/merges"
        self.milestones_url: str = f"{url}/milestones{{/number}}"
        self.notifications_url: str = f"{url}/notifications{{?since,all,participating}}"
        self.pulls_url: str = f"{url}/pulls{{/number}}"
        self.releases_url: str = f"{url}/releases{{/id}}"
        self.stargazers_url: str = f"{url}/stargazers"
        self.statuses_url: str = f"{url}/statuses/{{sha}}"
        self.subscribers_url: str = f"{url}/subscribers"
        self.subscription_url: str = f"{url}/subscription"
        self.tags_url: str = f"{url}/tags"
        self.teams_url: str = f"{url}/teams"
        self.trees_url: str = f"{url}/git/trees{{/sha}}"
        self.language: str | None = repository.language or None
        terms = license_found(repository.license)
        self.license: SimpleLicense | None = SimpleLicense(terms) if terms else None
        self.mirror_url: str | None = repository.mirror_url or None
        self.git_url: str = ""
        self.ssh_url: str = repository.ssh_url
        self.disabled: bool = False
        self.is_template: bool = repository.is_template
        self.web_commit_signoff_required: bool = False
        self.has_discussions: bool = False
        self.has_downloads: bool = False
        self.has_pages: bool = False
        self.has_projects: bool = False
        self.has_wiki: bool = False
        self.stargazers_count: int = repository.star_count
        self.watchers: int = repository.star_count  # GitHub's older word for stars.
        self.watchers_count: int = repository.star_count


class Permissions(Body):
    def __init__(self, role: Role) -> None:
        self.admin: bool = role >= Role.ADMIN
        self.maintain: bool = role >= Role.MAINTAIN
        self.push: bool = role >= Role.WRITE
        self.triage: bool = role >= Role.TRIAGE
        self.pull: bool = role >= Role.READ


class Granted(Body):
    def __init__(self, role: Role) -> None:
        self.permissions: Permissions = Permissions(role)
        self.role_name: RoleName = role.name.lower()


class ListedRepository(RepositoryBody, Granted):
    def __init__(self, repository: Repository, role: Role, forks: int | None = None) -> None:
        RepositoryBody.__init__(self, repository, forks)
        Granted.__init__(self, role)


class MergeSettings(Body):
    def __init__(self, repository: Repository) -> None:
        squash_title = repository.squash_merge_commit_title
        self.allow_merge_commit: bool = repository.allow_merge_commit
        self.allow_squash_merge: bool = repository.allow_squash_merge
        self.allow_rebase_merge: bool = repository.allow_rebase_merge
        self.allow_auto_merge: bool = repository.allow_auto_merge
        self.allow_update_branch: bool = repository.allow_update_branch
        self.delete_branch_on_merge: bool = repository.delete_branch_on_merge
        self.use_squash_pr_title_as_default: bool = squash_title == SquashTitle.PR_TITLE
        self.squash_merge_commit_title: Annotated[str, SquashTitle] = squash_title
        self.squash_merge_commit_message: Annotated[str, SquashMessage] = (
            repository.squash_merge_commit_message
        )
        self.merge_commit_title: Annotated[str, MergeTitle] = repository.merge_commit_title
        self.merge_commit_message: Annotated[str, MergeMessage] = repository.merge_commit_message


class FullRepository(RepositoryBody, MergeSettings):
    def __init__(self, caller: Caller, repository: Repository) -> None:
        """`parent` and `source` go up only as far as the caller may read."""
        forks = (
            readable_by(caller).filter(parent=repository).count() if _any_fork(repository.pk) else 0
        )
        RepositoryBody.__init__(self, repository, forks)
        MergeSettings.__init__(self, repository)
        self.permissions: Permissions = Permissions(role_of(caller, repository))
        self.subscribers_count = count_watchers(repository)
        if repository.owner.kind == Owner.Kind.ORGANIZATION:
            self.organization: SimpleUser = self.owner
        self.template_repository: RepositoryBody | None = None
        if repository.template_id and (
            template := readable_by(caller).filter(pk=repository.template_id).first()
        ):
            self.template_repository = RepositoryBody(template)
        ancestor = repository
        while ancestor.parent_id and (
            parent := readable_by(caller).filter(pk=ancestor.parent_id).first()
        ):
            self.source: RepositoryBody = RepositoryBody(parent)
            if ancestor is repository:
                self.parent: RepositoryBody = self.source
            ancestor = parent


class TeamRepository(FullRepository, Granted):
    def __init__(self, caller: Caller, repository: Repository, role_of_team: Role) -> None:
        FullRepository.__init__(self, caller, repository)
        Granted.__init__(self, role_of_team)


class Stargazer(Body):
    def __init__(self, star: Star) -> None:
        self.starred_at: Timestamp = timestamp(star.created_at)
        self.user: SimpleUser = SimpleUser(star.user)


class StarredRepository(Body):
    def __init__(self, repository: ListedRepository, starred_at: datetime) -> None:
        self.starred_at: Timestamp = timestamp(starred_at)
        self.repo: ListedRepository = repository


class TopicNames(Body):
    def __init__(self, names: list[str]) -> None:
        self.names: list[str] = names


class Collaborator(SimpleUser, Granted):
    def __init__(self, user: User, role: Role) -> None:
        SimpleUser.__init__(self, user)
        Granted.__init__(self, role)


class CollaboratorPermission(Body):
    def __init__(self, user: User, role: Role) -> None:
        self.permission: RoleName = base_role(role).name.lower()
        self.role_name: RoleName = role.name.lower()
        self.user: Collaborator = Collaborator(user, role)


class GrantedTeam(TeamBody):
    def __init__(self, team: Team, role: Role) -> None:
        TeamBody.__init__(self, team, team.parent)
        self.permission = PERMISSION_OF_TEAM[role]
        self.permissions: Permissions = Permissions(role)


class Contributor(SimpleUser):
    def __init__(self, user: User, commits: int) -> None:
        SimpleUser.__init__(self, user)
        self.contributions: int = commits


class AnonymousContributor(Body):
    def __init__(self, author: Identity, commits: int) -> None:
        self.type: Literal["Anonymous"] = "Anonymous"
        self.name: str = author.name
        self.email: str = author.email
        self.contributions: int = commits


def base_role(role: Role) -> Role:
    """For GitHub's older fields, which know neither triage nor maintain."""
    return {Role.TRIAGE: Role.READ, Role.MAINTAIN: Role.WRITE}.get(role, role)


def repository_url(repository: Repository) -> str:
    return api_url(f"repos/{repository.full_name}")


@prepared
def _any_fork(repository_id: int) -> QuerySet[Repository, int]:
    return Repository.objects.filter(parent=repository_id).values_list("pk", flat=True)[:1]
