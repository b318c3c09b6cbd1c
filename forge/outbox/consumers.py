from datetime import timedelta

from forge.outbox import retention
from forge.outbox.registry import routine

routine(every=timedelta(minutes=10))(retention.tidy)
