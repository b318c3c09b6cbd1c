from typing import Any

from api.openapi.describing import get
from api.openapi.views import Document

TITLE = "Meta"

OPERATIONS = [get(Document, "Get this API's OpenAPI document", dict[str, Any])]
