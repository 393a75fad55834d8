"""Read what a client sends to a hook, and answer in its form."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

from twinhook.errors import UsageError
from twinhook.hooks.agents.clients import CLIENTS
from twinhook.hooks.settings_files import tables_in
from twinhook.reports.markup import visible

_MOST_BYTES = 16 << 20
_LONGEST = 9000
"""Claude Code cuts a string at 10,000 characters."""
_STARTS = {client.start.lower() for client in CLIENTS.values()}
_STOPS = {client.stop.lower() for client in CLIENTS.values()}
_MAY_NEVER_END = ("shell", "monitor")
"""The types of Claude Code's background tasks that run a command, which may be a server."""

Dialect = Literal["claude", "copilot", "cursor", "vscode"]
"""The form of a client's messages. Codex and Gemini use Claude Code's."""
HookAnswer = dict[str, Any]


@dataclass(frozen=True)
class AgentEvent:
    """Holds one call of a hook, in the same terms for all clients."""

    kind: Literal["start", "stop", "other"]
    session: str
    folders: tuple[Path, ...]
    """The project's folders, and then the one that the agent is in."""
    dialect: Dialect
    background_commands: frozenset[str]
    """The ids of the commands that the agent has left running."""
    awaits_agents: bool
    """Other agents work for this one in the background, and will wake it."""

    @property
    def reaches_user(self) -> bool:
        """Say whether the client shows a hook's `systemMessage`."""
        return self.dialect in ("claude", "vscode")


def read_event(stream: BinaryIO, client: str) -> AgentEvent:
    data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise UsageError(f"The client sent more than the limit of {_MOST_BYTES >> 20} MiB. Check the hook's entry.")
    advice = "`twinhook hook agent` reads one JSON object on standard input; see `twinhook install --agent`."
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The client's input is not JSON: {error}. {advice}") from None
    if not isinstance(fields, dict):
        raise UsageError(f"The client's input is no JSON object. {advice}")
    if "hookEventName" in fields:  # Some versions of VS Code.
        fields.setdefault("hook_event_name", fields["hookEventName"])
    session = fields.get("conversation_id") or fields.get("session_id") or fields.get("sessionId") or ""
    tasks = tables_in(fields.get("background_tasks"))
    commands = frozenset(str(task.get("id")) for task in tasks if task.get("type") in _MAY_NEVER_END)
    awaits_agents = any(task.get("type") not in _MAY_NEVER_END for task in tasks)
    return AgentEvent(_kind(fields), str(session), _folders(fields), _dialect(fields, client), commands, awaits_agents)


def _folders(fields: dict[str, Any]) -> tuple[Path, ...]:
    roots = fields.get("workspace_roots")
    project = roots if isinstance(roots, list) else [os.environ.get("CLAUDE_PROJECT_DIR")]
    named = [folder for folder in (*project, fields.get("cwd")) if folder]
    return tuple(Path(str(folder)).absolute() for folder in named or ["."])


def _dialect(fields: dict[str, Any], client: str) -> Dialect:
    """Clients load each other's settings, so the input says more than the `client` of the hook's entry."""
    if "conversation_id" in fields:
        return "cursor"
    if "hook_event_name" not in fields:
        return "copilot"
    # Claude Code and Codex send no time. Gemini does, but it has no event of this name.
    is_timed_stop = "timestamp" in fields and fields["hook_event_name"] == "Stop"
    return "vscode" if client == "copilot" or is_timed_stop else "claude"


def _kind(fields: dict[str, Any]) -> Literal["start", "stop", "other"]:
    if "hook_event_name" not in fields:  # Copilot names no event, and only a start has a source.
        return "start" if "source" in fields else "stop"
    name = str(fields["hook_event_name"]).lower()
    is_cut_short = fields.get("status") in ("aborted", "error")  # An agent that its user has stopped stays so.
    return "start" if name in _STARTS else "stop" if name in _STOPS and not is_cut_short else "other"


def brief(event: AgentEvent, text: str) -> HookAnswer:
    """Answer a start with a text for the agent's context."""
    if event.dialect == "cursor":
        return {"additional_context": text}
    if event.dialect == "copilot":
        return {"additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def keep_working(event: AgentEvent, reason: str) -> HookAnswer:
    text = _fitted(reason)
    if event.dialect == "cursor":
        return {"followup_message": text}
    block = {"decision": "block", "reason": text}
    # VS Code reads only the inner form. Copilot's CLI can send the same input, and reads only the outer one.
    return {**block, "hookSpecificOutput": {"hookEventName": "Stop", **block}} if event.dialect == "vscode" else block


def let_stop(for_user: str = "") -> HookAnswer:
    return {"systemMessage": _fitted(for_user)} if for_user else {}


def _fitted(text: str) -> str:
    """Cut from the middle, because the end says what to do."""
    shown = visible(text)
    return shown if len(shown) <= _LONGEST else f"{shown[: _LONGEST - 1000]}\n[...]\n{shown[-990:]}"
