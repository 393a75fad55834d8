"""Remember where an agent's session began, and how its stops have gone."""

import contextlib
import hashlib
import time

import msgspec

from twinhook.mutations.changes import Blob
from twinhook.workspace import files
from twinhook.workspace.state import State

_KEPT_FOR = 14 * 86400
"""After two weeks git may prune a tree that nothing refers to."""


class AgentSession(msgspec.Struct):
    tree: str
    """All work, committed or not, at the start."""
    head: str | None
    began: int
    blocks: int = 0
    """How many stops in a row were refused."""
    settled: tuple[str, str | None] | None = None
    """The tree and the commit at which the agent was last allowed to stop."""
    unmended: str = ""
    """What the user was told about that work, if it was rejected."""
    told: list[str] = []
    """The waivers and warnings that the user knows of."""


class SessionFile:
    def __init__(self, state: State, client: str, session: str) -> None:
        """Some clients also run another's hooks, so each hook's entry keeps its own count."""
        name = hashlib.sha256(ascii((client, session)).encode()).hexdigest()[:32]
        self._path = state.folder / "agents" / f"{name}.json"

    def read(self) -> AgentSession | None:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._path.read_bytes(), type=AgentSession)
        return None

    def write(self, session: AgentSession) -> None:
        files.write(self._path, Blob(msgspec.json.encode(session)))

    def forget_old_ones(self) -> None:
        for path in self._path.parent.glob("*.json"):
            with contextlib.suppress(OSError):
                if path.stat().st_mtime < time.time() - _KEPT_FOR:
                    path.unlink()
