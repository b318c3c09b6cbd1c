"""What a GET answers for a file, a folder, a symlink or a submodule."""

import posixpath
from dataclasses import replace

from django.http import HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response

from api.contents.representations import ContentEntry, File, Folder, Submodule, Symlink, is_symlink
from api.core.endpoint import Endpoint
from api.core.headers import etag_for
from forge.db.connections import release_connection
from forge.errors import NotFound
from repos.browse.locations import Location
from repos.content import readmes
from repos.content.downloads import download
from repos.content.submodules import url_of_submodule
from repos.git.objects import Entry, Reader, reading
from repos.git.tree_edits import MAX_PATH_BYTES, Tree, TreePath
from repos.refs.sources import find_source
from repos.repositories.models import Repository

MAX_ENCODED_BYTES = 1 << 20
MAX_ENTRIES = 1000


def answer_at(
    endpoint: Endpoint, repository: Repository, path: TreePath, *, readme: bool = False
) -> HttpResponseBase:
    request, caller = endpoint.request, endpoint.caller
    ref = request.query_params.get("ref") or repository.default_branch
    if not repository.refs.exists():
        raise NotFound("This repository is empty.")
    commit_id = find_source(repository, ref).commit_id
    release_connection()
    with reading(repository.git) as reader:
        tree = Tree(reader, reader.commit(commit_id).tree)
        path = _readme_in(reader, tree, path) if readme else path
        if (entry := tree.find(path)) is None:
            raise NotFound
        location = Location(repository, ref, path)
        if entry.is_folder:
            sizes = reader.blob_sizes(children := reader.tree(entry.id)[:MAX_ENTRIES])
            entries = [
                ContentEntry(caller, location.child(each.name), each, sizes.get(each.id, 0))
                for each in children
            ]
            whole = Folder(ContentEntry(caller, location, entry, 0), entries)
            return Response(whole if endpoint.wants("object") else entries)
        if is_symlink(entry):
            location, entry = _followed(reader, tree, location, entry)
        size = reader.size(entry.id) if entry.type == "blob" else 0
        body = ContentEntry(caller, location, entry, size)
        is_raw = endpoint.wants("raw") and not entry.is_submodule
        if not (is_raw or entry.is_submodule):
            body = _with_content(body, reader, entry)
    if is_raw:
        return raw_blob(request, repository, entry.id, size)
    if entry.is_submodule:
        url = url_of_submodule(repository, commit_id, b"/".join(path))
        body = Submodule(body, url)
    return Response(body)


def raw_blob(request: Request, repository: Repository, key: str, size: int) -> HttpResponseBase:
    etag = etag_for(request._request, key.encode())
    headers = {"Content-Type": "application/vnd.github.raw", "ETag": etag}
    return download(request._request, repository, key, size, headers)


def _with_content(body: ContentEntry, reader: Reader, entry: Entry) -> ContentEntry:
    if is_symlink(entry):
        return Symlink(body, reader.read(entry.id, MAX_PATH_BYTES))
    return File(body, reader.read(entry.id) if body.size <= MAX_ENCODED_BYTES else None)


def _followed(
    reader: Reader, tree: Tree, location: Location, link: Entry
) -> tuple[Location, Entry]:
    """A link to a file of this repository stands for that file."""
    target = posixpath.join(b"/".join(location.path[:-1]), reader.read(link.id, MAX_PATH_BYTES))
    path = tuple(posixpath.normpath(target).split(b"/"))
    entry = tree.find(path)
    return (replace(location, path=path), entry) if entry and entry.is_file else (location, link)


def _readme_in(reader: Reader, tree: Tree, folder: TreePath) -> TreePath:
    for path in [folder] if folder else readmes.FOLDERS:
        found = tree.find(path)
        entries = reader.tree(found.id) if found and found.is_folder else []
        for entry in readmes.readmes_among(entries):
            return (*path, entry.name)
    raise NotFound
