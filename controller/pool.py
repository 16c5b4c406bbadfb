"""A pool of numbers, for tags and service addresses."""

from __future__ import annotations

import heapq
import time
from collections import deque
from collections.abc import Callable, Iterable

# A barrier confirms a switch's tables, not its cache of recent flows, and packets may still sit in
# a queue. Were a tag reused at once, they could reach the slice that got it.
REST_SECONDS = 1.0


class Pool:
    """Hands out the lowest free number from 1 up. A freed number rests before it is used again."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._highest = 0
        self._free: list[int] = []
        self._resting: deque[tuple[float, int]] = deque()

    @property
    def in_use(self) -> int:
        """How many numbers are taken."""
        return self._highest - len(self._free) - len(self._resting)

    def take(self) -> int:
        """Take a number."""
        now = self._clock()
        while self._resting and self._resting[0][0] <= now:
            heapq.heappush(self._free, self._resting.popleft()[1])
        if self._free:
            return heapq.heappop(self._free)
        self._highest += 1
        return self._highest

    def give_back(self, numbers: Iterable[int]) -> None:
        """Free some numbers."""
        rested = self._clock() + REST_SECONDS
        self._resting.extend((rested, number) for number in numbers)
