"""Tell whether two commands run the same check, however each is spelled."""

import re
from collections.abc import Sequence

from twinhook import tools
from twinhook.commands.resolve import Call, Resolved, resolve
from twinhook.languages.shell.calls import Command, spelled
from twinhook.registry.model import Control
from twinhook.tools.programs import only_looks
from twinhook.tools.project import ProjectFiles, Task

FILE = "file"
"""The kind of a task that is a script file. Its name is its path."""
_PROGRAM = "program"


def runs_too(control: Resolved, command: Command, folder: str, files: ProjectFiles) -> bool:
    """Say whether a control runs what a command does, by whatever wrapper, path or options."""
    other = resolve(Control("", command, cwd=folder), files)
    own = {*control.tasks, *(Task(FILE, path) for path in control.executed), *_programs(control.calls, files)}
    if other.tasks and other.tasks <= own:
        return True
    if scripts := {Task(FILE, path) for path in other.named if path in other.executed and files.is_file(path)}:
        return scripts <= own
    # A task is told by what it starts: `npm test` may be the control's `jest`.
    started = [call for call in other.calls if not (call.tool and call.tool.name in tools.TASK_RUNNERS)]
    telling = _programs([call for call in started if not only_looks(call.words)] or started, files)
    return bool(telling) and telling <= own


def program_name(words: Sequence[str]) -> list[str]:
    """Give a call's program, and the word after it if that may be a subcommand: `go vet`, `ruff format`."""
    return [words[0], *(word for word in words[1:2] if re.fullmatch(r"[a-z][a-z-]*", word))]


def _programs(calls: Sequence[Call], files: ProjectFiles) -> set[Task]:
    return {Task(_PROGRAM, _name(call, files), call.folder) for call in calls}


def _name(call: Call, files: ProjectFiles) -> str:
    if only_looks(call.words) or (call.tool and (call.tool.wraps or call.tool.name in tools.TASK_RUNNERS)):
        return spelled([str(word) for word in call.words])  # What it checks is all in its arguments.
    if call.tool:
        return call.tool.name
    program, *second = program_name(call.words)
    return " ".join([program, *(word for word in second if not (files.root / call.folder / word).exists())])
