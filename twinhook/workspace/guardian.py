"""Clean up after a twinhook that was killed: end its controls, restore the tree, run the teardowns."""

import contextlib
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import psutil

from twinhook.errors import TreeError
from twinhook.process.termination import end, related
from twinhook.workspace.lock import tree_lock
from twinhook.workspace.recovery import recover_for_killed
from twinhook.workspace.state import State

_TEARDOWN_LIMIT = 300


def take_over(root: str, mark: str, notes: bytes) -> None:
    held = _still_held(notes)
    sessions = {key for key in held if isinstance(key, int)}
    own = os.getpid()

    def members() -> list[psutil.Process]:
        return related(
            (pid for pid in psutil.pids() if pid != own), sessions, lambda process: mark in process.environ()
        )

    end(members)
    state = State.of(Path(root))
    # Whoever else holds the lock has recovered already.
    with contextlib.suppress(TreeError, OSError), tree_lock(state, "restoring", patience=1.0):
        recover_for_killed(state)
    for teardown in filter(None, held.values()):
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            env = teardown["env"] | {mark: "teardown"}
            subprocess.run(teardown["argv"], cwd=teardown["cwd"], env=env, timeout=_TEARDOWN_LIMIT, check=False)
    end(members)


def _still_held(notes: bytes) -> dict[int | str, Any]:
    held: dict[int | str, Any] = {}
    for line in notes.splitlines():
        with contextlib.suppress(ValueError):  # A note may be cut short.
            note = json.loads(line)
            if "hold" in note:
                held[note["hold"]] = note["teardown"]
            else:
                held.pop(note["release"], None)
    return held
