"""From what people call a commit to the commit."""

import re

from forge.errors import NotFound
from repos.content.cache import by_id
from repos.git.objects import Commit, reading
from repos.refs.sources import ABBREVIATED_ID, named_ref
from repos.repositories.models import Repository

WITH_ANCESTRY = re.compile(r"([^~^]*)((?:[~^][0-9]{0,6}){0,20})")


def commit_named(repository: Repository, text: str) -> Commit:
    """Take a branch, a tag or an id, which may be abbreviated or followed by ~2 or ^."""
    match = WITH_ANCESTRY.fullmatch(text.strip())
    name, ancestry = match.groups() if match else ("", "")
    _, object_id = named_ref(repository, name) or (None, name)
    if not ABBREVIATED_ID.fullmatch(object_id):
        raise NotFound(f"{repository} has no branch, tag or commit named {text}.")
    return _commit_at(repository, object_id.lower() + ancestry, text)


@by_id
def _commit_at(repository: Repository, revision: str, spelling: str) -> Commit:
    with reading(repository.git) as reader:
        if header := reader.header(f"{revision}^{{commit}}"):
            return reader.commit(header.id)
    raise NotFound(f"{spelling} does not point at a commit of {repository}.")
