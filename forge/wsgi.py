import os
from typing import Any

import django
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest

from forge.admission.trickle import refuse_a_trickle


class Request(WSGIRequest):
    """Forms and queries are UTF-8. Django would use any codec that a client names, even hex."""

    encoding = property(lambda _: "utf-8", lambda *_: None)


class Application(WSGIHandler):
    request_class = Request

    def __call__(self, environ: Any, start_response: Any) -> Any:
        refuse_a_trickle(environ)
        return super().__call__(environ, start_response)


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forge.settings")
django.setup(set_prefix=False)
application = Application()
