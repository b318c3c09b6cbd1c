"""Lets a later app hear that someone has looked at an issue."""

from collections.abc import Callable

from forge.accounts.models import User
from repos.issues.models import Issue

Listener = Callable[[User, Issue], None]

_listeners: list[Listener] = []


def on_visit(listener: Listener) -> Listener:
    _listeners.append(listener)
    return listener


def visit(user: User, issue: Issue) -> None:
    for listener in _listeners:
        listener(user, issue)
