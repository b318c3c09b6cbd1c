import os

import django
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest


class Request(WSGIRequest):
    """Forms and queries are UTF-8. Django would use any codec that a client names, even hex."""

    encoding = property(lambda _: "utf-8", lambda *_: None)


class Application(WSGIHandler):
    request_class = Request


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forge.settings")
django.setup(set_prefix=False)
application = Application()
