"""A figure has a target, which it may not have reached, and a bound, past which it has got worse.

Most bounds lie a third or more beyond the figures reached, on Celery's history and on the generated
one, since a machine's speed varies by that much.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple


class Target(NamedTuple):
    """More is better unless the bound is above the aim."""

    aim: float
    bound: float

    def __str__(self) -> str:
        return f"{self.aim:g}; {self.bound:g}"


@dataclass
class Score:
    short: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)

    def judge(self, what: str, figure: float, target: Target) -> None:
        better = 1 if target.bound <= target.aim else -1
        if better * figure < better * target.bound:
            self.failed.append(f"{what} is {figure:.3g}, past its bound of {target.bound:g}")
        elif better * figure < better * target.aim:
            self.short.append(f"{what} is {figure:.3g}, for a target of {target.aim:g}")


@contextmanager
def scoring() -> Iterator[Score]:
    """Name each figure that is short of its target, and exit with 1 if anything has failed."""
    yield (score := Score())
    print("", *(f"Short: {each}." for each in score.short), sep="\n")
    if score.failed:
        sys.exit("\n".join(f"FAILED: {each}." for each in score.failed))
