"""Find the controls that a project already has. Files are read; nothing is run."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from twinhook import globs, tools
from twinhook.authoring.proposal import RegistryEntry
from twinhook.languages import language_of
from twinhook.languages.files import is_test_file
from twinhook.tools import python
from twinhook.tools.folders import is_cache, is_installed
from twinhook.tools.pre_commit import is_own_hook
from twinhook.tools.pre_commit.config import hooks
from twinhook.tools.project import ProjectFiles, UsualCommand

_CHECKING = re.compile(r"(?i)(^|[-_:./ ])(tests?|lint|check|checks|verify|validate|typecheck|types|audit)($|[-_:./ ])")
_NOT_CHECKING = re.compile(r"(?i)fix|watch|update|write|clean|install|deploy|publish|release|upload|debug|serve|:ui")
_SCRIPTS = ("{scripts,script,bin,tools,ci,.ci}/{check,verify,lint,validate}*", "{check,verify,lint,validate}*")
_DEEPEST = 4
"""Folders below the top in which tests are looked for."""


@dataclass(frozen=True)
class FoundControls:
    controls: dict[str, RegistryEntry]
    discover: tuple[str, ...]
    """Patterns under which `coverage` will notice more check scripts."""


@dataclass(frozen=True)
class _Found:
    name: str
    kind: str
    """It goes before the name if another control has that name."""
    entry: RegistryEntry


def find_controls(folder: Path) -> FoundControls:
    files = ProjectFiles(folder)
    controls: dict[str, RegistryEntry] = {}
    for found in (*_test_runners(files), *_tasks(files), *_scripts(files), *_hooks(files)):
        id = re.sub(r"[^\w.-]+", "-", found.name)
        numbered = (f"{found.kind}-{id}-{number}" for number in range(2, len(controls) + 3))
        if found.entry not in controls.values():
            free = next(name for name in (id, f"{found.kind}-{id}", *numbered) if name not in controls)
            controls[free] = found.entry
    patterns = (re.sub(r"(?<=[-_ ])[^/]*?(\.\w+)?$", r"*\1", name) for name in _script_files(folder))
    return FoundControls(controls, tuple(dict.fromkeys(patterns)))


def _test_runners(files: ProjectFiles) -> Iterator[_Found]:
    """Find one command for each language: that of a runner which the project points to, or else the usual one."""
    tests = list(_test_files(files.root))
    runners = tools.test_runners()
    for name in dict.fromkeys(runner.language for runner in runners if runner.language):
        own = [path for path in tests if (language := language_of(path)) and language.name == name]
        commands = [runner.usual_command(".", own, files) for runner in runners if runner.language == name]
        if best := min(filter(None, commands), key=lambda usual: not usual.declared, default=None):
            yield _Found("tests", name, _entry(best))


def _test_files(top: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(top):
        here = Path(parent)
        inner = (here / name for name in sorted(folders) if not name.startswith("."))
        is_deepest = len(here.relative_to(top).parts) >= _DEEPEST
        folders[:] = [] if is_deepest else [path.name for path in inner if not (is_installed(path) or is_cache(path))]
        paths = ((here / name).relative_to(top).as_posix() for name in sorted(names))
        yield from filter(is_test_file, paths)


def _tasks(files: ProjectFiles) -> Iterator[_Found]:
    for runner in map(tools.tool_named, tools.TASK_RUNNERS):
        for task in runner.tasks(".", files):
            if _is_check(task.name) and (usual := runner.task_command(task, files)):
                yield _Found(runner.control_name(task), task.kind, _entry(usual))


def _scripts(files: ProjectFiles) -> Iterator[_Found]:
    for name in _script_files(files.root):
        language = language_of(name)
        if os.access(files.root / name, os.X_OK):
            words = [name if "/" in name else f"./{name}"]
        elif language and language.interpreter:
            words = [python.own_interpreter(language.interpreter, ".", files), name]
        else:
            continue
        yield _Found(Path(name).stem, "script", {"run": shlex.join(words)})


def _script_files(folder: Path) -> list[str]:
    found = []
    for name in globs.expand(folder, _SCRIPTS):
        language, is_program = language_of(name), os.access(folder / name, os.X_OK)
        # At the top, a file such as validate.py is more often the project's own code than a check of it.
        is_script = language is not None and language.interpreter and ("/" in name or language.only_scripts)
        in_its_place = name.count("/") <= 1 and _is_check(Path(name).name)
        if in_its_place and (is_script or is_program):
            found.append(name)
    return found


def _hooks(files: ProjectFiles) -> Iterator[_Found]:
    for hook in hooks(files):
        name = hook.alias or hook.id
        if not is_own_hook(hook):
            yield _Found(name, "hook", {"pre-commit": name, **({"rewrites": True} if hook.may_rewrite else {})})


def _is_check(name: str) -> bool:
    return bool(_CHECKING.search(name)) and not _NOT_CHECKING.search(name)


def _entry(usual: UsualCommand) -> RegistryEntry:
    return {"run": usual.run, **({"env": dict(usual.env)} if usual.env else {})}
