"""Word what the fence refused, and the `allow` line that would let it through."""

import json
import posixpath

from twinhook.locate import NAME
from twinhook.tools.databases import Database
from twinhook.verdict.facts import Refused

_SHOWN = 3
_TOO_WIDE = {"", ".", "/", "~", "~/.cache", "~/.config", "~/.local", "~/.local/share", "~/.local/state"}
"""Folders that hold more than one program's files."""


def explanation(refused: Refused) -> tuple[str, ...]:
    """Give the lines that name what a run tried to reach, and say what to do. None if nothing was refused."""
    if not refused:
        return ()
    lines = [f"The fence kept it from writing to {_listed(refused.writes)}."] if refused.writes else []
    lines += [f"The fence kept it from connecting to {_listed(refused.connections)}."] if refused.connections else []
    lines.append(f"If broken code may change or delete what is there, put this on the control or at the top of {NAME}:")
    lines.append(f"  {allow_line(refused)}")
    if refused.connections:
        lines.append("Do not allow a database whose rows you need. Start one in `setup`, or give the tests their own.")
    return tuple(lines)


def allow_line(refused: Refused) -> str:
    lists = {"write": _folders(refused.writes), "connect": list(refused.connections)}
    entries = (f"{key}: {json.dumps(values, ensure_ascii=False)}" for key, values in lists.items() if values)
    return f"allow: {{{', '.join(entries)}}}"


def _folders(paths: tuple[str, ...]) -> list[str]:
    """Choose the folders to allow. A program that writes one file mostly writes others beside it."""
    chosen = sorted({path if posixpath.dirname(path) in _TOO_WIDE else posixpath.dirname(path) for path in paths})
    return [path for path in chosen if not any(path.startswith(f"{other}/") for other in chosen)]


def _listed(names: tuple[str, ...]) -> str:
    more = f" and {len(names) - _SHOWN} more" if names[_SHOWN:] else ""
    return ", ".join(names[:_SHOWN]) + more


def about_database(database: Database) -> str:
    """Say what to do about a database server that a project uses."""
    variable = database.variable or "DATABASE_URL"
    scheme = database.kind.name.lower()
    url = f"{scheme}://{database.address}/{'{job}' if scheme == 'redis' else 'twinhook_{job}'}"
    return (
        f"This project seems to use {database.kind.name} ({database.sign}).\n"
        "  The fence keeps broken code away from your servers, so tests that need one will be red.\n"
        f"  Give them a database that you can afford to lose, one for each job. In {NAME}, on their control:\n"
        f"    {allow_line(Refused(connections=(database.address,)))}\n"
        f'    env: {{{variable}: "{url}"}}\n'
        "  That opens the whole server, so use an account that cannot touch your own data.\n"
        "  Safer still is a server that the control starts in `setup`, which needs no `allow`."
    )
