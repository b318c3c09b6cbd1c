"""Objects by their ids: where the URLs of refs, files and commits lead."""

from collections.abc import Iterator
from itertools import islice

from django.http import HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response

from api.contents.reading import MAX_ENCODED_BYTES, raw_blob
from api.core.endpoint import Endpoint
from api.core.representations import JSON
from api.git_data import representations as git_data
from forge.errors import Forbidden, NotFound
from forge.storage.sizes import format_size
from repos.git.names import is_object_id
from repos.git.objects import Entry, Header, Reader, reading
from repos.git.tags import read_tag
from repos.git.tree_edits import MAX_DEPTH, TreePath
from repos.refs.sources import named_ref
from repos.repositories.access import repository_for
from repos.repositories.models import Repository

MAX_TREE_ENTRIES = 10_000


class Blob(Endpoint):
    def get(self, request: Request, owner: str, name: str, sha: str) -> HttpResponseBase:
        repository = repository_for(self.caller, owner, name)
        with reading(repository.git) as reader:
            blob = _find(reader, sha, "blob")
            if not self.wants("raw"):
                if blob.size > MAX_ENCODED_BYTES:
                    raise Forbidden(
                        f"This blob is over {format_size(MAX_ENCODED_BYTES)}. "
                        "Ask for it as application/vnd.github.raw."
                    )
                return Response(git_data.GitBlob(repository, blob.id, reader.read(blob.id)))
        return raw_blob(request, repository, blob.id, blob.size)


class Commit(Endpoint):
    def get(self, request: Request, owner: str, name: str, sha: str) -> Response:
        repository = repository_for(self.caller, owner, name)
        with reading(repository.git) as reader:
            commit = reader.commit(_find(reader, sha, "commit").id)
        return Response(git_data.GitCommit(repository, commit))


class Tag(Endpoint):
    def get(self, request: Request, owner: str, name: str, sha: str) -> Response:
        repository = repository_for(self.caller, owner, name)
        with reading(repository.git) as reader:
            tag = read_tag(reader, _find(reader, sha, "tag").id)
        return Response(git_data.GitTag(repository, tag))


class Tree(Endpoint):
    def get(self, request: Request, owner: str, name: str, sha: str) -> Response:
        repository = repository_for(self.caller, owner, name)
        _, sha = named_ref(repository, sha) or ("", sha)
        depth = MAX_DEPTH if "recursive" in request.query_params else 1
        with reading(repository.git) as reader:
            return Response(tree_body(repository, reader, _find(reader, sha, "tree").id, depth))


def tree_body(repository: Repository, reader: Reader, key: str, depth: int = 1) -> JSON:
    found = list(islice(_walk(reader, key, (), depth), MAX_TREE_ENTRIES + 1))
    sizes = reader.blob_sizes(entry for _, entry in found)
    entries = [
        git_data.TreeEntry(repository, path, entry, sizes.get(entry.id, 0))
        for path, entry in found[:MAX_TREE_ENTRIES]
    ]
    return git_data.GitTree(repository, key, entries, is_truncated=len(found) > len(entries))


def _find(reader: Reader, sha: str, kind: str) -> Header:
    if is_object_id(sha.lower()) and (header := reader.header(f"{sha.lower()}^{{{kind}}}")):
        return header
    raise NotFound


def _walk(reader: Reader, key: str, at: TreePath, depth: int) -> Iterator[tuple[TreePath, Entry]]:
    for entry in reader.tree(key):
        yield (path := (*at, entry.name)), entry
        if entry.is_folder and len(path) < depth:
            yield from _walk(reader, entry.id, path, depth)
