"""Group the wanted tests by the command that runs them.

That command is `--run`, else `fixes.run`, else a test control of the registry, else one that is detected.
"""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook import globs, locate, tools
from twinhook.change.change import Change, paths_of
from twinhook.change.project import Project
from twinhook.commands.affecting import test_places
from twinhook.commands.check_names import is_test_name
from twinhook.commands.resolve import Resolved, resolve
from twinhook.errors import UsageError
from twinhook.languages import language_of
from twinhook.languages.language import among_data
from twinhook.languages.outline import Wanted
from twinhook.registry.model import Control, Registry
from twinhook.registry.yaml_style import YamlStyle
from twinhook.tools.containers import ContainerCall
from twinhook.tools.project import ProjectFiles, Task, UsualCommand, join, upwards
from twinhook.tools.tool import Runner, TypeChecker

NAME = "check"
"""The id of every control that is made here."""
HOW_TO_NAME_ONE = "Name the command with --run or `fixes.run`, or give the registry a control that runs the tests."


class Unsupported(UsageError):
    """No command is known to run the tests."""


class NoRunner(UsageError):
    """The command that should run the tests started no runner for them."""


@dataclass(frozen=True)
class Suite:
    """Tests that one command runs."""

    language: str | None
    wanted: tuple[Wanted, ...]
    choices: tuple[Control, ...]
    """Ways to run them. The first under which a runner reports is taken."""
    by_comparison: bool = False
    """Its candidates cannot be told from the source, only by comparing runs."""


class Suites:
    """Finds the commands that run a project's tests."""

    def __init__(self, project: Project, copy: Path, env: Mapping[str, str]) -> None:
        """`copy` holds the project's tree."""
        self._project = project
        self._registry = project.registries.main
        self._files = ProjectFiles(copy)
        self._env = env

    def of(self, wanted: Sequence[Wanted]) -> tuple[list[Suite], list[UsageError]]:
        """Give the suites, and a refusal for each group of tests that no command is known to run."""
        groups: dict[tuple[object, ...], list[Wanted]] = {}
        for each in wanted:
            groups.setdefault(self._group_of(each.file), []).append(each)
        suites, refusals = [], list[UsageError]()
        for group in groups.values():
            if call := self._container_for(group[0].file):
                refusals.append(_never_on_the_host(call))
            elif suite := self._suite(group):
                suites.append(suite)
            else:
                refusals.append(Unsupported(f"No test runner was detected for {group[0].file}. {HOW_TO_NAME_ONE}"))
        return suites, refusals

    def whole(self) -> Suite | None:
        """Find a suite that can only run whole, for changed tests that no outline shows."""
        choices = tuple(_as_check(control) for control in self._own_controls() if self._runs_only_whole(control))
        return Suite(None, (), choices, by_comparison=True) if choices else None

    def given(self) -> Control | None:
        fixes = self._registry.fixes
        return self._registry.new_control(NAME, fixes.run, fixes.cwd) if fixes.run else None

    def script(self, change: Change) -> Control:
        """Find the script that is to prove the fix: the given one, else the registry's that has most to do with it."""
        if given := self.given():
            return given
        scripts = script_controls(self._registry, self._files)
        changed = {*paths_of(change.put_back), *change.changed_tests}
        rewritten = [control for control, resolved in scripts.items() if not changed.isdisjoint(resolved.executed)]
        reading = [control for control in scripts if any(globs.matches(path, control.inputs) for path in changed)]
        likely = rewritten or reading or list(scripts)
        if len(likely) == 1:
            return _as_check(likely[0])
        cause = f"It could be {', '.join(each.id for each in likely[:5])}" if likely else "The registry has none"
        raise UsageError(f"Which script is to print the expected text? {cause}. Name it with --run or `fixes.run`.")

    def type_checker(self, file: str) -> Control | None:
        """Find the command that checks the types of a test file."""
        folder = self._project_folder(file)
        for tool in tools.all_tools():
            if issubclass(tool, TypeChecker) and (
                usual := tool.type_check_command(folder, file, self._files, self._env)
            ):
                return self._control(usual, folder)
        return None

    def _container_for(self, file: str) -> ContainerCall | None:
        """Find the container that the project starts for its tests, unless it names another way to run this file."""
        declared = self._declared(file, self._runners_for(file))
        if not declared and (self._registry.container or self._registry.wrap):
            return None
        own = declared or [*(each for each in self._own_controls() if is_test_name(each.id)), *self._test_tasks(file)]
        calls = (resolve(control, self._files).own_container for control in own if not control.is_wrapped)
        return next(filter(None, calls), None)

    def _test_tasks(self, file: str) -> Iterator[Control]:
        folder = self._project_folder(file)
        for runner in map(tools.task_runner_named, tools.TASK_RUNNERS):
            if usual := runner.task_command(Task(runner.name, "test", folder), self._files):
                yield self._control(usual, folder)

    def _group_of(self, file: str) -> tuple[object, ...]:
        runners = self._runners_for(file)
        package = posixpath.dirname(file) if any(runner.builds_folders for runner in runners) else None
        declared = tuple(control.id for control in self._declared(file, runners))
        return runners, self._project_folder(file), package, declared

    def _suite(self, group: list[Wanted]) -> Suite | None:
        first = group[0].file
        runners, folder = self._runners_for(first), self._project_folder(first)
        choices = [_as_check(control) for control in self._declared(first, runners)]
        # A guess would run on this machine what the project runs in a container.
        if not (choices and (self._registry.fixes.run or choices[0].is_wrapped)):
            tests = list(dict.fromkeys(each.file for each in group))
            found = [
                usual for runner in runners for usual in runner.commands_for(folder, tests, self._files, self._env)
            ]
            found.sort(key=lambda usual: not usual.declared)
            choices += [self._control(usual, folder) for usual in found]
        if not choices:
            return None
        file = self._project.test_code.get(first)
        is_unread = file is not None and not file.language.reads_tests and not group[0].named
        by_comparison = is_unread or self._runs_only_whole(choices[0])
        return Suite(runners[0].language if runners else None, tuple(group), tuple(choices), by_comparison)

    def _runners_for(self, file: str) -> tuple[type[Runner], ...]:
        """List the runners that may be meant for a file: the one that it imports, else all of its language."""
        language = language_of(file)
        if language is None:  # Such as a text file of examples.
            return tuple(runner for runner in tools.test_runners() if runner.runs_any_file)
        own = tools.runners_for(language.name)
        imported = [runner for runner in own if runner.is_imported_by(file, self._files)]
        return tuple(imported[:1] or own)

    def _declared(self, file: str, runners: Sequence[type[Runner]]) -> list[Control]:
        """List the user's own commands that may run a file, best first."""
        fitting = []
        for control in self._own_controls():
            resolved = resolve(control, self._files)
            known = [runner for runner in resolved.runners if runner in runners or runner.language is None]
            if control == self.given():
                # The user's word counts unless the command is plainly for other tests. A script may run any.
                if known or not resolved.runners:
                    return [control]
            elif known and file.startswith(posixpath.join(control.cwd, "").removeprefix("./")):
                places = [place for runner in known for place in test_places(runner, resolved, control.cwd)]
                rank = (not globs.matches(file, places), known[0].language is None, not resolved.direct)
                fitting.append((rank, control))
        return [control for _, control in sorted(fitting, key=lambda pair: pair[0])][:1]

    def _own_controls(self) -> Iterator[Control]:
        if given := self.given():
            yield given
        usual_names_first = sorted(self._registry.controls, key=lambda control: not is_test_name(control.id))
        yield from (control for control in usual_names_first if control.run and not control.rewrites)

    def _runs_only_whole(self, control: Control) -> bool:
        runners = resolve(control, self._files).runners
        return bool(runners) and all(runner.language is None for runner in runners)

    def _project_folder(self, file: str) -> str:
        """Find the nearest folder above a test file that is the top of a project."""
        language = language_of(file)
        for folder in upwards(posixpath.dirname(file) or "."):
            marks = (join(folder, name) for name in (language.project_files if language else ()))
            is_top = any(mark in self._project.entries and not among_data(mark) for mark in marks)
            if is_top or folder == self._registry.fixes.cwd:
                return folder
        return "."

    def _control(self, usual: UsualCommand, folder: str) -> Control:
        return self._registry.new_control(NAME, usual.run, usual.folder or folder, usual.env)


def script_controls(registry: Registry, files: ProjectFiles) -> dict[Control, Resolved]:
    """Find the controls that start no test runner, and so prove a fix only by what they print."""
    resolved = {
        control: resolve(control, files) for control in registry.controls if control.run and not control.rewrites
    }
    return {control: found for control, found in resolved.items() if not found.runners}


def _never_on_the_host(call: ContainerCall) -> NoRunner:
    return NoRunner(
        f"The project runs its tests in a container through {call.words[0]}, so they were not run here.\n"
        f"  Let twinhook start it. Under `controls` in {locate.NAME}, write:  tests: {YamlStyle().flow(call.entry)}\n"
        "  To run them on this machine instead, name the runner with --run or `fixes.run`."
    )


def _as_check(control: Control) -> Control:
    """Keep of a control only what says how its tests are run."""
    return replace(control, id=NAME, mutations=(), neutrals=(), green_when=None, attempts=1)
