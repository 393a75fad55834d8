"""Spell a script, a task, a hook or a check of CI as a control that works on any machine with the project's tools."""

import os
import posixpath
import shlex
from pathlib import Path

from twinhook import tools
from twinhook.authoring.proposal import RegistryEntry
from twinhook.commands.ci_checks import CiCheck
from twinhook.commands.identity import FILE
from twinhook.git import staged, worktree
from twinhook.languages import language_of
from twinhook.languages.shell.calls import calls
from twinhook.locate import work_tree
from twinhook.tools import python
from twinhook.tools.project import ProjectFiles, Task, UsualCommand
from twinhook.tools.wrappers import ASSIGNMENT
from twinhook.tools.wrappers.pre_commit.config import readable_hooks


def task_entry(task: Task, files: ProjectFiles, home: str = ".") -> RegistryEntry | None:
    """Give the entry for a registry in the folder `home`, or None if nothing says how the task is run."""
    if task.kind == tools.HOOK_RUNNER:
        rewrites = any(hook.may_rewrite for hook in readable_hooks(files) if hook.is_called(task.name))
        return {"pre-commit": task.name, **({"rewrites": True} if rewrites else {})}
    usual: UsualCommand | None
    if isinstance(task, CiCheck):
        programs = (word for call in calls(task.run) for word in call.words if not ASSIGNMENT.match(word))
        usual = UsualCommand(task.run, (*python.own_programs_first(next(programs), task.folder, files), *task.env))
    elif task.kind == FILE:
        usual = script_command(task.name, home, files)
    else:
        usual = tools.task_runner_named(task.kind).task_command(task, files)
    cwd = "." if task.kind == FILE else _relative(task.folder, home)
    return entry_of(usual) | ({} if cwd == "." else {"cwd": cwd}) if usual else None


def entry_of(usual: UsualCommand) -> RegistryEntry:
    return {"run": usual.run, **({"env": dict(usual.env)} if usual.env else {})}


def script_command(path: str, home: str, files: ProjectFiles) -> UsualCommand | None:
    name = _relative(path, home)
    first_line, language = files.text(path).partition("\n")[0], language_of(path)
    named = first_line.removeprefix("#!").split() if first_line.startswith("#!") else []
    interpreter = [word for word in named if posixpath.basename(word) not in ("env", "-S")]
    if named and named[0].startswith(("/bin/", "/usr/bin/")) and _is_executable(path, files.root):
        words, program = [name if "/" in name else f"./{name}"], "".join(interpreter[:1])
    elif interpreter:  # Its first line may name a program in someone's home.
        program = posixpath.basename(interpreter[0])
        words = [program, *interpreter[1:], name]
    elif language and language.interpreter:
        words, program = [language.interpreter, name], language.interpreter
    else:
        return None
    return UsualCommand(shlex.join(words), python.own_programs_first(program, home, files))


def _is_executable(path: str, root: Path) -> bool:
    """Say whether a file is executable here, and will be in a clone."""
    is_tracked = work_tree(root) is not None and bool(worktree.index_entry_with_times(root, path))
    return os.access(root / path, os.X_OK) and (not is_tracked or bool(staged.mode(root, path) & 0o100))


def _relative(path: str, home: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{home}")
