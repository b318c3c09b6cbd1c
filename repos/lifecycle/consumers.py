from datetime import timedelta

from forge.outbox.registry import routine
from repos.lifecycle import deleted_owners as deleted_owners  # It declares steps.
from repos.lifecycle import summarizing as summarizing  # It declares a consumer.
from repos.lifecycle.copies import remove_unfinished_copies
from repos.lifecycle.purging import is_any_due, purge_due

routine(every=timedelta(seconds=5), only_if=is_any_due)(purge_due)
routine(every=timedelta(hours=6))(remove_unfinished_copies)
