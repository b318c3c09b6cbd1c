"""Caches what depends only on object ids. Callers have checked access before they get here."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from forge.runtime.memo import remembered
from repos.repositories.models import Repository

P = ParamSpec("P")
T = TypeVar("T")


def by_id(
    function: Callable[Concatenate[Repository, P], T],
) -> Callable[Concatenate[Repository, P], T]:
    """The key holds the repository, so an id that is known from another one reveals nothing.

    It also holds the other arguments' `repr`, which must say all that the result depends on.
    """

    @wraps(function)
    def cached(repository: Repository, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (repository.cache_key, function.__module__, function.__name__, args, kwargs)
        return remembered(ascii(key), lambda: function(repository, *args, **kwargs))

    return cached
