"""Deal out work so that a worker gets the same items in every run, unless it would else be idle.

A build cache that goes by content, as Go's does, still knows a mutant only under the path of the copy that built it.
"""

import threading
from collections import deque
from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Lanes(Generic[T]):
    """One queue of items for each worker."""

    def __init__(self, items: Sequence[T], workers: Sequence[Hashable]) -> None:
        self._lanes = {worker: deque(items[number :: len(workers)]) for number, worker in enumerate(workers)}
        self._lock = threading.Lock()

    def take(self, worker: Hashable) -> T:
        """Give the worker's next item, or if it has none left, the last of the longest lane."""
        with self._lock:
            own = self._lanes[worker]
            return own.popleft() if own else max(self._lanes.values(), key=len).pop()
