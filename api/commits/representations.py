from collections.abc import Sequence
from typing import Annotated, Literal
from urllib.parse import quote

from api.commits.diff_representations import ChangedFile, Stats, changed_files
from api.core.representations import Body, node_id, page_url
from api.git_data.representations import Authored, CommitLink, ObjectLink, Verification
from api.protection.representations import ProtectionSummary, Rules
from api.repositories.representations import repository_url
from api.users.representations import SimpleUser
from repos.comments.commits.queries import comment_counts
from repos.content.diffs.changes import MAX_FILES, Changes
from repos.content.history import Accounts, Comparison
from repos.content.revisions import commit_named
from repos.git.objects import Commit
from repos.keys.verifying import UNSIGNED, Verdict
from repos.refs.models import Ref
from repos.refs.protection.queries import covering
from repos.repositories.models import Repository

Relation = Literal["identical", "ahead", "behind", "diverged"]
# By whether the head is ahead of the base, and whether it is behind.
RELATIONS: dict[tuple[bool, bool], Relation] = {
    (False, False): "identical",
    (True, False): "ahead",
    (False, True): "behind",
    (True, True): "diverged",
}


class CommitDetails(Authored):
    def __init__(self, repository: Repository, commit: Commit, verdict: Verdict) -> None:
        Authored.__init__(self, repository, commit)
        self.url: str = f"{repository_url(repository)}/git/commits/{commit.id}"
        self.comment_count: int = 0  # `count_comments` sets it, for a whole list at once.
        self.verification: Verification = Verification(commit.signature, verdict)


class CommitBody(CommitLink):
    def __init__(self, repository: Repository, commit: Commit, accounts: Accounts) -> None:
        author, committer = accounts.of(commit.author), accounts.of(commit.committer)
        CommitLink.__init__(self, repository, commit.id, under="")
        self.node_id: str = node_id("Commit", f"{repository.pk}:{commit.id}")
        self.comments_url: str = f"{self.url}/comments"
        self.author: SimpleUser | None = SimpleUser(author) if author else None
        self.committer: SimpleUser | None = SimpleUser(committer) if committer else None
        self.parents: list[CommitLink] = [
            CommitLink(repository, key, under="") for key in commit.parents
        ]
        verdict = accounts.verdicts.get(commit.id, UNSIGNED)
        self.commit: CommitDetails = CommitDetails(repository, commit, verdict)


def count_comments(commits: Sequence[tuple[Repository, CommitBody]]) -> None:
    counts = comment_counts([(home.pk, body.sha) for home, body in commits])
    for home, body in commits:
        body.commit.comment_count = counts.get((home.pk, body.sha), 0)


class FullCommit(CommitBody):
    def __init__(
        self, repository: Repository, commit: Commit, changes: Changes, page: slice
    ) -> None:
        base = next(iter(commit.parents), None)
        CommitBody.__init__(self, repository, commit, Accounts([commit]))
        count_comments([(repository, self)])
        self.stats: Stats = Stats(changes)
        self.files: list[ChangedFile] = changed_files(
            repository, base, commit.id, changes.part(page)
        )


class ComparisonBody(Body):
    def __init__(
        self,
        repository: Repository,
        head_repository: Repository,
        found: Comparison,
        commits: list[Commit],
    ) -> None:
        start, end = found.fork_point, found.head.id
        merge_base = commit_named(repository, start)
        accounts = Accounts([found.base, merge_base, *commits])
        changes = Changes(head_repository, start, end).part(slice(MAX_FILES))
        is_across = head_repository.pk != repository.pk
        fork = f"{head_repository.owner}:{head_repository.name}:" if is_across else ""
        path = f"compare/{found.base.id}...{fork}{end}"
        page = page_url(f"{repository}/{path}")
        self.url: str = f"{repository_url(repository)}/{path}"
        self.html_url: str = page
        self.permalink_url: str = page
        self.diff_url: str = f"{page}.diff"
        self.patch_url: str = f"{page}.patch"
        self.base_commit: CommitBody = CommitBody(repository, found.base, accounts)
        self.merge_base_commit: CommitBody = CommitBody(repository, merge_base, accounts)
        self.status: Relation = RELATIONS[found.ahead > 0, found.behind > 0]
        self.ahead_by: int = found.ahead
        self.behind_by: int = found.behind
        self.total_commits: int = found.ahead
        self.commits: list[CommitBody] = [CommitBody(head_repository, c, accounts) for c in commits]
        ends = [(repository, self.base_commit), (repository, self.merge_base_commit)]
        count_comments([*ends, *((head_repository, each) for each in self.commits)])
        self.files: list[ChangedFile] = changed_files(head_repository, start, end, changes)


class BaseBranch(Body):
    def __init__(self, branch: Ref, rules: Rules) -> None:
        self.name: str = branch.short_name
        self.protected: bool = bool(covering(rules, branch.name))


class ShortBranch(BaseBranch):
    def __init__(self, repository: Repository, branch: Ref, rules: Rules = ()) -> None:
        BaseBranch.__init__(self, branch, rules)
        self.commit: ObjectLink = ObjectLink(repository, "commit", branch.sha, under="")


class BranchLinks(Body):
    def __init__(self, url: str, page: str) -> None:
        self.self: str = url
        self.html: str = page


class Branch(BaseBranch):
    def __init__(self, repository: Repository, branch: Ref, tip: Commit, rules: Rules = ()) -> None:
        name = quote(branch.short_name)
        url = f"{repository_url(repository)}/branches/{name}"
        BaseBranch.__init__(self, branch, rules)
        self.commit: CommitBody = CommitBody(repository, tip, Accounts([tip]))
        count_comments([(repository, self.commit)])
        self.protection: ProtectionSummary = ProtectionSummary(covering(rules, branch.name))
        self.protection_url: str = f"{url}/protection"
        self._links: BranchLinks = BranchLinks(url, page_url(f"{repository.full_name}/tree/{name}"))


class Tag(Body):
    def __init__(self, repository: Repository, tag: Ref, commit: Commit | None) -> None:
        """A tag of something other than a commit gives that object's id."""
        url, target = repository_url(repository), commit.id if commit else tag.sha
        self.name: str = tag.short_name
        self.node_id: str = node_id("Ref", f"{repository.pk}:{tag.name}")
        self.commit: ObjectLink = ObjectLink(repository, "commit", target, under="")
        self.zipball_url: str = f"{url}/zipball/{quote(tag.name)}"
        self.tarball_url: str = f"{url}/tarball/{quote(tag.name)}"


class MergedUpstream(Body):
    def __init__(self, message: str, way: str, label: str) -> None:
        self.message: str = message
        self.merge_type: Annotated[str, Literal["none", "fast-forward", "merge"]] = way
        self.base_branch: str = label
