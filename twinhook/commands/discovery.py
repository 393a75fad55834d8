"""Find the project's controls that no registry names: scripts, make targets, package scripts and hooks."""

import posixpath

from twinhook import globs, tools
from twinhook.commands.resolve import resolve
from twinhook.registry.model import Discover, Registry
from twinhook.tools.project import ProjectFiles, Task

FILE = "file"
"""The kind of a task that is a script file. Its name is its path."""


def task_id(task: Task) -> str:
    """Give the name under which `coverage` shows a task."""
    if task.kind not in tools.TASK_RUNNERS:
        return task.name
    return f"{task.folder}/".removeprefix("./") + f"{task.kind}:{task.name}"


def unregistered(registry: Registry) -> tuple[Task, ...]:
    files = ProjectFiles(registry.root)
    named: set[Task] = set()
    for control in registry.controls:
        resolved = resolve(control, files)
        named |= resolved.tasks | {Task(FILE, path) for path in (*resolved.named, *resolved.executed)}
    found = [task for entry in registry.discover for task in _discover(entry, files)]
    for folder in dict.fromkeys([".", *(posixpath.dirname(file) or "." for file in registry.files)]):
        found += tools.tool_named(tools.HOOK_RUNNER).tasks(folder, files)
    return tuple(task for task in dict.fromkeys(found) if task not in named)


def _discover(entry: Discover, files: ProjectFiles) -> list[Task]:
    if entry.kind == FILE:
        return [Task(FILE, path) for path in globs.expand(files.root, [entry.pattern])]
    # A task's name is no path, so a `*` also covers the `/` of `verify/links`.
    pattern = globs.regex((entry.pattern.replace("/", "\x1f"),))
    tasks = tools.tool_named(entry.kind).tasks(entry.folder, files)
    return [task for task in tasks if pattern.match(task.name.replace("/", "\x1f"))]
