"""See that a fence really holds on this machine, before any broken code relies on it."""

import functools
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import closing

from twinhook.process.fence.rules import FenceRules, NoFence

_LIMIT = 30.0


@functools.cache
def require_fence() -> None:
    """Raise `NoFence` unless a fence lets an allowed write through, and stops and names a write and a connection."""
    if sys.platform != "linux":
        raise NoFence("the fence needs Linux")
    from twinhook.process.fence import seccomp

    if not seccomp.kernel_can_listen():
        raise NoFence(f"the fence needs Linux 5.5 or later, and this is {os.uname().release}")
    try:
        with tempfile.TemporaryDirectory(prefix="twinhook-") as folder:
            fault = _first_fault(os.path.realpath(folder))
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoFence(f"its self-test could not run ({error})") from error
    if fault:
        raise NoFence(f"in its self-test, {fault}")


def _first_fault(folder: str) -> str | None:
    from twinhook.process.fence.fence import Fence

    inside, outside = os.path.join(folder, "inside"), os.path.join(folder, "outside")
    # A child process writes, because a security policy may keep twinhook from reading another process's calls.
    writer = ["/bin/sh", "-c", ': > "$0"; : > "$1"', inside, outside]
    with (
        closing(Fence(FenceRules(paths=(inside,)))) as fence,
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
