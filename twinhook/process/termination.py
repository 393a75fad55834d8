"""Find the processes that a control left, and end them."""

import contextlib
import ctypes
import os
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterable

import psutil

GRACE = 0.5
"""Seconds between SIGTERM and SIGKILL."""
_GIVE_UP = 5.0
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Make this process the parent of every daemon that its controls detach. Only Linux can."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def related(
    pids: Iterable[int], sessions: Collection[int], claims: Callable[[psutil.Process], bool]
) -> list[psutil.Process]:
    """Those of `pids` that are in one of `sessions`, that `claims` accepts, or that descend from either."""
    found: dict[int, psutil.Process] = {}
    children: dict[int, list[psutil.Process]] = {}
    for pid in pids:
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            if os.getsid(pid) in sessions or claims(process):
                found[pid] = process
    parents = list(found)
    while parents:
        for child in children.pop(parents.pop(), []):
            found[child.pid] = child
            parents.append(child.pid)
    return list(found.values())


def end(find: Callable[[], list[psutil.Process]]) -> set[psutil.Process]:
    """Ask, then force, until `find` gives nothing alive; it is called again because the dying may fork."""
    started = time.monotonic()
    seen: set[psutil.Process] = set()
    while True:
        newcomers = set(find()) - seen
        seen |= newcomers
        living = [process for process in seen if _alive(process)]
        waited = time.monotonic() - started
        if not living or waited > _GIVE_UP:
            return seen
        for process in living:
            with contextlib.suppress(psutil.Error):
                if waited > GRACE:
                    process.kill()
                elif process in newcomers:
                    process.send_signal(signal.SIGTERM)
        time.sleep(0.005)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
