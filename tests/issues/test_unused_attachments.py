import hashlib
import importlib
import os
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import transaction
from django.db.models import F

from repos.git.layout import upkeep_held_off
from repos.issues.actions import edit_issue, open_issue
from repos.issues.attachments import delete_attachment
from repos.issues.comments import add_comment, delete_comment
from repos.issues.milestones import create_milestone
from repos.issues.unused_attachments import sweep_attachments
from repos.repositories.models import Repository, storage_root
from tests.support.audit import audited
from tests.support.issues import attachment_files, upload
from tests.support.pulls import open_pull
from tests.support.releases import release
from tests.support.reviews import on_line, review

pytestmark = pytest.mark.both_databases("searches every text, and migrates")


def sweep_after(repository, days):
    repository.attachments.update(unused_since=F("unused_since") - timedelta(days=days))
    list(sweep_attachments())
    return repository.attachments.count()


def test_the_sweep_keeps_whatever_any_text_links_to(work, owner, repository):
    def link():
        return upload(owner, repository, b"text").json()["markdown"]

    other, caller = owner.create("other"), owner.caller
    issue = open_issue(caller, other, title="Elsewhere", body=link())
    edit_issue(caller, issue, body=link())
    add_comment(caller, issue, body=link())
    create_milestone(caller, other, title="1.0", description=link())
    release(owner, other, draft=True, body=link())
    pull = open_pull(owner, repository, work, "topic", {"a.txt": "one\n"})
    assert review(owner, pull, body=link(), comments=[on_line(1, link())]).is_success
    work.push_commit({"NOTES.md": link()}, f"Add notes\n\n{link()}")
    work.push_commit({"NOTES.md": link()})  # The first is now only in the history.
    work.commit({"NOTES.md": link()})
    work.git("push", "origin", "HEAD:refs/tags/v1")
    used = attachment_files(repository)
    link()

    assert [sweep_after(repository, days) for days in (0, 6, 1)] == [12, 12, 11]
    assert attachment_files(repository) == used
    assert audited(repository).count("attachment.delete") == 1


def test_the_week_begins_when_the_last_link_goes(work, owner, repository):
    link = upload(owner, repository, b"text").json()["markdown"]
    repository.attachments.update(created_at=F("created_at") - timedelta(days=400))
    assert sweep_after(repository, 0) == 1
    assert "unused, and kept until" in owner.pages.get("/settings/attachments").text

    draft = add_comment(owner.caller, open_issue(owner.caller, repository, title="A"), body=link)
    assert sweep_after(repository, 30) == 1
    delete_comment(owner.caller, draft)
    assert [sweep_after(repository, days) for days in (30, 7)] == [1, 0]


def test_a_file_that_is_deleted_during_a_backup_stays_until_the_sweep(server, owner, repository):
    upload(owner, repository, b"gone", b"kept")
    with upkeep_held_off(storage_root(), lambda: None):
        delete_attachment(owner.caller, repository.attachments.first())
    assert len(attachment_files(repository)) == 2

    for file in attachment_files(repository):
        os.utime(file, (0, 0))
    list(sweep_attachments())
    assert attachment_files(repository) == [repository.attachments.get().path]


def test_the_upgrade_measures_attachments_and_bears_a_lost_file(server, owner, repository):
    upload(owner, repository, b"kept", b"lost!")
    repository.attachments.get(size=5).path.unlink()
    repository.attachments.update(sha256="")
    migration = importlib.import_module("repos.issues.migrations.0005_measure_attachments")

    with transaction.atomic():
        Repository.objects.filter(pk=repository.pk).update(size_bytes=100)
        migration.measure(apps, None)
        repository.refresh_from_db()
        digests = list(repository.attachments.order_by("size").values_list("sha256", flat=True))
        transaction.set_rollback(True)  # Other tests' repositories are measured already.

    assert (repository.size_bytes, digests) == (109, [hashlib.sha256(b"kept").hexdigest(), ""])


def test_the_sweep_leaves_what_is_older_than_itself(server, owner, repository):
    upload(owner, repository, b"Only a page elsewhere links to this.")
    repository.attachments.update(is_kept=True)
    assert [sweep_after(repository, days) for days in (0, 30)] == [1, 1]
