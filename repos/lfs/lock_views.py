"""git-lfs's locking API."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_http_methods, require_POST

from forge.admission.claimants import claimant_of
from forge.admission.lanes import admit
from forge.errors import Invalid, NotFound
from forge.http.authentication import caller_of
from forge.http.bodies import Body
from repos.lfs.batch import JSON, read_json
from repos.lfs.locks import MAX_LOCKS, locks_of, release_lock, take_lock
from repos.lfs.models import LfsLock
from repos.lfs.views import MEDIA_TYPE, lfs_route
from repos.repositories.models import Role
from repos.smart_http.download_links import is_by_key
from repos.smart_http.exchange import repository_of
from repos.transport.targets import push_target

PAGE_SIZE = 1000


@lfs_route
@require_http_methods(["GET", "HEAD", "POST"])
def locks(request: HttpRequest, owner: str, name: str) -> HttpResponse:
    if request.method != "POST":
        repository = repository_of(request, owner, name, Role.READ)
        rows = locks_of(repository, request.GET.get("path") or None)
        if key := _number(request.GET, "id"):
            rows = rows.filter(pk=key)
        page, more = _page(rows, request.GET)
        return _answer({"locks": [*map(_shown, page)], **more})
    repository = repository_of(request, owner, name, Role.WRITE)
    path = _given(request).get("path")
    lock, is_new = take_lock(caller_of(request), repository, path if isinstance(path, str) else "")
    if is_new:
        return _answer({"lock": _shown(lock)}, 201)
    return _answer({"lock": _shown(lock), "message": f"{lock.owner} has locked {lock}."}, 409)


@lfs_route
@require_POST
def verify(request: HttpRequest, owner: str, name: str) -> HttpResponse:
    """git-lfs asks this before every push, also one that is to make its repository.

    To any answer but a 404 it may print the remote's URL, with the token in it. So a push is told
    nothing here, and is checked when it arrives. Only a listing has a limit or a cursor, and the
    URL of an SSH remote holds no secret.
    """
    repository, given = push_target(caller := caller_of(request), owner, name), _given(request)
    if not (given.get("limit") or given.get("cursor") or is_by_key(request)):
        raise NotFound(
            "This server checks locks itself, at each push. To list yours and others', "
            f"run `git lfs locks --verify --limit {MAX_LOCKS}`."
        )
    page, more = _page(locks_of(repository) if repository else LfsLock.objects.none(), given)
    ours = [_shown(lock) for lock in page if lock.owner == caller.user]
    theirs = [_shown(lock) for lock in page if lock.owner != caller.user]
    return _answer({"ours": ours, "theirs": theirs, **more})


@lfs_route
@require_POST
def unlock(request: HttpRequest, owner: str, name: str, lock_id: int) -> HttpResponse:
    repository, given = repository_of(request, owner, name, Role.WRITE), _given(request)
    if (lock := locks_of(repository).filter(pk=lock_id).first()) is None:
        raise NotFound("There is no such lock.")
    release_lock(caller_of(request), lock, by_force=given.get("force") is True)
    return _answer({"lock": _shown(lock)})


def _given(request: HttpRequest) -> JSON:
    with admit("intake", claimant_of(request)):
        return read_json(Body(request))


def _page(rows: QuerySet[LfsLock], asked: Mapping[str, Any]) -> tuple[list[LfsLock], JSON]:
    size = min(_number(asked, "limit") or PAGE_SIZE, PAGE_SIZE)
    found = list(rows.filter(pk__gte=_number(asked, "cursor"))[: size + 1])
    return found[:size], {"next_cursor": str(found[size].pk)} if found[size:] else {}


def _number(asked: Mapping[str, Any], name: str) -> int:
    if not ((text := str(asked.get(name) or 0)).isascii() and text.isdigit() and len(text) < 19):
        raise Invalid(name, f"The {name} must be a whole number.")
    return int(text)


def _shown(lock: LfsLock) -> JSON:
    return {
        "id": str(lock.pk),
        "path": lock.path,
        "locked_at": f"{lock.locked_at:%Y-%m-%dT%H:%M:%SZ}",
        "owner": {"name": lock.owner.login},
    }


def _answer(body: JSON, status: int = 200) -> HttpResponse:
    return JsonResponse(body, content_type=MEDIA_TYPE, status=status)
