"""What a speed contest is. Each module in `contests/` lists its own in `CONTESTS`."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Timing:
    """A contender's time, and the plain data by which its answer is judged."""

    seconds: float
    answer: Any = None
    peak_bytes: int = 0  # of the contender's process; the runner fills it in


@dataclass(frozen=True)
class Contest:
    """One piece of work, done by us and by peers, each in a process of its own."""

    name: str
    work: str
    ours: Callable[[], Timing]
    peers: dict[str, Callable[[], Timing]] = field(default_factory=dict)
    # The least that the fastest peer's time, divided by ours, should be.
    target: float | None = None
    # From our timing and the fastest peer's (None without peers): is ours as good, and the figures.
    judge: Callable[[Timing, Any], tuple[bool, str]] | None = None


def timed(
    work: Callable[[], Any], *, repeats: int = 3, warm_up: Callable[[], Any] | None = None
) -> tuple[float, Any]:
    """The best time of `work` and its last result, after a call of `warm_up` (default: `work`)."""
    (warm_up or work)()
    best, result = float("inf"), None
    for _ in range(repeats):
        result = None  # so that two results never add up in the peak memory
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result
