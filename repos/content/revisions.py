"""From what people call a commit to the commit."""

import re

from forge.errors import NotFound
from repos.content.cache import by_id
from repos.git.names import BRANCHES, TAGS, is_object_id
from repos.git.objects import Commit, reading
from repos.refs.queries import current_ids, default_ref
from repos.repositories.models import Repository

ABBREVIATED_ID = re.compile(r"[0-9a-fA-F]{4,40}")
WITH_ANCESTRY = re.compile(r"([^~^]*)((?:[~^][0-9]{0,6}){0,20})")


def names_meant_by(repository: Repository, spelling: str) -> list[str]:
    """The refs that a name may mean, the likeliest first: a branch comes before a tag."""
    if spelling == "HEAD":
        return [default_ref(repository)]
    return [spelling, BRANCHES + spelling, TAGS + spelling, f"refs/{spelling}"]


def commit_named(repository: Repository, text: str) -> Commit:
    """Take a branch, a tag or an id, which may be abbreviated or followed by ~2 or ^."""
    match = WITH_ANCESTRY.fullmatch(text.strip())
    name, ancestry = match.groups() if match else ("", "")
    meant = [] if is_object_id(name) else names_meant_by(repository, name)
    ids = current_ids(repository, meant)
    object_id = next((ids[each] for each in meant if each in ids), None)
    if object_id is None and not ABBREVIATED_ID.fullmatch(name):
        raise NotFound(f"{repository} has no branch, tag or commit named {text}.")
    return _commit_at(repository, (object_id or name.lower()) + ancestry, text)


@by_id
def _commit_at(repository: Repository, revision: str, spelling: str) -> Commit:
    with reading(repository.git) as reader:
        if header := reader.header(f"{revision}^{{commit}}"):
            return reader.commit(header.id)
    raise NotFound(f"{spelling} does not point at a commit of {repository}.")
