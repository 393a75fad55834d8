"""Choose this system's fence, and see that it really holds before any broken code relies on it."""

import functools
import os
import subprocess
import sys
import tempfile
from typing import Protocol

from twinhook.errors import NoFence
from twinhook.process.backend import Backend
from twinhook.process.fence.rules import FenceRules


class SystemFences(Protocol):
    """What each system's `Fences` can do."""

    def around(self, inner: Backend, rules: FenceRules | None, traces: bool) -> Backend:
        """Put a fence around a backend. With no `rules` it refuses nothing. Raises `NoFence` if it cannot trace."""

    def close(self) -> None: ...


def fences() -> SystemFences:
    """Raises `NoFence` unless this system's fence passes its self-test."""
    return _tested()()


def require_fence() -> None:
    _tested()


@functools.cache
def _tested() -> type[SystemFences]:
    if sys.platform == "linux":
        from twinhook.process.fence.linux import Fences, first_fault
    elif sys.platform == "darwin":
        from twinhook.process.fence.macos import SeatbeltFences as Fences
        from twinhook.process.fence.macos import first_fault
    else:
        raise NoFence("the fence needs Linux or macOS")
    try:
        with tempfile.TemporaryDirectory(prefix="twinhook-") as folder:
            fault = first_fault(os.path.realpath(folder))
    except (OSError, subprocess.SubprocessError) as error:
        raise NoFence(f"its self-test could not run ({error})") from error
    if fault:
        raise NoFence(f"in its self-test, {fault}")
    return Fences
