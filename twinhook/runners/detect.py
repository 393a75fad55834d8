"""Find the adapters that read a command."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from twinhook.registry.model import Command, Control
from twinhook.runners.adapter import Adapter
from twinhook.runners.pytest import Pytest

ADAPTERS: tuple[type[Adapter], ...] = (Pytest,)


@dataclass(frozen=True)
class Detected:
    adapters: tuple[type[Adapter], ...]
    """All that have to be prepared."""
    tool: type[Adapter] | None = None
    """The one that the command or `runner` names; None for a script."""
    direct: bool = False
    """The command is that tool and nothing else, so the exit code is the tool's own."""


def detect(control: Control, command: Command, cwd: Path) -> Detected:
    if control.runner == "script":
        return Detected(())
    words = list(simple_words(command) or ())
    if words[1:2] == ["-m"]:
        del words[:2]
    for adapter in ADAPTERS:
        if words and adapter.recognises([os.path.basename(words[0]), *words[1:]]):
            return Detected((adapter,), adapter, direct=True)
    return Detected(tuple(adapter for adapter in ADAPTERS if adapter.ambient))


def simple_words(command: Command) -> tuple[str, ...] | None:
    """The argv of a command, or None if a shell would do more with it than split it."""
    if not isinstance(command, str):
        return command
    if re.search(r"[|&;<>()$`*?\[{~#\n]", command.strip()):
        return None
    try:
        return tuple(shlex.split(command))
    except ValueError:
        return None
