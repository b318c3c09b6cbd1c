"""Makes an import's refs the same as its source's, except those that were changed here."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence

from django.db.models import Max, QuerySet

from repos.git import layout
from repos.git.names import BRANCHES, TAGS, ZERO_ID
from repos.imports import report
from repos.imports.announcing import announce_later
from repos.imports.models import Baseline
from repos.imports.packs import Unfit, arriving, follow_head, head_of
from repos.imports.source import Source, open_source
from repos.imports.steps import Run, Step
from repos.refs.models import Via
from repos.refs.queries import NAMES_FOR_EACH_QUERY, current_ids
from repos.refs.rules import judge
from repos.refs.updates import Update, Verdicts

KINDS = {BRANCHES: "branches", TAGS: "tags", "refs/notes/": "git notes"}
FOLDERS = tuple(KINDS)
PULLS = "refs/pull/"
PULL_KIND = "pull requests' commits"
BASELINE = "refs"
HEAD = "HEAD"  # Its baseline is the name of the default branch.


def fetch_refs(run: Run, also: Callable[[str], bool] = lambda name: False) -> None:
    """Follow the source's branches, tags and notes, and those under refs/pull/ that `also` picks.

    Called again, it fetches only what has changed. A ref that was changed here is left as it is.
    """
    run.report("Listing the source's refs")
    source = open_source(run, lambda name: name.startswith(FOLDERS) or also(name))
    taken = {"/".join(name.split("/")[:2]) for name in source.refs}
    if folders := ", ".join(f"{folder}/" for folder in sorted(source.others - taken)):
        run.note(f"Skipped what is no branch, tag or note, under {folders}")
    following = _Following(run, source)
    updates = following.updates()
    following.bring([each for each in updates if not each.name.startswith(PULLS)], Via.IMPORT)
    following.bring_pulls([each for each in updates if each.name.startswith(PULLS)])
    following.account()


def _fetch(run: Run) -> Iterator[None]:
    fetch_refs(run)
    yield


STEP = Step("history", "Branches and tags", _fetch)


class _Following:
    def __init__(self, run: Run, source: Source) -> None:
        self.run, self.source = run, source
        self.left: dict[str, str] = {}
        self.stored = {
            each["name"]: each["id"] for each in self._rows.values_list("digests", flat=True)
        }
        # What a pull mirror has brought meanwhile was not changed here.
        last = run.repository.ref_log.values("name").annotate(last=Max("pk")).values("last")
        mirrored = run.repository.ref_log.filter(via=Via.MIRROR, pk__in=last)
        self.mirrored = dict(mirrored.values_list("name", "new_sha"))
        # An import from before there were baselines has only its entries in the ref log.
        logged = run.repository.ref_log.filter(via=Via.IMPORT).order_by("pk")
        self.before = self.stored.copy() or dict(logged.values_list("name", "new_sha"))

    def updates(self) -> list[Update]:
        ours, theirs, updates = self._tips(), self.source.refs, []
        gone = [name for name in self.before if name.startswith(FOLDERS) and name not in theirs]
        for name in (*theirs, *gone):
            old, new = ours.get(name, ZERO_ID), theirs.get(name, ZERO_ID)
            if old == new:
                continue
            if old in (self.before.get(name, ZERO_ID), self.mirrored.get(name)):
                updates.append(Update(name, old, new))
            elif old == ZERO_ID:
                self.left[name] = "It was deleted here."
            else:
                there = "has deleted it" if new == ZERO_ID else f"has it at {new[:12]}"
                self.left[name] = f"It was moved here, and is kept. The source {there}."
        return updates

    def bring(self, updates: Sequence[Update], via: Via) -> None:
        run = self.run
        # A deletion needs no objects, and the default branch may have changed by its turn.
        deletions = [each for each in updates if each.deletes]
        verdicts, changes = judge(run.caller, run.repository, updates, atomic=False, via=via)
        changes = [*deletions, *(each for each in changes if not each.deletes)]
        self._leave({n: v for n, v in verdicts.items() if n in self.source.refs})
        if not changes:
            return
        with arriving(run, self.source, changes, via, self._tips().values()) as arrival:
            self._leave(arrival.refusals)
            arrival.quarantine.move_in()
            size = layout.size_in_bytes(run.repository.git)
            with run.checkpoint() as repository:
                repository.size_bytes = size
                repository.save(update_fields=["size_bytes"])
                announce_later(run.job, repository)
                self._follow_head({c.name for c in arrival.changes if not c.deletes})
                self._leave(verdicts := arrival.writer.try_to_move(arrival.changes))
                self._remember({c.name: c.new for c in arrival.changes if verdicts[c.name].ok})

    def bring_pulls(self, updates: Sequence[Update]) -> None:
        """Anyone can open a pull request, so halve them until one that is unfit stands alone."""
        try:
            self.bring(updates, Via.PULL)
        except Unfit as error:
            if len(updates) > 1:
                self.bring_pulls(updates[: len(updates) // 2])
                self.bring_pulls(updates[len(updates) // 2 :])
            else:
                self.left[updates[0].name] = str(error)
                self.run.note(f"Skipped {updates[0].name}. {error}")

    def account(self) -> None:
        run, theirs = self.run, self.source.refs
        with run.checkpoint():
            run.job.learnt["git_url"] = self.source.url
            self._follow_head(set())
            ours = self._tips()
            names = {*theirs, *(name for name in self.stored if name.startswith(FOLDERS))}
            same = [name for name in names if ours.get(name) == theirs.get(name)]
            self._remember({name: theirs.get(name, ZERO_ID) for name in same})
            for folder, kind in KINDS.items():
                report.forget(run, kind)
                listed = [name for name in theirs if name.startswith(folder)]
                if listed or folder in (BRANCHES, TAGS):
                    report.tally(run, kind, theirs=len(listed), ours=len(ours.keys() & listed))
            lacking = run.job.left_behind.filter(kind=PULL_KIND)
            for name in set(lacking.values_list("what", flat=True)).intersection(same):
                lacking.filter(what=name).delete()
            for name, why in self.left.items():
                kind = next((KINDS[each] for each in KINDS if name.startswith(each)), PULL_KIND)
                report.leave(run, kind, name, why)

    @property
    def _rows(self) -> QuerySet[Baseline]:
        return Baseline.objects.filter(job=self.run.job, kind=BASELINE)

    def _tips(self) -> dict[str, str]:
        return dict(self.run.repository.refs.values_list("name", "sha"))

    def _follow_head(self, coming: set[str]) -> None:
        (repository := self.run.repository).refresh_from_db()
        ours = repository.default_branch
        head = head_of(self.source, ours)
        if not head or not (
            BRANCHES + head in coming or current_ids(repository, [BRANCHES + head])
        ):
            return
        is_untouched = repository.is_importing or self.stored.get(HEAD) == ours
        if head != ours and is_untouched:
            follow_head(self.run.caller, repository, head)
        if head == repository.default_branch:
            self._remember({HEAD: head})

    def _remember(self, ids: Mapping[str, str]) -> None:
        """In bulk, since there may be 100,000. A name may be longer than a key."""
        new = [(name, id) for name, id in ids.items() if self.stored.get(name, ZERO_ID) != id]
        for start in range(0, len(new), NAMES_FOR_EACH_QUERY):
            rows = {
                hashlib.sha256(name.encode()).hexdigest(): {"name": name, "id": id}
                for name, id in new[start : start + NAMES_FOR_EACH_QUERY]
            }
            self._rows.filter(key__in=rows).delete()
            Baseline.objects.bulk_create(
                Baseline(job=self.run.job, kind=BASELINE, key=key, digests=row)
                for key, row in rows.items()
                if row["id"] != ZERO_ID
            )
        self.stored.update(new)

    def _leave(self, verdicts: Verdicts) -> None:
        for name, verdict in verdicts.items():
            if not verdict.ok:
                self.left[name] = f"It was refused: {verdict.refusal}."
                self.run.note(f"Skipped {name[:300]}: {verdict.refusal}.")
