"""Where each client keeps its hooks, skills and MCP servers, and how it spells a hook."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

TIME_LIMIT = 600
"""The seconds after which a client gives up on the hook, and lets the agent stop."""
MOST_BLOCKS = 3


@dataclass(frozen=True)
class AgentClient:
    """Describes the files and the events of one client."""

    hooks: str
    start: str
    stop: str
    entry: Callable[[str], dict[str, Any]]
    """Makes an item of an event's list from a shell command."""
    skills: str
    mcp: str
    version: int | None = None
    """The format that its hooks file has to state."""
    remark: str = ""
    prelude: str = ""
    """Goes before the hook's command."""


def _grouped(command: str, timeout: int = TIME_LIMIT) -> dict[str, Any]:
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


CLIENTS = {
    "claude": AgentClient(
        ".claude/settings.json",
        "SessionStart",
        "Stop",
        _grouped,
        ".claude/skills",
        ".mcp.json",
        # The hook starts where the agent is, and from a submodule git would not lead to the launcher.
        prelude='cd "${CLAUDE_PROJECT_DIR:-.}"; ',
    ),
    "codex": AgentClient(
        ".codex/hooks.json",
        "SessionStart",
        "Stop",
        _grouped,
        ".agents/skills",
        ".codex/config.toml",
        remark="Codex skips a hook until you have trusted it there.",
    ),
    "gemini": AgentClient(
        ".gemini/settings.json",
        "SessionStart",
        "AfterAgent",
        lambda command: _grouped(command, TIME_LIMIT * 1000),
        ".agents/skills",
        ".gemini/settings.json",
    ),
    "copilot": AgentClient(
        ".github/hooks/twinhook.json",
        "sessionStart",
        "agentStop",
        lambda command: {"type": "command", "bash": command, "timeoutSec": TIME_LIMIT},
        ".github/skills",
        ".mcp.json",
        version=1,
    ),
    "cursor": AgentClient(
        ".cursor/hooks.json",
        "sessionStart",
        "stop",
        # Cursor counts follow-ups over a whole conversation, so any limit would end the gate. It has its own count.
        lambda command: {"command": command, "timeout": TIME_LIMIT, "loop_limit": None},
        ".cursor/skills",
        ".cursor/mcp.json",
        version=1,
    ),
}
