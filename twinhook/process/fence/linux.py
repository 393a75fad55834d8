"""Start commands inside the fence of Linux."""

import contextlib
import os
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from twinhook.errors import NoFence
from twinhook.process.backend import Backend
from twinhook.process.fence import seccomp
from twinhook.process.fence.fence import Fence
from twinhook.process.fence.rules import Attempts, FenceRules, Fetching
from twinhook.process.group import ProcessGroup
from twinhook.process.start import Start

_LIMIT = 30.0


class Fences:
    """The fences of one worker. Controls with the same rules share one, and with it their warm servers."""

    def __init__(self) -> None:
        self._open: dict[tuple[FenceRules | None, bool], Fence] = {}

    def around(self, inner: Backend, rules: FenceRules | None, traces: bool) -> Backend:
        if (rules, traces) not in self._open:
            self._open[rules, traces] = Fence(rules, traces)
        return Fenced(inner, self._open[rules, traces])

    def close(self) -> None:
        for fence in self._open.values():
            fence.close()


class Fenced(Backend):
    """Puts a fence around another backend. A fence with no rules refuses nothing, and only watches."""

    def __init__(self, inner: Backend, fence: Fence) -> None:
        super().__init__(inner.env)
        self.isolation = inner.isolation
        self.traces = fence.traces
        self.is_container = inner.is_container
        self.is_fenced = fence.rules is not None
        self.may_collide_unseen = inner.may_collide_unseen and not self.is_fenced
        self.build_cache = inner.build_cache
        self._inner = inner
        self._fence = fence

    def confine(self, start: Start, scratch: Path) -> Start:
        return replace(self._inner.confine(start, scratch), fence=self._fence)

    @contextlib.contextmanager
    def with_services(self, group: ProcessGroup, folder: Path) -> Iterator[Backend]:
        with self._inner.with_services(group, folder) as inner:
            yield Fenced(inner, self._fence)

    @contextlib.contextmanager
    def watching(self, fetching: Fetching) -> Iterator[Attempts]:
        with self._fence.watching(fetching) as attempts:
            yield attempts


def first_fault(folder: str) -> str | None:
    """See that a fence lets an allowed write through, and stops and names a write and a connection."""
    if not seccomp.kernel_can_listen():
        raise NoFence(f"the fence needs Linux 5.5 or later, and this is {os.uname().release}")
    inside, outside = os.path.join(folder, "inside"), os.path.join(folder, "outside")
    # A child process writes, because a security policy may keep twinhook from reading another process's calls.
    writer = ["/bin/sh", "-c", ': > "$0"; : > "$1"', inside, outside]
    with (
        contextlib.closing(Fence(FenceRules(paths=(inside,)))) as fence,
        fence.watching() as attempts,
        socket.socket(socket.AF_UNIX) as server,
        socket.socket(socket.AF_UNIX) as client,
    ):
        server.bind(f"\0{os.path.basename(folder)}")
        server.listen()
        fence.call(lambda: subprocess.run(writer, env={}, capture_output=True, timeout=_LIMIT))
        has_connected = fence.call(lambda: client.connect_ex(server.getsockname())) == 0
    faults = {
        "an allowed write failed": not os.path.exists(inside),
        "a forbidden write was not stopped": os.path.exists(outside) or outside not in attempts.writes,
        "a forbidden connection was not stopped": has_connected or not attempts.connections,
    }
    return next((fault for fault, happened in faults.items() if happened), None)
