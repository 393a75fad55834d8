"""Set a client up with the stop gate, the skill and the MCP server, and undo just that."""

import importlib.util
import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from twinhook import bundle
from twinhook.hooks import launcher
from twinhook.hooks.agents.clients import CLIENTS, TIME_LIMIT
from twinhook.hooks.managers.manager import is_call
from twinhook.hooks.settings_files import SettingsFiles, table_at, tables_in, unreadable
from twinhook.process.system import HAS_SH

_IN_SH = {"command": "sh", "args": ["-c", f"{launcher.SEARCH}; exec twinhook mcp"]}
_SERVER: dict[str, Any] = _IN_SH if HAS_SH else {"command": "twinhook", "args": ["mcp"]}
_OWN_VARIABLES = ("TWINHOOK_CACHE", "TWINHOOK_CACHE_MB", "TWINHOOK_LEDGER", "TWINHOOK_SANDBOX_READ")
_CODEX_SERVER = _SERVER | {
    "tool_timeout_sec": TIME_LIMIT,
    "env_vars": ["VIRTUAL_ENV", "CONDA_PREFIX", "XDG_CACHE_HOME", *_OWN_VARIABLES],
}
"""By default Codex ends a call after two minutes, and hands a server only a few basic variables."""
_NOT_RUN = json.dumps({"systemMessage": "twinhook did not run, so nothing was reviewed. See that it is installed."})
"""Gemini takes the exit code of a missing command for a refusal, and would retry for a hundred turns."""


class AgentSetup:
    """Installs or removes all that one client needs."""

    def __init__(self, root: Path, name: str) -> None:
        self._root = root
        self._name = name
        self._client = client = CLIENTS[name]
        self._settings = SettingsFiles()
        self._hooks = root / client.hooks
        self._skill = root / client.skills / "twinhook/SKILL.md"
        self._mcp = root / client.mcp

    def install(self) -> list[str]:
        said = [f"hooks: {self._add_hooks()}", f"skill: {self._add_skill()}", f"MCP server: {self._add_server()}"]
        launcher.write(self._root)
        self._settings.save()
        return [*said, *filter(None, [self._client.remark])]

    def uninstall(self) -> list[str]:
        others = [each for name, each in CLIENTS.items() if name != self._name and has_gate(self._root, name)]
        said = [f"hooks: {self._remove_hooks()}"]
        shared = "kept, because another client uses it."
        is_skill_shared = any(each.skills == self._client.skills for each in others)
        said.append(f"skill: {shared if is_skill_shared else self._remove_skill()}")
        is_server_shared = any(each.mcp == self._client.mcp for each in others)
        said.append(f"MCP server: {shared if is_server_shared else self._remove_server()}")
        self._settings.save()
        return said

    def _add_hooks(self) -> str:
        settings = self._settings.parsed(self._hooks)
        if self._client.version:
            settings.setdefault("version", self._client.version)
        events = self._own(settings, "hooks", dict, self._hooks)
        call = f"{launcher.SEARCH} twinhook hook agent --client {self._name}"
        entry = self._client.entry(f"{self._client.prelude}{call} || echo {shlex.quote(_NOT_RUN)}")
        for event in (self._client.start, self._client.stop):
            entries = self._own(events, event, list, self._hooks)
            if not any(map(_is_gate, _hooks_in(entries))):
                entries.append(entry)
            for hook in _hooks_in(entries):
                if _command(hook) == call:  # An earlier version wrote it. Its time limit may be the user's.
                    hook |= {key: value for key, value in _hooks_in([entry])[-1].items() if "timeout" not in key}
        self._settings.put_json(self._hooks, settings)
        return self._added(self._hooks)

    def _remove_hooks(self) -> str:
        settings = self._settings.parsed(self._hooks)
        events = table_at(settings, "hooks")
        for event in (self._client.start, self._client.stop):
            if any(map(_is_gate, _hooks_in(events.get(event)))):
                events[event] = list(_without_gate(events[event]))
                _drop_if_empty(events, event)
                _drop_if_empty(settings, "hooks")
        if settings != self._settings.parsed(self._hooks):
            self._settings.put_json(self._hooks, {} if set(settings) == {"version"} else settings)
        return self._removed(self._hooks)

    def _add_skill(self) -> str:
        if self._settings.text(self._skill) not in ("", _skill_text()):
            return f"{self._shown(self._skill)} differs, and is kept. To get this version's, remove it first."
        self._settings.put(self._skill, _skill_text())
        return self._added(self._skill)

    def _remove_skill(self) -> str:
        if self._settings.text(self._skill) not in ("", _skill_text()):
            return f"{self._shown(self._skill)} differs from this version's, and is kept."
        self._settings.put(self._skill, "")
        return self._removed(self._skill)

    def _add_server(self) -> str:
        if importlib.util.find_spec("mcp") is None:
            return "left out, because twinhook's `mcp` extra is not installed. The commands do as well."
        settings = self._settings.parsed(self._mcp)
        if self._mcp.suffix != ".toml":
            self._own(settings, "mcpServers", dict, self._mcp).setdefault("twinhook", _SERVER)
            self._settings.put_json(self._mcp, settings)
        else:
            if table_at(settings, "mcp_servers", "twinhook") == _SERVER:  # An earlier version wrote it.
                self._settings.cut(self._mcp, _as_toml(_SERVER))
            if "twinhook" not in table_at(self._settings.parsed(self._mcp), "mcp_servers"):
                self._settings.append(self._mcp, _as_toml(_CODEX_SERVER))
        return self._added(self._mcp)

    def _remove_server(self) -> str:
        before = self._settings.text(self._mcp)
        settings = self._settings.parsed(self._mcp) if "twinhook" in before else {}
        if self._mcp.suffix == ".toml":
            if (server := table_at(settings, "mcp_servers", "twinhook")) in (_SERVER, _CODEX_SERVER):
                self._settings.cut(self._mcp, _as_toml(server))
        elif table_at(settings, "mcpServers", "twinhook") == _SERVER:
            del settings["mcpServers"]["twinhook"]
            _drop_if_empty(settings, "mcpServers")
            self._settings.put_json(self._mcp, settings)
        return self._removed(self._mcp) if self._settings.text(self._mcp) != before else "none that `install` wrote."

    def _own(self, table: dict[str, Any], key: str, kind: type, file: Path) -> Any:
        """Give a key's list or table, which is made if it is missing."""
        if not isinstance(table.setdefault(key, kind()), kind):
            raise unreadable(file, f"`{key}` is not {'a list' if kind is list else 'an object'}")
        return table[key]

    def _added(self, path: Path) -> str:
        return f"{'added to' if self._settings.is_changed(path) else 'already in'} {self._shown(path)}."

    def _removed(self, path: Path) -> str:
        return f"removed from {self._shown(path)}." if self._settings.is_changed(path) else "not installed."

    def _shown(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()


def has_gate(root: Path, name: str) -> bool:
    path = root / CLIENTS[name].hooks
    return path.is_file() and is_call(path.read_text("utf-8", errors="replace"), "agent")


def _as_toml(server: dict[str, Any]) -> str:
    return "[mcp_servers.twinhook]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in server.items())


def _skill_text() -> str:
    return (bundle.folder("skills") / "twinhook/SKILL.md").read_text(encoding="utf-8")


def _hooks_in(entries: object) -> list[dict[str, Any]]:
    """An event lists hooks, or groups of them."""
    return [hook for entry in tables_in(entries) for hook in (entry, *tables_in(entry.get("hooks")))]


def _is_gate(hook: object) -> bool:
    return isinstance(hook, dict) and is_call(_command(hook), "agent")


def _command(hook: dict[str, Any]) -> object:
    return hook.get("command") or hook.get("bash")


def _without_gate(entries: list[Any]) -> Iterator[Any]:
    """A hook that the user has put into the gate's group stays."""
    for entry in entries:
        if not any(map(_is_gate, _hooks_in([entry]))):
            yield entry
        elif not _is_gate(entry) and (rest := [hook for hook in entry["hooks"] if not _is_gate(hook)]):
            yield entry | {"hooks": rest}


def _drop_if_empty(table: dict[str, Any], key: str) -> None:
    if key in table and not table[key]:
        del table[key]
