"""Measure the memory that a world's processes hold, and stop them at a limit."""

import contextlib
import functools
import time
from collections.abc import Callable, Sequence

import psutil

_MULTIPLE = 10
_LEAST = 2 << 30
"""A baseline may be too quick to measure, or find a build ready that a mutant has to make again."""
_SHARE_OF_MACHINE = 0.9
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0
_PAUSE_PER_COST = 50
"""A pause is this many times as long as the measuring before it."""


class OutOfMemory(Exception):
    """The processes have passed their limit."""


def default_limit(baseline_peak: int | None) -> int:
    """The limit in bytes for a control with no `memory`. A world with no baseline gets most of the machine."""
    machine = _machine_memory()
    most = int(machine * _SHARE_OF_MACHINE)
    if baseline_peak is None:
        return most
    return min(most, max(_MULTIPLE * baseline_peak, min(_LEAST, machine // 2)))


@functools.cache
def _machine_memory() -> int:
    return psutil.virtual_memory().total


class MemoryWatch:
    """One for each world, so that its `setup` and its control share a limit and a peak."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.peak = 0
        self._next_look = time.monotonic() + _SHORTEST_PAUSE

    def check(self, find: Callable[[], Sequence[psutil.Process]]) -> None:
        """Measure if it is time to. Past the limit, kill the largest process and raise `OutOfMemory`."""
        if time.monotonic() < self._next_look:
            return
        began = time.thread_time()
        sizes = {process: _resident(process) for process in find()}
        if sum(sizes.values()) > self.limit:
            sizes = {process: _proportional(process) for process in sizes}
        held = sum(sizes.values())
        self.peak = max(self.peak, held)
        pause = _PAUSE_PER_COST * (time.thread_time() - began)
        self._next_look = time.monotonic() + min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        if held > self.limit:
            with contextlib.suppress(psutil.Error):  # The usual grace after SIGTERM would let it grow further.
                max(sizes, key=sizes.__getitem__).kill()
            raise OutOfMemory


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _proportional(process: psutil.Process) -> int:
    """Its memory with shared pages split among their users. Slower to read, but forks are not counted twice."""
    try:
        details = process.memory_full_info()
    except psutil.Error:
        return _resident(process)
    return int(getattr(details, "pss", details.uss))  # Only Linux has pss.
