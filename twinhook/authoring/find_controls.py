"""Find the controls that a project already has. Files are read; nothing is run."""

import contextlib
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook import globs, tools
from twinhook.authoring.control_entry import entry_of, task_entry
from twinhook.authoring.proposal import RegistryEntry
from twinhook.commands.check_names import is_check_name, is_test_name, mutation_word
from twinhook.commands.check_scripts import is_check_script, is_script
from twinhook.commands.ci_checks import CiCheck, ci_checks
from twinhook.commands.discovery import is_named_by
from twinhook.commands.identity import FILE
from twinhook.commands.project_files import shared_files
from twinhook.commands.resolve import Resolved, resolve
from twinhook.errors import RegistryError
from twinhook.languages import language_of
from twinhook.languages.files import FileKinds, is_test_file
from twinhook.languages.language import among_data
from twinhook.registry.model import Control
from twinhook.registry.yaml_style import YamlStyle
from twinhook.tools.programs import changes_the_world
from twinhook.tools.project import ProjectFiles, Task, UsualCommand
from twinhook.tools.wrappers.pre_commit.adapter import is_own_hook
from twinhook.tools.wrappers.pre_commit.config import hooks

_DEEPEST = 4
"""Folders below the top in which packages are looked for."""


@dataclass(frozen=True)
class FoundControls:
    """All that `init` has found in a project, and what it leaves out."""

    controls: dict[str, RegistryEntry]
    discover: tuple[str, ...]
    """Patterns under which `coverage` will notice more checks."""
    mutation_scripts: dict[str, str]
    """The hand-written mutation scripts, each with the id of the control that it seems to call."""
    left_out: dict[str, str]
    """The checks that deploy, delete or start containers as no control can, each with the command that does."""
    of_packages: tuple[str, ...]
    """The ids of the controls that were guessed for the tests of one package among several."""


@dataclass(frozen=True)
class _Found:
    """One control, before it has a name that no other has."""

    name: str
    kind: str
    """It goes before the name if another control has that name."""
    entry: RegistryEntry


def find_controls(folder: Path) -> FoundControls:
    files, names = ProjectFiles(folder), shared_files(folder)
    scripts = [name for name in names if is_check_script(name, files)]
    of_ci = _readable_ci_checks(files)
    own = [*_tasks(files), *_scripts(scripts, files), *_hooks(files)]
    is_for_container = any(_resolved(each.entry, files).own_container for each in own if is_test_name(each.name))
    guessed = [] if is_for_container else list(_test_runners(names, files))
    found = [*guessed, *own]
    controls: dict[str, RegistryEntry] = {}
    left_out: dict[str, str] = {}
    for each in (*found, *_only_in_ci(of_ci, found, files)):
        id = re.sub(r"[^\w.-]+", "-", each.name)
        numbered = (f"{each.kind}-{id}-{number}" for number in range(2, len(controls) + 3))
        resolved = _resolved(each.entry, files)
        call = resolved.own_container
        entry = each.entry | call.entry if call else each.entry
        if harm := _harm_in(entry, files):
            left_out[id] = harm
        elif call and (resolved.containers[1:] or not call.is_whole):
            calls = "; ".join(" ".join(one.words) for one in resolved.containers)
            left_out[id] = f"{calls}. Write {YamlStyle().flow(call.entry)}, with any earlier command as its `setup`"
        elif entry not in controls.values():
            free = next(name for name in (id, f"{each.kind}-{id}", *numbered) if name not in controls)
            controls[free] = entry
    mutating = [name for name in names if mutation_word(posixpath.basename(name)) and is_script(name, files)]
    discover = (*_script_patterns(scripts, mutating, names), *([f"{tools.CI}:*"] if of_ci else []))
    called = {script: name for script in mutating if (name := _control_called(script, scripts, controls, files))}
    of_packages = tuple(id for id, entry in controls.items() if any(entry == each.entry for each in guessed))
    return FoundControls(controls, discover, called, left_out, of_packages if of_packages[1:] else ())


def _test_runners(names: list[str], files: ProjectFiles) -> Iterator[_Found]:
    """Find one command for each package and language: that of a runner which it points to, or else the usual one."""
    in_sight = (name for name in names if not re.search(r"(^|/)\.[^/]*/", name))
    groups: dict[tuple[str, str], list[str]] = {}
    for path in filter(is_test_file, in_sight):
        language = language_of(path)
        assert language
        folder = posixpath.dirname(files.nearest(posixpath.dirname(path) or ".", *language.project_files) or "") or "."
        if folder.count("/") < _DEEPEST and not (among_data(f"{folder}/") or FileKinds().is_test(f"{folder}/")):
            groups.setdefault((language.name, folder), []).append(path)
    for name in dict.fromkeys(runner.language for runner in tools.test_runners() if runner.language):
        own = {folder: tests for (each, folder), tests in groups.items() if each == name}
        yield from _of_packages(name, own, files)


def _of_packages(language: str, tests: dict[str, list[str]], files: ProjectFiles) -> Iterator[_Found]:
    """A command that the top declares, or that runs every package, stands for them all."""
    runners = tools.runners_for(language)

    def best(folder: str, own: list[str]) -> UsualCommand | None:
        commands = [runner.usual_command(folder, own, files) for runner in runners]
        return min(filter(None, commands), key=lambda usual: not usual.declared, default=None)

    at_top = best(".", [path for own in tests.values() for path in own])
    if at_top and (at_top.declared or "." in tests or not tests):
        yield _Found("tests", language, entry_of(at_top))
        return
    for folder, own in sorted(tests.items()):
        if usual := best(folder, own):
            folder = usual.folder or folder
            name = "tests" if folder == "." else f"{posixpath.basename(folder)}-tests"
            yield _Found(name, language, entry_of(usual) | ({} if folder == "." else {"cwd": folder}))


def _tasks(files: ProjectFiles) -> Iterator[_Found]:
    for runner in map(tools.task_runner_named, tools.TASK_RUNNERS):
        for task in runner.tasks(".", files):
            if is_check_name(task.name) and (entry := task_entry(task, files)):
                yield _Found(runner.control_name(task), task.kind, entry)


def _scripts(scripts: list[str], files: ProjectFiles) -> Iterator[_Found]:
    for name in scripts:
        if entry := task_entry(Task(FILE, name), files):
            yield _Found(Path(name).stem, "script", entry)


def _hooks(files: ProjectFiles) -> Iterator[_Found]:
    for hook in hooks(files):
        name = hook.alias or hook.id
        if not is_own_hook(hook) and (entry := task_entry(Task(tools.HOOK_RUNNER, name), files)):
            yield _Found(name, "hook", entry)


def _readable_ci_checks(files: ProjectFiles) -> list[CiCheck]:
    with contextlib.suppress(RegistryError):  # The CI service will say what is wrong with its file.
        return ci_checks(files)
    return []


def _only_in_ci(checks: list[CiCheck], found: list[_Found], files: ProjectFiles) -> Iterator[_Found]:
    controls = [_resolved(each.entry, files) for each in found]
    for check in checks:
        if not any(is_named_by(control, check, files) for control in controls) and (entry := task_entry(check, files)):
            controls.append(_resolved(entry, files))
            yield _Found(check.label, tools.CI, entry)


def _harm_in(entry: RegistryEntry, files: ProjectFiles) -> str | None:
    calls = _resolved(entry, files).calls
    return next((" ".join(call.words) for call in calls if changes_the_world(call.words)), None)


def _resolved(entry: RegistryEntry, files: ProjectFiles) -> Resolved:
    control = Control("", entry.get("run"), entry.get("pre-commit"))
    return resolve(replace(control, cwd=entry.get("cwd", ".")), files)


def _script_patterns(scripts: list[str], mutating: list[str], names: list[str]) -> list[str]:
    """Make globs for more scripts like these, less the files among them that are no checks."""
    named = [name for name in scripts if is_check_name(re.split(r"[-_ ]", posixpath.basename(name))[0])]
    patterns = dict.fromkeys(re.sub(r"(?<=[-_ ])[^/]*?(\.\w+)?$", r"*\1", globs.escape(name)) for name in named)
    others = [name for name in names if name not in scripts and globs.matches(name, patterns)]
    left_out = dict.fromkeys(_like_mutation_script(name) if name in mutating else globs.escape(name) for name in others)
    return [*patterns, *(f"!{pattern}" for pattern in left_out)]


def _like_mutation_script(path: str) -> str:
    folder, name = posixpath.split(path)
    word = mutation_word(name) or ""
    return posixpath.join(globs.escape(folder), f"*{word}*" if word in name else globs.escape(name))


def _control_called(
    script: str, checks: list[str], controls: dict[str, RegistryEntry], files: ProjectFiles
) -> str | None:
    called = [task_entry(Task(FILE, path), files) for path in checks if posixpath.basename(path) in files.text(script)]
    return next((id for id, entry in controls.items() if entry in called), None)
