"""Caches what depends only on object ids. Callers have checked access before they get here."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import cache, wraps
from typing import Concatenate, ParamSpec, TypeVar

from forge.runtime.memo import if_remembered, remembered
from repos.repositories.models import Repository

P = ParamSpec("P")
T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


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


def each_by_id(
    repository: Repository,
    kind: str,
    keys: Iterable[K],
    make: Callable[[Collection[K]], Mapping[K, T]],
) -> dict[K, T]:
    """As `by_id`, for results that are kept one by one, though cheaper to make together.

    `make` gets the keys whose results are not kept. A result depends only on `kind` and its key.
    """
    missing = dict.fromkeys(keys)
    made = cache(lambda: make(list(missing)))

    def one(key: K) -> T:
        return remembered(ascii((repository.cache_key, kind, key)), lambda: made()[key])

    found: dict[K, T] = {}
    for key in list(missing):
        with if_remembered():
            found[key] = one(key)
            del missing[key]
    return found | {key: one(key) for key in missing}
