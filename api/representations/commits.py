from urllib.parse import quote

from api.representations.common import JSON, node_id, page_url, timestamp
from api.representations.repositories import repository_url
from repos.git.objects import Commit, Identity
from repos.refs.models import Ref
from repos.repositories.models import Repository


def short_branch(repository: Repository, branch: Ref) -> JSON:
    commit = _commit_link(repository, branch.sha)
    return {"name": branch.short_name, "commit": commit, "protected": False}


def full_branch(repository: Repository, branch: Ref, tip: Commit) -> JSON:
    name = quote(branch.short_name)
    url = f"{repository_url(repository)}/branches/{name}"
    return {
        **short_branch(repository, branch),
        "commit": full_commit(repository, tip),
        "protection": {"enabled": False},
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": page_url(f"{repository.full_name}/tree/{name}")},
    }


def full_commit(repository: Repository, commit: Commit) -> JSON:
    base = repository_url(repository)
    return {
        **_commit_link(repository, commit.id),
        "node_id": node_id("Commit", f"{repository.pk}:{commit.id}"),
        "html_url": commit_page_url(repository, commit.id),
        "comments_url": f"{base}/commits/{commit.id}/comments",
        "author": None,
        "committer": None,
        "parents": [_commit_link(repository, parent) for parent in commit.parents],
        "commit": {
            "url": f"{base}/git/commits/{commit.id}",
            "author": _identity(commit.author),
            "committer": _identity(commit.committer),
            "message": commit.message,
            "tree": {"sha": commit.tree, "url": f"{base}/git/trees/{commit.tree}"},
            "comment_count": 0,
        },
    }


def commit_page_url(repository: Repository, commit_id: str) -> str:
    return page_url(f"{repository.full_name}/tree/{commit_id}")


def _commit_link(repository: Repository, commit_id: str) -> JSON:
    return {"sha": commit_id, "url": f"{repository_url(repository)}/commits/{commit_id}"}


def _identity(identity: Identity) -> JSON:
    return {"name": identity.name, "email": identity.email, "date": timestamp(identity.date)}
