"""Find the project's controls that no registry names: scripts, tasks, hooks and the checks of CI."""

import posixpath
from collections.abc import Sequence
from pathlib import PurePosixPath

from twinhook import globs, tools
from twinhook.commands.check_scripts import is_check_script
from twinhook.commands.ci_checks import CiCheck, ci_checks
from twinhook.commands.identity import FILE, runs_too
from twinhook.commands.resolve import Resolved, resolve
from twinhook.registry.model import Discover, Registry
from twinhook.tools.project import ProjectFiles, Task


def task_id(task: Task) -> str:
    """Give the name under which `coverage` shows a task."""
    if task.kind == tools.CI:
        return f"{task.kind}:{task.name}"
    if task.kind not in tools.TASK_RUNNERS:
        return task.name
    return f"{task.folder}/".removeprefix("./") + f"{task.kind}:{task.name}"


def unregistered(registry: Registry) -> tuple[Task, ...]:
    files = ProjectFiles(registry.root)
    controls = [resolve(control, files) for control in registry.controls]
    found = discovered(registry, files)
    return tuple(task for task in found if not any(is_named_by(control, task, files) for control in controls))


def discovered(registry: Registry, files: ProjectFiles) -> list[Task]:
    """List what `discover` matches, and the hooks, whether a control names them or not."""
    left_out = {task for entry in registry.discover if entry.negated for task in _discover(entry, files)}
    found = [task for entry in registry.discover if not entry.negated for task in _discover(entry, files)]
    for folder in dict.fromkeys([".", *(posixpath.dirname(file) or "." for file in registry.files)]):
        found += tools.task_runner_named(tools.HOOK_RUNNER).tasks(folder, files)
    return [task for task in dict.fromkeys(found) if task not in left_out]


def scripts_without_twin(registries: Sequence[Registry], paths: Sequence[str], files: ProjectFiles) -> list[str]:
    """Pick the check scripts that are run by no control with a twin or an exemption."""
    entries = [entry for registry in registries for entry in registry.discover if entry.kind == FILE]
    sought = [entry.pattern for entry in entries if not entry.negated]
    left_out = [entry.pattern for entry in entries if entry.negated]
    scripts = [path for path in paths if globs.matches(path, sought) or is_check_script(path, files)]
    controls = (control for registry in registries for control in registry.controls)
    answered = [resolve(control, files) for control in controls if scripts and (control.mutations or control.exempt)]
    return [
        path
        for path in scripts
        if not globs.matches(path, left_out) and not any(is_named_by(one, Task(FILE, path), files) for one in answered)
    ]


def is_named_by(control: Resolved, task: Task, files: ProjectFiles) -> bool:
    if isinstance(task, CiCheck):
        return runs_too(control, task.run, task.folder, files)
    if task.kind == FILE:
        return task.name in control.named or task.name in control.executed
    return task in control.tasks


def _discover(entry: Discover, files: ProjectFiles) -> list[Task]:
    if entry.kind == FILE:
        return [Task(FILE, path) for path in globs.expand(files.root, [entry.pattern])]
    tasks: list[Task]
    if entry.kind == tools.CI:
        tasks = [check for check in ci_checks(files) if PurePosixPath(check.folder).is_relative_to(entry.folder)]
    else:
        tasks = tools.task_runner_named(entry.kind).tasks(entry.folder, files)
    # A task's name is no path, so a `*` also covers the `/` of `verify/links`.
    pattern = globs.regex((entry.pattern.replace("/", "\x1f"),))
    return [task for task in tasks if pattern.match(task.name.replace("/", "\x1f"))]
