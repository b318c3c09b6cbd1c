"""Finding a file by a few letters of its path."""

import heapq
import re
from dataclasses import dataclass

from repos.browse.locations import Location
from repos.content import text
from repos.content.cache import by_id
from repos.git import trees
from repos.repositories.models import Repository

MAX_PATHS = 200_000
MAX_MATCHES = 50
MAX_QUERY_LENGTH = 200


@dataclass(frozen=True)
class Matches:
    urls: list[tuple[str, str]]  # For each path.
    total: int
    is_partial: bool


def find_files(root: Location, tree_id: str, query: str) -> Matches:
    """Match paths that hold the query's letters in order. Those with it in one piece come first."""
    wanted = "".join(query.lower().replace("\\", "/").split())[:MAX_QUERY_LENGTH]
    # Each step is possessive, so a match costs no more than the path is long.
    in_order = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, wanted)))
    paths = _paths(root.repository, tree_id)
    named = ((text.of_name(path).lower(), path) for path in paths)
    found = [pair for pair in named if in_order.match(pair[0])]

    def rank(pair: tuple[str, bytes]) -> tuple[bool, bool, int]:
        whole = pair[0].replace(" ", "")
        return wanted not in whole.rpartition("/")[2], wanted not in whole, len(whole)

    best = heapq.nsmallest(MAX_MATCHES, found, rank) if wanted else found[:MAX_MATCHES]
    urls = [(text.of_name(path), root.child(path).url("blob")) for _, path in best]
    return Matches(urls, len(found), is_partial=len(paths) == MAX_PATHS)


@by_id
def _paths(repository: Repository, tree_id: str) -> list[bytes]:
    return trees.paths(repository.git, tree_id, limit=MAX_PATHS)
