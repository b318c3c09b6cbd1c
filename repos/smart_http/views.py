"""The three routes of git's smart HTTP protocol. See gitprotocol-http(5)."""

from itertools import chain

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from forge.accounts.callers import caller_of
from forge.accounts.models import Scope
from forge.bodies import Body
from forge.errors import Forbidden, Invalid, NotFound
from repos.git import pktline
from repos.repositories.access import repository_for
from repos.repositories.actions import clean_name, create_repository
from repos.repositories.models import Repository, Role
from repos.smart_http import fetch, push_report
from repos.smart_http.push import answer_push


@require_safe
@never_cache
def info_refs(request: HttpRequest, owner: str, name: str) -> HttpResponseBase:
    service = request.GET.get("service")
    content_type = f"application/x-{service}-advertisement"
    if service == "git-receive-pack":
        refs = push_report.advertisement(_push_target(request, owner, name))
        return HttpResponse(_banner(service) + refs, content_type)
    if service == "git-upload-pack":
        repository, version = _open(request, owner, name, Role.READ), _version(request)
        banner = [] if version == 2 else [_banner(service)]
        answer = chain(banner, fetch.upload_pack(repository, version, None))
        return StreamingHttpResponse(answer, content_type)
    raise Forbidden("Forge speaks only git's smart protocol, which this request does not ask for.")


@csrf_exempt
@require_POST
@never_cache
def upload_pack(request: HttpRequest, owner: str, name: str) -> HttpResponseBase:
    repository = _open(request, owner, name, Role.READ)
    answer = fetch.upload_pack(repository, _version(request), fetch.read_request(request))
    return StreamingHttpResponse(answer, "application/x-git-upload-pack-result")


@csrf_exempt
@require_POST
@never_cache
def receive_pack(request: HttpRequest, owner: str, name: str) -> HttpResponseBase:
    existing = _push_target(request, owner, name)
    user = caller_of(request).require()

    def target(report: push_report.Report) -> Repository:
        if existing:
            return existing
        try:
            created = create_repository(user, name, actor=user, is_private=True)
        except Invalid:  # Another push has just made it.
            return _open(request, owner, name, Role.WRITE)
        report.note(f"Created the private repository {settings.FORGE_URL}/{created.full_name}")
        return created

    return answer_push(Body(request), user, target)


def _open(request: HttpRequest, owner: str, name: str, needed: Role) -> Repository:
    caller = caller_of(request)
    try:
        return repository_for(caller, owner, name, needed)
    except NotFound:
        caller.require()  # Git sends credentials only when asked.
        raise NotFound("Repository not found, or your token cannot read it.") from None


def _push_target(request: HttpRequest, owner: str, name: str) -> Repository | None:
    """Return None for a repository that this push would create."""
    caller = caller_of(request)
    try:
        return _open(request, owner, name, Role.WRITE)
    except NotFound:
        if caller.require().login.lower() != owner.lower():
            raise
    caller.require(Scope.WRITE)
    clean_name(name)
    return None


def _version(request: HttpRequest) -> int:
    return 2 if "version=2" in request.headers.get("Git-Protocol", "").split(":") else 0


def _banner(service: str) -> bytes:
    return pktline.encode(f"# service={service}\n".encode()) + pktline.FLUSH
