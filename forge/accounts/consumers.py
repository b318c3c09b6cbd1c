from datetime import timedelta

from forge.accounts.erasure import audit_log as audit_log  # These two declare steps.
from forge.accounts.erasure import records as records
from forge.accounts.erasure.running import erase_deleted_accounts
from forge.accounts.models import Erasure
from forge.db.prepared import any_among
from forge.outbox.registry import routine

routine(every=timedelta(seconds=5), only_if=any_among(Erasure.objects.all))(erase_deleted_accounts)
