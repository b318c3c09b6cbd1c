"""How an operation is described.

A shape is a type hint: a TypedDict, a list, a Literal, a union, `datetime`, `bytes` and so on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from rest_framework.views import APIView

T = TypeVar("T")


class Page(Generic[T]):
    """A list that takes `page` and `per_page`, and answers with `Link`."""


@dataclass(frozen=True)
class Operation:
    method: str
    endpoint: type[APIView]
    summary: str
    # A shape for 200, or a shape (or None) for each status. Without one, the status is 204.
    answer: Any = None
    _: KW_ONLY
    # The serializer that it reads, or a shape for each media type if the body is not JSON.
    body: Any = None
    # A serializer, a shape for each parameter, or a list of these.
    query: Any = ()
    # A shape for each media type that it answers with besides JSON, or instead if `answer` is None.
    media: Mapping[str, Any] = field(default_factory=dict)
    # Whether it is paged although it answers with no `Page`.
    paged: bool = False
    # Statuses beyond those that `api.openapi.responses` gives every operation of its kind.
    refusals: Sequence[int] = ()
    # A part of the path, where an endpoint has several routes that differ in meaning.
    at: str = ""
    notes: str = ""

    @property
    def answers(self) -> Mapping[int, Any]:
        if isinstance(self.answer, Mapping):
            return self.answer
        return {200 if self.answer or self.media else 204: self.answer}

    @property
    def is_paged(self) -> bool:
        return self.paged or getattr(self.answer, "__origin__", None) is Page


get = partial(Operation, "GET")
post = partial(Operation, "POST")
put = partial(Operation, "PUT")
patch = partial(Operation, "PATCH")
delete = partial(Operation, "DELETE")
