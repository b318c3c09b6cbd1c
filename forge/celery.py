"""The Celery application. Its broker carries only wake-ups, so wiping it loses nothing."""

from celery import Celery
from django.conf import settings

# Celery's Django fix-up would close the database connection after every task.
app = Celery("forge", fixups=())
app.config_from_object(settings, namespace="CELERY")
