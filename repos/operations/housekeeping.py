"""Keeps a repository fast, and frees the space of what nothing needs."""

from datetime import timedelta

from django.db.models import Sum
from django.utils import timezone

from forge.db.connections import release_connection
from repos.git import layout, lineage, packs, quarantine
from repos.git.names import ZERO_ID
from repos.pulls.models import MERGE_REFS, PullRequest, Thread, Version
from repos.refs.files import sync_files
from repos.repositories.models import Repository

# For this long, whatever a force push or a deletion left behind can be brought back.
REF_LOG_HOLDS = timedelta(days=90)
YOUNG_OBJECTS_STAY = timedelta(days=1)
REPACK_AT_PACKS = 10
MAX_PACKS = 50
REPACK_AT_BYTES = 4 << 20
PRUNE_EVERY = timedelta(days=30)


def housekeep_if_due(repository: Repository) -> None:
    release_connection()
    if has_grown(repository):
        last_pruned = repository.pruned_at or repository.created_at
        # Waiting for a backup would hold a thread for hours. The next push asks again.
        with layout.unless_backing_up(repository.git) as is_free:
            if is_free:
                housekeep(repository, prune=timezone.now() - last_pruned > PRUNE_EVERY)


def _packs_before_repack(repository: Repository) -> int:
    """A repack writes the whole bitmap again, so a larger repository waits for more of them."""
    return min(REPACK_AT_PACKS + (repository.size_bytes >> 20), MAX_PACKS)


def housekeep(repository: Repository, *, prune: bool = False) -> None:
    """This is safe while the repository is in use. Pushes to it wait while it is pruned."""
    release_connection()
    with layout.locked(repository.git, layout.UPKEEP) as git:
        quarantine.remove_abandoned(git)
        packs.remove_unfinished(git)
        sync_files(repository, rewrite=True)
        release_connection()
        if prune:
            with layout.locked(git, "objects") as alone:
                roots = roots_of(repository)
                release_connection()
                packs.prune(alone, roots, older_than=timezone.now() - YOUNG_OBJECTS_STAY)
            Repository.objects.filter(pk=repository.pk).update(pruned_at=timezone.now())
            release_connection()
        else:
            packs.repack(git)
        packs.write_commit_graph(git)
        attached = repository.attachments.aggregate(bytes=Sum("size", default=0))["bytes"]
        size = layout.size_in_bytes(git) + attached
        Repository.objects.filter(pk=repository.pk).update(size_bytes=size)


def index_if_large(repository: Repository) -> None:
    """Write the bitmap and the commit-graph, which a backup leaves out, where they are of use."""
    if has_grown(repository):
        housekeep(repository)


def has_grown(repository: Repository) -> bool:
    sizes = packs.sizes_since_repack(repository.git)
    return len(sizes) >= _packs_before_repack(repository) or sum(sizes) >= REPACK_AT_BYTES


def roots_of(repository: Repository) -> set[str]:
    """What pruning must keep, with all that it reaches."""
    recent = repository.ref_log.filter(created_at__gte=timezone.now() - REF_LOG_HOLDS)
    recent = recent.exclude(MERGE_REFS)  # Nobody restores an old test merge.
    logged = {sha for pair in recent.values_list("old_sha", "new_sha").iterator() for sha in pair}
    versions = Version.objects.filter(pull__issue__repository=repository)
    pulls = PullRequest.objects.filter(issue__repository=repository)
    # In a stack, a comment's diff may start at a commit that Forge made and no version reaches.
    threads = Thread.objects.filter(pull__issue__repository=repository)
    kept = [
        *threads.values_list("base_id", "commit_id").distinct(),
        *versions.values_list("head_sha", "base_sha"),
        *pulls.values_list("base_sha", "merge_commit"),
    ]
    reviewed = {sha for pair in kept for sha in pair if sha}
    tips = set(repository.refs.values_list("sha", flat=True))
    return {*tips, *logged, *reviewed, *_tested_merges(repository)} - {ZERO_ID}


def _tested_merges(repository: Repository) -> set[str]:
    """A run that waits, or is run again, checks out its own, wherever the ref has since gone."""
    runs = repository.workflow_runs.filter(ref__startswith="refs/pull/")
    if not (commits := set(runs.values_list("sha", flat=True))):
        return commits
    release_connection()
    return set(lineage.present(repository.git, commits))  # A missing root would stop all pruning.
