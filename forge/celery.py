"""The Celery application. Its broker carries only wake-ups, so wiping it loses nothing."""

from importlib import import_module

from celery import Celery
from django.conf import settings

# Celery's Django fix-up would close the database connection after every task.
app = Celery("forge", fixups=())
app.config_from_object(settings, namespace="CELERY")

LOADED_ON_FIRST_USE = (
    *("celery.app.control", "celery.app.events", "celery.app.log", "celery.concurrency.thread"),
    *("celery.worker.autoscale", "celery.worker.components", "celery.worker.consumer"),
    *("celery.worker.strategy", "celery.loaders.app", "kombu.transport.virtual"),
    *("celery.events", "celery.worker.consumer.delayed_delivery"),
)


def warm_up() -> None:
    """Do before a fork what each child would do for itself. This opens no connection."""
    for module in LOADED_ON_FIRST_USE:
        import_module(module)
    app.finalize()
    app.backend, app.amqp  # noqa: B018 - each is made on first use
