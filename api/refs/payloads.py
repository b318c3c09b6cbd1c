"""The `push`, `create` and `delete` payloads for refs that have moved."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from api.core.representations import JSON, page_url
from api.git_data.representations import commit_page_url
from api.webhooks.context import INCOMPLETE, EventContext, Named, envelope
from forge.accounts.models import User
from forge.db.connections import release_connection
from repos.git import history
from repos.git.names import BRANCHES, TAGS, ZERO_ID
from repos.git.objects import Commit, Identity, reading
from repos.keys.addresses import accounts_by_address
from repos.refs.events import Move, RefsMoved
from repos.refs.models import Via
from repos.refs.queries import branch_tips_before
from repos.repositories.models import Repository

MAX_COMMITS = 100
MAX_FILES_FOR_EACH_COMMIT = 1000
MAX_MESSAGE_LENGTH = 16384
MOVES_FOR_EACH_READ = 50
REF_TYPES = {BRANCHES: "branch", TAGS: "tag"}

EVENTS = {
    "push": "a ref has moved",
    "create": "a branch or a tag is made",
    "delete": "a branch or a tag is deleted",
}
SOURCES = (RefsMoved,)


def payloads_for(context: EventContext) -> Iterator[Named]:
    event = context.event
    # A history that is copied here starts no builds.
    if isinstance(event, RefsMoved) and event.via not in (Via.FORK, Via.IMPORT):
        builder = RefPayloads(event, context.repository, context.actor, context.envelope())
        yield from builder.build(with_commits=context.with_commits)


def latest_push(repository: Repository) -> JSON | None:
    moves = repository.ref_log.exclude(new_sha=ZERO_ID).exclude(via__in=(Via.PULL, Via.QUEUE))
    last = moves.order_by("ref_version", "pk").last()
    if last is None:
        return None
    move = Move(name=last.name, old=last.old_sha, new=last.new_sha, forced=last.forced)
    event = RefsMoved(
        repository.pk, last.actor_id, last.via, last.ref_version, repository.default_branch, [move]
    )
    builder = RefPayloads(event, repository, last.actor, envelope(repository, last.actor))
    return next(body for name, _, body in builder.build(with_commits=True) if name == "push")


class Described(NamedTuple):
    """Commits as a payload shows them, by the id that led to each."""

    commits: dict[str, JSON]
    lacking: set[str]  # The ids for which git did not give everything.


@dataclass
class RefPayloads:
    event: RefsMoved
    repository: Repository
    actor: User
    common: JSON

    def build(self, *, with_commits: bool) -> Iterator[Named]:
        for start in range(0, len(self.event.moves), MOVES_FOR_EACH_READ):
            moves = self.event.moves[start : start + MOVES_FOR_EACH_READ]
            tips = {move["new"] for move in moves} - {ZERO_ID}
            heads = self._describe(tips) if with_commits else Described({}, tips)
            for move in moves:
                yield from self._creation_or_deletion(move)
                yield "push", move["name"], self._push(move, heads)

    def _creation_or_deletion(self, move: Move) -> Iterator[Named]:
        for prefix, ref_type in REF_TYPES.items():
            if not move["name"].startswith(prefix):
                continue
            ref = move["name"].removeprefix(prefix)
            body = {"ref": ref, "ref_type": ref_type, "pusher_type": "user", **self.common}
            if move["old"] == ZERO_ID:
                body["master_branch"] = self.event.default_branch
                body["description"] = self.repository.description or None
                yield "create", move["name"], body
            elif move["new"] == ZERO_ID:
                yield "delete", move["name"], body

    def _push(self, move: Move, heads: Described) -> JSON:
        head, is_branch = heads.commits.get(move["new"]), move["name"].startswith(BRANCHES)
        gained = self._gained(move) if head and is_branch else Described({}, set())
        commits = list(gained.commits.values())
        is_incomplete = gained.lacking if commits else move["new"] in heads.lacking
        return {
            "ref": move["name"],
            "before": move["old"],
            "after": move["new"],
            "created": move["old"] == ZERO_ID,
            "deleted": move["new"] == ZERO_ID,
            "forced": move["forced"],
            "base_ref": None,
            "compare": page_url(
                f"{self.repository}/compare/{move['old'][:12]}...{move['new'][:12]}"
            ),
            "commits": commits,
            "head_commit": commits[-1] if commits else head,
            "pusher": {"name": self.actor.handle, "email": self.actor.email},
            **(INCOMPLETE if is_incomplete else {}),
            **self.common,
            "repository": self._repository,
        }

    def _gained(self, move: Move) -> Described:
        """The commits that the branch gained; for a new branch, those that no other had."""
        git, tip, known = self.repository.git, move["new"], self._earlier_tips
        gained = distinct = (
            []
            if tip in known
            else history.newest_commits(git, tip, beyond=known, limit=MAX_COMMITS)
        )
        if move["old"] != ZERO_ID and known != {move["old"]}:
            gained = history.newest_commits(git, tip, beyond=[move["old"]], limit=MAX_COMMITS)
        found = self._describe(gained)
        for commit_id, body in found.commits.items():
            body["distinct"] = commit_id in distinct
        return found

    def _describe(self, ids: Collection[str]) -> Described:
        """Commits are read one at a time, and only what a payload shows is kept of each."""
        found, trees = Described({}, set()), {}
        if not ids:
            return found
        release_connection()
        with reading(self.repository.git) as reader:
            for each in ids:
                if (header := history.peeled(reader, each)) is None:
                    found.lacking.add(each)
                elif header.type == "commit":
                    commit = reader.commit(header.id)
                    found.commits[each] = self._commit(commit)
                    trees[each] = history.trees_of(reader, commit)
        changes, is_whole = history.changes(
            self.repository.git, trees.values(), limit=MAX_FILES_FOR_EACH_COMMIT
        )
        for each, pair in trees.items():
            found.commits[each] |= _files(changes[pair])
        if not is_whole:
            found.lacking.update(trees)
        _add_usernames(found.commits.values())
        return found

    def _commit(self, commit: Commit) -> JSON:
        return {
            "id": commit.id,
            "tree_id": commit.tree,
            "distinct": True,
            "message": commit.message[:MAX_MESSAGE_LENGTH],
            "timestamp": commit.committer.date.isoformat(),
            "url": commit_page_url(self.repository, commit.id),
            "author": _person(commit.author),
            "committer": _person(commit.committer),
        }

    @cached_property
    def _earlier_tips(self) -> set[str]:
        tips = branch_tips_before(self.repository, self.event.ref_version)
        release_connection()
        return tips

    @cached_property
    def _repository(self) -> JSON:
        """GitHub writes the repository differently in this one payload."""
        usual, repository = self.common["repository"], self.repository
        return {
            **usual,
            "owner": {**usual["owner"], "name": repository.owner.login, "email": None},
            "created_at": int(repository.created_at.timestamp()),
            "pushed_at": int((repository.pushed_at or repository.created_at).timestamp()),
            "default_branch": self.event.default_branch,
            "master_branch": self.event.default_branch,
        }


def _files(changes: Sequence[history.Change]) -> JSON:
    def paths(statuses: str) -> list[str]:
        return [path.decode(errors="replace") for status, path in changes if status in statuses]

    return {"added": paths("A"), "removed": paths("D"), "modified": paths("MT")}


def _person(identity: Identity) -> JSON:
    return {"name": identity.name, "email": identity.email}


def _add_usernames(commits: Iterable[JSON]) -> None:
    people = [commit[role] for commit in commits for role in ("author", "committer")]
    accounts = accounts_by_address(person["email"] for person in people)
    release_connection()
    for person in people:
        if user := accounts.get(person["email"].lower()):
            person["username"] = user.login
