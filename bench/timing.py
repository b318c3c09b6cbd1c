"""Taking times, and putting them in tables."""

import math
import time
from collections.abc import Callable, Sequence
from statistics import median


def seconds_for(work: Callable[..., object], *arguments: object) -> float:
    start = time.monotonic()
    work(*arguments)
    return time.monotonic() - start


def percentile(samples: Sequence[float], rank: int) -> float:
    """By nearest rank, so of fewer than 100 samples the 99th is the slowest."""
    return sorted(samples)[math.ceil(len(samples) * rank / 100) - 1]


def shown(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{int(seconds < 0.02)}f} ms"


def spread(samples: Sequence[float]) -> str:
    return f"{shown(median(samples))}; {shown(percentile(samples, 99))}"


def heading(*columns: str) -> None:
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
