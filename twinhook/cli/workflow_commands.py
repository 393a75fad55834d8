"""On GitHub Actions a line of output can be a command. Keep all but twinhook's own from being read as one."""

import io
import os
import re
import sys
from collections.abc import Iterable

import click

# The runner looks for `::` after any blanks at the start of a line, and for `##[` anywhere in it.
_COMMAND_START = re.compile(r"(?m)^[^\S\n]*:(?=:)|#(?=#\[)")


class _Shielded(io.TextIOWrapper):
    """Spells a command's first character as an escape, which means the same inside a JSON or YAML string."""

    def write(self, text: str, /) -> int:
        super().write(_COMMAND_START.sub(lambda found: f"{found[0][:-1]}\\u{ord(found[0][-1]):04x}", text))
        return len(text)


def shield_output() -> None:
    """Call once, before anything is printed."""
    for name in ("stdout", "stderr") if _is_on_github() else ():
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):
            setattr(sys, name, _Shielded(stream.buffer, stream.encoding, stream.errors, line_buffering=True))


def send(commands: Iterable[str], to_stderr: bool) -> None:
    """Print twinhook's own commands, past the shield. The runner reads both streams."""
    for line in commands if _is_on_github() else ():
        click.echo(line.encode(errors="backslashreplace"), err=to_stderr)


def _is_on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"
