"""Starts the `forge` command by a fork from a process that has imported its libraries.

That import is most of a start's cost, and the tests start it hundreds of times. Forge's own code
and its settings are still loaded afresh each time.
"""

import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
from contextlib import suppress

LIBRARIES = [
    *("aiohttp.web", "celery.app.base", "celery.apps.worker", "celery.worker.consumer", "environ"),
    *("charset_normalizer", "cryptography.fernet", "gunicorn.app.wsgiapp", "httpcore", "jwt"),
    *("django.contrib.admin", "django.core.management", "django.db.migrations", "django.test"),
    *(
        "django.template.defaulttags",
        "django_stubs_ext",
        "django.views.generic",
        "django.core.mail",
    ),
    *("fido2.server", "prometheus_client", "psutil", "psycopg", "psycopg_pool", "pygments.lexers"),
    *("pytest", "qrcode", "redis", "requests", "structlog", "kombu.transport.redis", "oauthlib"),
    *("celery.app.amqp", "celery.app.control", "celery.backends.base", "celery.worker.components"),
    *("comrak", "csp.utils", "django.contrib.postgres.fields", "django.db.backends.sqlite3.base"),
    *("django.db.backends.postgresql.base", "django.db.migrations.executor", "nh3", "smtplib"),
    *("django.db.models.sql.compiler", "gunicorn.workers.gthread", "pygments.formatters.html"),
    *("statistics", "whitenoise.base", "xml.etree.ElementTree", "yaml", "gunicorn.glogging"),
]

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(LIBRARIES)


def _become(arguments, environment, directory, stdout, stderr):
    from django.conf import settings
    from django.contrib.auth.hashers import PBKDF2PasswordHasher

    PBKDF2PasswordHasher.iterations = 1  # As in conftest.py.

    for descriptor, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
    assert not settings.configured, "one of the libraries has read the settings too early"
    sys.dont_write_bytecode = False
    gc.freeze()  # Or the collector would touch, and so copy, all that was imported.
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(directory)
    if arguments[0] == "-m":
        sys.argv = list(arguments[1:])
        runpy.run_module(arguments[1], run_name="__main__")
    else:
        sys.argv = list(arguments)
        runpy.run_path(arguments[0], run_name="__main__")


class Forked:
    """Stands in for Popen([python, *arguments]). Its output goes to files."""

    def __init__(self, arguments, environment, directory, stdout, stderr):
        stdout.touch()
        stderr.touch()
        self._process = context.Process(
            target=_become, args=(arguments, environment, directory, stdout, stderr)
        )
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("forge", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
