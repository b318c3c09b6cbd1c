"""What must still hold when a mail leaves, which may be long after it was queued."""

from collections.abc import Callable
from typing import Any, ParamSpec

P = ParamSpec("P")

# A check's name and its arguments, as JSON values.
Condition = dict[str, Any]

_checks: dict[str, Callable[..., bool]] = {}


def condition(name: str) -> Callable[[Callable[P, bool]], Callable[P, Condition]]:
    """Declare a check. Calling it then gives a mail's `only_if`. Its name must never change."""

    def declare(check: Callable[P, bool]) -> Callable[P, Condition]:
        _checks[name] = check
        return lambda *args, **kwargs: {"name": name, "args": args, "kwargs": kwargs}

    return declare


def holds(stored: Condition) -> bool:
    return _checks[stored["name"]](*stored["args"], **stored["kwargs"])
