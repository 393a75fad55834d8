"""Start the guardian, and tell it what to clean up. If its pipe closes without a goodbye, twinhook was killed."""

import contextlib
import json
import os
import sys
import threading
from pathlib import Path
from typing import Any, Self

from twinhook.process.native import processes

# Until it is needed the guardian is this small, so it starts fast and costs no memory.
_WAIT = """
import sys
notes = sys.stdin.buffer.read()
if not notes.endswith(b"goodbye"):
    sys.path[:] = sys.argv[3:]
    from twinhook.workspace.guardian import take_over
    take_over(sys.argv[1], sys.argv[2], notes)
"""


class GuardianPipe:
    """This process's end of the pipe to its guardian."""

    adopts = False
    """Set by a program that has called `adopt_orphans` and starts no sessions of its own."""

    def __init__(self, root: Path) -> None:
        self.mark = f"TWINHOOK_RUN_{os.urandom(6).hex().upper()}"
        """The name of a variable that every process of this run has in its environment."""
        self._root = root
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        paths = [str(Path(__file__).parents[2]), *sys.path]
        self._guardian = processes.popen_apart(
            [sys.executable, "-I", "-S", "-c", _WAIT, str(self._root), self.mark, *paths]
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._guardian.communicate(b"goodbye")

    def hold(self, key: int | str, teardown: dict[str, Any] | None = None) -> None:
        """Leave the guardian a session to end, by its id, or a `teardown` to run."""
        self._send({"hold": key, "teardown": teardown})

    def release(self, key: int | str) -> None:
        self._send({"release": key})

    def _send(self, note: dict[str, Any]) -> None:
        assert self._guardian.stdin
        with self._lock, contextlib.suppress(OSError):  # Without it, the journal still holds.
            self._guardian.stdin.write(json.dumps(note).encode() + b"\n")
