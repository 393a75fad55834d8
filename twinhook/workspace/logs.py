"""Name the log of each world, and keep those of the last few calls."""

import contextlib
import hashlib
import os
import re
import time
from pathlib import Path

from twinhook.workspace import files
from twinhook.workspace.state import State

CALLS_KEPT = 20


class Logs:
    """The folder of one call's logs."""

    def __init__(self, state: State) -> None:
        self.folder = state.logs / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.getpid()}"
        self._names: set[str] = set()
        """In lower case, because some disks do not tell `A.log` from `a.log`."""
        with contextlib.suppress(OSError):
            for old in sorted(state.logs.iterdir(), reverse=True)[CALLS_KEPT - 1 :]:
                files.delete(old)

    def next(self, control: str, world: str) -> Path:
        path = first = self.folder / _safe(control) / f"{_safe(world)}.log"
        number = 1
        while str(path).lower() in self._names:
            number += 1
            path = first.with_suffix(f".{number}.log")
        self._names.add(str(path).lower())
        return path


def _safe(name: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_.-]|^\.", "_", name)[:80]
    return name if plain == name else f"{plain}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"
