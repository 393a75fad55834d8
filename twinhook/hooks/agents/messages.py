"""Read what a client sends to a hook, and answer in its form."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

from twinhook.errors import UsageError
from twinhook.hooks.agents.clients import CLIENTS
from twinhook.reports.markup import visible

_MOST_BYTES = 16 << 20
_LONGEST = 9000
"""Claude Code cuts a string at 10,000 characters."""
_STARTS = {client.start.lower() for client in CLIENTS.values()}
_STOPS = {client.stop.lower() for client in CLIENTS.values()}


@dataclass(frozen=True)
class AgentEvent:
    kind: Literal["start", "stop", "other"]
    session: str
    folder: Path
    is_cursors: bool = False
    reaches_user: bool = True
    """The client shows a hook's `systemMessage`."""


def read_event(stream: BinaryIO) -> AgentEvent:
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
    is_cursors = "conversation_id" in fields
    roots = fields.get("workspace_roots")
    folder = fields.get("cwd") or (roots[0] if isinstance(roots, list) and roots else ".")
    session = fields.get("conversation_id") or fields.get("session_id") or fields.get("sessionId") or ""
    reaches_user = "hook_event_name" in fields and not is_cursors
    return AgentEvent(_kind(fields), str(session), Path(str(folder)).absolute(), is_cursors, reaches_user)


def _kind(fields: dict[str, Any]) -> Literal["start", "stop", "other"]:
    if "hook_event_name" not in fields:  # Copilot names no event, and only a start has a source.
        return "start" if "source" in fields else "stop"
    name = str(fields["hook_event_name"]).lower()
    is_cut_short = fields.get("status") in ("aborted", "error")  # An agent that its user has stopped stays so.
    return "start" if name in _STARTS else "stop" if name in _STOPS and not is_cut_short else "other"


def keep_working(event: AgentEvent, reason: str) -> dict[str, str]:
    text = _fitted(reason)
    return {"followup_message": text} if event.is_cursors else {"decision": "block", "reason": text}


def let_stop(for_user: str = "") -> dict[str, str]:
    return {"systemMessage": _fitted(for_user)} if for_user else {}


def _fitted(text: str) -> str:
    """Cut from the middle, because the end says what to do."""
    shown = visible(text)
    return shown if len(shown) <= _LONGEST else f"{shown[: _LONGEST - 1000]}\n[...]\n{shown[-990:]}"
