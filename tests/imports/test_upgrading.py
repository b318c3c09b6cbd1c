"""An import that the first release began goes on after an upgrade."""

from importlib import import_module

import pytest
from django.apps import apps

from repos.imports.consumers import queue_turn
from repos.imports.credentials import Credentials
from repos.imports.models import Baseline, SourceRow
from repos.repositories.models import Repository

migration = import_module("repos.imports.migrations.0007_rows_of_unfinished_imports")


@pytest.mark.both_databases("it migrates")
def test_an_unfinished_import_goes_on_and_brings_nothing_twice(move, owner):
    move.write("milestones", title="First")
    move.write("issues", title="Early", milestone=1)
    move.write("issues/1/comments", body="Early too")
    move.start()
    job = move.jobs.get()
    # That release kept rows for comments alone, and no record of what the source had said.
    rows = SourceRow.objects.filter(job=job)
    rows.exclude(kind="comment").delete()
    rows.update(parent=0, said={})
    Baseline.objects.filter(job=job).delete()
    job.tallies.all().delete()
    Repository.objects.filter(pk=job.repository_id).update(is_importing=True)
    move.jobs.update(
        state="running",
        step="issues",
        cursor={},
        learnt={"git_url": job.learnt["git_url"]},
        can_catch_up=False,
        encrypted_credentials=Credentials(token=owner.token).encrypted,
    )
    move.write("issues", title="Late", milestone=1)
    move.write("issues/1/comments", body="Late too")

    migration.add_rows(apps, None)
    queue_turn(job.repository_id)

    move.ended("complete")
    issues = [(i["number"], i["milestone"]["title"], i["comments"]) for i in move.get("issues")]
    assert issues == [(2, "First", 0), (1, "First", 2)]
    assert [each["body"] for each in move.get("issues/1/comments")] == ["Early too", "Late too"]
