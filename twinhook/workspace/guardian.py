"""Clean up after a twinhook that was killed: end its controls, restore the tree, run the teardowns."""

import contextlib
import json
from pathlib import Path
from typing import Any

from twinhook.errors import NoFence, TreeError
from twinhook.process.fence.rules import FenceRules
from twinhook.process.native import processes
from twinhook.process.start import Start
from twinhook.workspace.lock import tree_lock
from twinhook.workspace.recovery import recover_for_killed
from twinhook.workspace.state import State

_TEARDOWN_LIMIT = 300


def take_over(root: str, mark: str, notes: bytes) -> None:
    held = _still_held(notes)
    sessions = {key for key in held if isinstance(key, int)}
    processes.end_run(mark, sessions)
    state = State.of(Path(root))
    # Whoever else holds the lock has recovered already.
    with contextlib.suppress(TreeError, OSError), tree_lock(state, "restoring", patience=1.0):
        recover_for_killed(state)
    for teardown in filter(None, reversed(held.values())):  # What was started last ends first.
        with contextlib.suppress(OSError, NoFence):
            _tear_down(teardown, mark)
    processes.end_run(mark, sessions)


def _tear_down(teardown: dict[str, Any], mark: str) -> None:
    """Run a teardown inside the fence that it would have had. In a private copy it still meets the mutant."""
    fence = None
    if teardown["fence"]:
        from twinhook.process.fence.fence import Fence  # Late: it can be imported only on Linux.

        fence = Fence(FenceRules(**teardown["fence"]))
    Start(teardown["argv"], Path(teardown["cwd"]), teardown["env"], fence).run_to_clean_up(_TEARDOWN_LIMIT, mark)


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
