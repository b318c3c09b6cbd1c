"""The three routes of git's smart HTTP protocol. See gitprotocol-http(5)."""

import structlog
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from forge.accounts.callers import caller_of
from forge.accounts.models import Scope
from forge.admission.lanes import admit, claimant_of
from forge.admission.rates import charge_anonymous_git
from forge.bodies import Body
from forge.errors import Forbidden, Invalid, NotFound, ServerError
from forge.storage.room import require_room
from repos.git import pktline
from repos.git.process import GitError
from repos.repositories.access import repository_for
from repos.repositories.actions import clean_name, create_repository
from repos.repositories.models import FormerName, Repository, Role
from repos.smart_http import push_report
from repos.smart_http.fetch import Fetch, answer_fetch
from repos.smart_http.fetch_request import FetchRequest
from repos.smart_http.push import Push

log = structlog.get_logger(__name__)


@require_safe
@never_cache
def info_refs(request: HttpRequest, owner: str, name: str) -> HttpResponseBase:
    service = request.GET.get("service")
    if service == "git-receive-pack":
        repository = _push_target(request, owner, name)
        if repository is None:  # Or a push that is refused would leave an empty repository.
            require_room()
        with admit("intake", claimant_of(request)):
            refs = pktline.banner(service) + push_report.advertisement(repository)
        return HttpResponse(refs, f"application/x-{service}-advertisement")
    if service == "git-upload-pack":
        fetch = Fetch(_open(request, owner, name, Role.READ), _version(request))
        try:
            return answer_fetch(fetch, claimant_of(request))
        except GitError as error:
            raise ServerError(f"Git failed on the server: {_logged(error)}") from None
    raise Forbidden("Forge speaks only git's smart protocol, which this request does not ask for.")


@csrf_exempt
@require_POST
@never_cache
def upload_pack(request: HttpRequest, owner: str, name: str) -> HttpResponseBase:
    repository, claimant = _open(request, owner, name, Role.READ), claimant_of(request)
    try:
        with admit("intake", claimant):
            asked = FetchRequest(Body(request))
        return answer_fetch(Fetch(repository, _version(request), asked), claimant)
    except (GitError, pktline.ProtocolError) as error:
        return HttpResponse(pktline.error(_logged(error)), "application/x-git-upload-pack-result")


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

    return Push(Body(request), user, claimant_of(request)).answer(target)


def _open(request: HttpRequest, owner: str, name: str, needed: Role) -> Repository:
    caller = caller_of(request)
    try:
        repository = repository_for(caller, owner, name, needed)
    except NotFound:
        caller.require()  # Git sends credentials only when asked.
        raise NotFound("Repository not found, or your token cannot read it.") from None
    charge_anonymous_git(request)
    return repository


def _push_target(request: HttpRequest, owner: str, name: str) -> Repository | None:
    """Return None for a repository that this push would create."""
    caller = caller_of(request)
    try:
        return _open(request, owner, name, Role.WRITE)
    except NotFound:
        if caller.require().login.lower() != owner.lower():
            raise
    caller.require(Scope.WRITE)
    # A repository made now would also take the name from everyone who still uses it.
    moved = FormerName.objects.filter(owner=caller.require(), repository__deleted_at=None)
    if moved.filter(name=name.lower().removesuffix(".git")).exists():
        raise NotFound(
            "This repository has moved to where your token cannot read it. "
            f"To use its name again, make a new one at {settings.FORGE_URL}/new"
        )
    clean_name(name)
    return None


def _logged(error: Exception) -> str:
    log.warning("a fetch failed", error=str(error))
    return pktline.printable(str(error).removeprefix("fatal: ")).decode()


def _version(request: HttpRequest) -> int:
    return 2 if "version=2" in request.headers.get("Git-Protocol", "").split(":") else 0
