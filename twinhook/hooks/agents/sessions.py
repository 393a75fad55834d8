"""Remember where an agent's session began, and how its stops have gone."""

import contextlib
import hashlib
import json
import time
from pathlib import Path

import msgspec

from twinhook.git import staged, worktree
from twinhook.mutations.changes import Blob
from twinhook.workspace import files
from twinhook.workspace.copies import Snapshot

_KEPT_FOR = 14 * 86400
"""After two weeks git may prune a tree that nothing refers to."""


class AgentSession(msgspec.Struct):
    """Holds what the gate knows of one conversation. Work trees are named by their paths."""

    began: int
    starts: dict[str, Snapshot | None]
    """All work, committed or not, at the start. It is None for a work tree that the agent went into later."""
    blocks: int = 0
    """How many stops in a row were refused."""
    settled: dict[str, Snapshot] = {}
    """The work at which the agent was last allowed to stop."""
    unmended: str = ""
    """What the user was told about that work, if it was rejected."""
    told: list[str] = []
    """The waivers and warnings that the user knows of."""
    known_gaps: frozenset[str] = frozenset()
    """The functions with a gap for which the agent has been sent back."""
    is_mending_gaps: bool = False
    """That has happened since it was last allowed to stop."""
    background_commands: frozenset[str] = frozenset()
    """Those that were running at the last stop."""


class SessionFile:
    """Stores a session where every linked worktree and submodule of a project finds it."""

    def __init__(self, root: Path, client: str, session: str) -> None:
        """Some clients also run another's hooks, so each hook's entry keeps its own count."""
        name = hashlib.sha256(ascii((client, session)).encode()).hexdigest()[:32]
        self._path = staged.common_folder(worktree.outermost(root)) / "twinhook/agents" / f"{name}.json"

    def read(self) -> AgentSession | None:
        with contextlib.suppress(OSError, ValueError, msgspec.ValidationError):
            return msgspec.convert(json.loads(self._path.read_bytes()), AgentSession)
        return None

    def write(self, session: AgentSession) -> None:
        # msgspec's own JSON refuses a path that is not UTF-8.
        files.write(self._path, Blob(json.dumps(msgspec.to_builtins(session)).encode()))

    def forget_old_ones(self) -> None:
        for path in self._path.parent.glob("*.json"):
            with contextlib.suppress(OSError):
                if path.stat().st_mtime < time.time() - _KEPT_FOR:
                    path.unlink()
