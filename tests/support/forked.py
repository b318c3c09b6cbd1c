"""Starts the `forge` command by a fork from a process that has done its imports already.

Those are most of a start's cost, and the tests start it hundreds of times. Forge's code reads the
settings as it loads, so it is preloaded only for the shared site's, and for those that will
recur. With any others, only the libraries are.
"""

import atexit
import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

MANAGE = str(Path(__file__).resolve().parents[2] / "manage.py")
POLL_SECONDS = 0.01
LIBRARIES = [
    *("aiohttp.web", "celery.app.base", "celery.apps.worker", "celery.worker.consumer", "environ"),
    *("bs4", "cryptography.fernet", "gunicorn.app.wsgiapp", "httpcore", "jwt"),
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
    *("asyncssh", "docutils.core", "graphql", "lark", "nacl.public", "pysequoia", "re2"),
]

forkserver = multiprocessing.get_context("forkserver")
forkserver.set_forkserver_preload(LIBRARIES)


def _load_libraries():
    from django.conf import settings
    from django.contrib.auth.hashers import PBKDF2PasswordHasher

    assert not settings.configured, "one of the libraries has read the settings too early"
    PBKDF2PasswordHasher.iterations = 1  # As in conftest.py.
    sys.dont_write_bytecode = False


def _load_models():
    import django

    _load_libraries()
    os.environ["DJANGO_SETTINGS_MODULE"] = "forge.settings"
    django.setup()


def _load_everything():
    from django.db.migrations.loader import MigrationLoader
    from django.template import engines
    from django.urls import get_resolver

    _load_models()
    import_module("forge.runtime.management.commands.serve")
    MigrationLoader(connection=None)
    get_resolver().reverse_dict  # noqa: B018 - imports every view
    for folder in map(Path, engines["django"].template_dirs):
        if "site-packages" not in folder.parts:
            for file in folder.rglob("*.html"):
                engines["django"].get_template(str(file.relative_to(folder)))


def _become(arguments, environment, directory, stdout, stderr):
    for descriptor, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(directory)
    if arguments[0] == "-m":
        sys.argv = list(arguments[1:])
        runpy.run_module(arguments[1], run_name="__main__")
    else:
        sys.argv = list(arguments)
        runpy.run_path(arguments[0], run_name="__main__")


def _serve_forks(pipe, load, settings):
    for name in _settings_in(os.environ):
        del os.environ[name]
    os.environ.update(settings)
    gc.freeze()  # Or the collector would touch, and so copy, all that was imported.
    load()
    gc.freeze()
    children = {}
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while True:
            match pipe.recv():
                case "start", command:
                    child = multiprocessing.get_context("fork").Process(
                        target=_become, args=command
                    )
                    child.start()
                    children[child.pid] = child
                    pipe.send(child.pid)
                case "poll", pid:
                    pipe.send(status := children[pid].exitcode)
                    if status is not None:
                        children.pop(pid).close()
    os._exit(0)  # Returning would wait for any child that a test has left running.


class Parent:
    """A process that has loaded what its children share, and forks one when asked."""

    def __init__(self, load, settings):
        self._pipe, theirs = forkserver.Pipe()
        self._turn = threading.Lock()
        forkserver.Process(target=_serve_forks, args=(theirs, load, dict(settings))).start()
        theirs.close()
        atexit.register(self._pipe.close)

    def ask(self, *request):
        with self._turn:
            self._pipe.send(request)
            return self._pipe.recv()


_parent = cache(Parent)


def _settings_in(environment):
    return {name: value for name, value in environment.items() if name.startswith("FORGE_")}


def _parent_for(arguments, environment, will_recur):
    settings = _settings_in(environment)
    if will_recur or (settings and settings == _settings_in(os.environ)):
        if arguments[0] == MANAGE:
            return _parent(_load_everything, frozenset(settings.items()))
        # A fault must be planted before the views import what it replaces.
        if list(arguments[:2]) == ["-m", "tests.support.faults"]:
            return _parent(_load_models, frozenset(settings.items()))
    return _parent(_load_libraries, frozenset())


class Forked:
    """Stands in for Popen([python, *arguments]). Its output goes to files."""

    def __init__(self, arguments, environment, directory, stdout, stderr, *, will_recur=False):
        stdout.touch()
        stderr.touch()
        self._parent, self._status = _parent_for(arguments, environment, will_recur), None
        self._polling = threading.Lock()
        self.pid = self._parent.ask("start", (arguments, environment, directory, stdout, stderr))

    def poll(self):
        with self._polling:
            if self._status is None:
                self._status = self._parent.ask("poll", self.pid)
        return self._status

    def wait(self, timeout=None):
        start = time.monotonic()
        while self.poll() is None:
            if timeout is not None and time.monotonic() - start > timeout:
                raise subprocess.TimeoutExpired("forge", timeout)
            time.sleep(POLL_SECONDS)
        return self._status

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
