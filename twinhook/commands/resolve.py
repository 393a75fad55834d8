"""Follow a control's command through shell scripts and task runners, to the programs that it starts in the end.

Every command of twinhook asks this one answer which runner a control is, what affects it, and what it names.
Nothing is run, so a script whose name is computed is not found.
"""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from twinhook import tools
from twinhook.commands.exit_flow import Step, steps
from twinhook.languages import language_of
from twinhook.languages.shell import SHELLS, is_shell_script
from twinhook.languages.shell.calls import Command
from twinhook.mutations.draft import trespass
from twinhook.registry.model import Control
from twinhook.tools.containers import ContainerCall, container_call
from twinhook.tools.project import ProjectFiles, Script, Started, Task, join, upwards
from twinhook.tools.tool import Runner, TaskRunner, Tool
from twinhook.tools.wrappers import ASSIGNMENT, named_modules, unwrap

DEEPEST = 12
"""Scripts that start scripts are followed this far."""
_PREPARE_THE_SHELL = ("cd", "pushd", "export", "set")
_ONLY_SPEAK_OF_THEIR_WORDS = ("echo", "printf", "which", "type", "command", "hash", "[", "[[", "test")
_COMPUTED_START = re.compile(r".*(?:[)}`]|\$\w+)(?=/|$)")


@dataclass(frozen=True)
class Call:
    """A program that a control starts in the end."""

    words: tuple[str, ...]
    """Without wrappers, and with a bare name first."""
    folder: str
    tool: type[Tool] | None
    consumed: bool = False
    """Its output goes to a file or to another program."""
    decides: bool = True
    """It runs at most once, and if it fails, the control fails."""
    keeps_exit: bool = True
    """Nothing runs beside it, and its exit code is the control's own."""


@dataclass
class Resolved:
    """What a control runs. Paths are relative to the root."""

    command: Command
    calls: list[Call] = field(default_factory=list)
    scripts: list[Script] = field(default_factory=list)
    """All the shell code on the way to its calls, outermost first."""
    tasks: set[Task] = field(default_factory=set)
    named: dict[str, None] = field(default_factory=dict)
    """The files that its command names or that its tasks execute, whether they exist or not."""
    executed: set[str] = field(default_factory=set)
    """The files that it executes or sources at any depth."""
    paths: dict[str, None] = field(default_factory=dict)
    """Every path that may decide how it judges: its scripts, what they mention, and its tools' settings."""
    assigned: set[str] = field(default_factory=set)
    """The variables that it sets on the way."""
    containers: list[ContainerCall] = field(default_factory=list)
    """The calls by which it runs something in a container. What runs in there is not followed."""
    tool: type[Tool] | None = None
    """The one tool that the command is, or that the registry says it is. None for a script."""
    direct: bool = False
    """The command is that tool and nothing else, so the exit code is the tool's own."""
    tools: tuple[type[Tool], ...] = ()
    """All the tools that have to be prepared for a run."""

    @property
    def runners(self) -> list[type[Runner]]:
        """The test runners that it is known to start."""
        known = [self.tool] if self.tool else [call.tool for call in self.calls if call.tool in self.tools]
        return [tool for tool in dict.fromkeys(known) if tool and issubclass(tool, Runner)]

    @property
    def runner_folders(self) -> tuple[tuple[str | None, str], ...]:
        """The language and the folder of each call of a test runner. Workspaces have one each."""
        return tuple((each.language, call.folder) for each in self.runners for call in self.calls if call.tool is each)

    @property
    def own_container(self) -> ContainerCall | None:
        """The last call by which it runs its checks in a container, unless it also starts a test runner here."""
        return self.containers[-1] if self.containers and not self.runners else None

    @property
    def shell_files(self) -> list[str]:
        return [script.file for script in self.scripts if script.is_file]


def command_of(control: Control) -> Command:
    return control.run or tools.hook_command(control.pre_commit or "")


def resolve(control: Control, files: ProjectFiles) -> Resolved:
    found = _Walk(control, command_of(control), files).found
    for command in filter(None, (control.setup, control.teardown)):
        found.paths |= _Walk(control, command, files).found.paths
    if control.runner != "script":
        _choose_tools(found, tools.tool_for_keys(control.runner, control.report, control.pre_commit))
    users = [(call.tool, call.folder) for call in found.calls] + [(found.tool, control.cwd)]
    for tool, folder in dict.fromkeys(users):
        settings = tool.settings if tool else ()
        found.paths |= dict.fromkeys(join(home, name) for home in upwards(folder) for name in settings)
    found.paths = {path: None for path in found.paths if not trespass(path)}
    return found


def _choose_tools(found: Resolved, declared: type[Tool] | None) -> None:
    whole = next((call.tool for call in found.calls if call.keeps_exit), None)
    found.tool = declared or whole
    if found.tool:
        found.direct = found.tool is whole and not found.tool.wraps
        inside = tools.always_prepared() if found.tool.wraps else []
        helpers = [call.tool for call in found.calls if call.tool and call.tool.name in tools.TASK_RUNNERS]
        found.tools = tuple(dict.fromkeys([found.tool, *inside, *helpers]))
        return
    started = dict.fromkeys(call.tool for call in found.calls if call.tool)
    # Do not change the output format of a tool whose output another program reads.
    piped = {call.tool for call in found.calls if call.tool and call.tool.reshapes and call.consumed}
    found.tools = tuple(dict.fromkeys([*tools.always_prepared(), *(tool for tool in started if tool not in piped)]))


class _Walk:
    """Follows one command through its scripts, and fills `found`."""

    def __init__(self, control: Control, command: Command, files: ProjectFiles) -> None:
        self.found = Resolved(command)
        self._files = files
        place = control.position
        top = Script(command, control.cwd, place.file, place.line, pipefail=True)
        self._script(top, Call((), control.cwd, None), depth=0)

    def _script(self, script: Script, outer: Call, depth: int) -> None:
        if depth > DEEPEST or script in self.found.scripts:
            # It is started again, so nothing in it is sure to run only once.
            self.found.calls[:] = [replace(call, decides=False, keeps_exit=False) for call in self.found.calls]
            return
        self.found.scripts.append(script)
        found = steps(script)
        is_alone = (
            sum(not step.call.substituted and step.call.words[0] not in _PREPARE_THE_SHELL for step in found) == 1
        )
        folder = script.folder
        for step in found:
            at, words = unwrap(step.call.words)
            self._note_variables(step.call.words if words[:1] == ("export",) else step.call.words[:at])
            if words[:1] in (("cd",), ("pushd",)) and words[1:]:
                folder = self._meanings(words[-1], folder, script)[0]
            elif words and words[0] not in _PREPARE_THE_SHELL:
                decides = outer.decides and step.decides
                consumed = outer.consumed or step.call.consumed
                keeps_exit = outer.keeps_exit and is_alone and decides and not consumed
                call = Call(words, folder, tools.tool_of(words), consumed, decides, keeps_exit)
                self._note_paths(step, call, script, is_own=depth == 0)
                self._call(call, step.call.words[at], script, depth)

    def _call(self, call: Call, program: str, script: Script, depth: int) -> None:
        """Record a call, and follow it if it starts other commands. `program` is its first word as it is written."""
        if call.tool and issubclass(call.tool, TaskRunner):
            started = call.tool.starts(call.words, call.folder, self._files)
        elif container := container_call(call.words):
            self.found.containers.append(container)
            started = Started()
        else:
            started = Started() if call.tool else self._shell(call, program, script)
        self.found.paths |= dict.fromkeys(started.files)
        self.found.tasks.update(started.tasks)
        passes_on = started.keeps_exit and len(started.scripts) == 1
        is_task_runner = call.tool is not None and call.tool.name in tools.TASK_RUNNERS
        if not passes_on:
            self.found.calls.append(replace(call, keeps_exit=False) if is_task_runner else call)
        for inner in started.scripts:
            self._script(inner, replace(call, keeps_exit=call.keeps_exit and passes_on), depth + 1)

    def _shell(self, call: Call, program: str, script: Script) -> Started:
        """Say what a call of no known tool starts: `sh -c`, a script of the project, or a command among its words."""
        name, *args = call.words
        options = [word for word in args if word.startswith("-")]
        operands = [word for word in args if not word.startswith("-") and word != "pipefail"]
        errexit = any(re.fullmatch(r"-[a-z]*e[a-z]*", option) for option in options)
        if name in SHELLS and operands and any(re.fullmatch("-[a-z]*c", option) for option in options):
            inner = replace(script, command=operands[0], folder=call.folder, is_file=False, written=None)
            return Started((replace(inner, pipefail="pipefail" in args, errexit=errexit),), keeps_exit=True)
        by_shell = name in (*SHELLS, "source", ".")
        executed = [word for word in operands[:1] if by_shell or language_of(word)]
        executed += [program] if "/" in program or language_of(program) else []
        paths = [path for word in executed for path in self._meanings(word, call.folder, script)]
        self.found.executed.update(paths)
        if not script.is_file:
            self.found.named |= dict.fromkeys(paths)
        for path in paths:
            text = self._files.text(path)
            if text and (by_shell or is_shell_script(path, text)):
                strict = (by_shell and errexit) or re.match(r"#!.* -\w*e", text) is not None
                return Started((Script(text, call.folder, path, is_file=True, errexit=strict),))
        for word in executed:
            if runner := self._runner_inside(word, call, script):
                return Started((runner,))
        return Started(tuple(self._behind_unknown_wrapper(call, script)))

    def _runner_inside(self, program: str, call: Call, script: Script) -> Script | None:
        """Find the test runner that a program of the project starts in its own process, as `manage.py test` does."""
        args = call.words[call.words.index(program) + 1 :] if program in call.words else call.words[1:]
        for path in self._meanings(program, call.folder, script):
            for tool in tools.always_prepared() if self._files.is_file(path) else ():
                given = tool.arguments_from(program, self._files.text(path), args) if issubclass(tool, Runner) else None
                if given is not None:
                    return Script((tool.name, *given), call.folder, path)
        return None

    def _behind_unknown_wrapper(self, call: Call, script: Script) -> Iterator[Script]:
        """Find a task runner or a script among a call's words, as in `timeout 60 make check`."""
        if call.words[0] in _ONLY_SPEAK_OF_THEIR_WORDS:
            return
        starters = {*SHELLS, *(program for programs in tools.TASK_RUNNERS.values() for program in programs)}
        for at, word in enumerate(call.words[1:], 1):
            if word in starters or (
                word.startswith("./") and os.access(self._files.root / call.folder / word, os.X_OK)
            ):
                yield replace(script, command=call.words[at:], folder=call.folder, is_file=False, exit_ignored=True)
                return

    def _note_variables(self, words: Sequence[str]) -> None:
        self.found.assigned.update(word.partition("=")[0] for word in words if ASSIGNMENT.match(word))

    def _note_paths(self, step: Step, call: Call, script: Script, is_own: bool) -> None:
        words = [*step.call.words, *step.call.redirects]
        pieces = (piece for word in words for piece in (word, word.partition("::")[0], word.partition("=")[2]))
        names = [name for name in dict.fromkeys([*pieces, *named_modules(words)]) if name and "\n" not in name]
        paths = dict.fromkeys(path for name in names for path in self._meanings(name, call.folder, script))
        self.found.paths |= paths
        only_reads = call.tool is not None and not issubclass(call.tool, Runner)
        if is_own and not only_reads:
            self.found.named |= paths

    def _meanings(self, word: str, folder: str, script: Script) -> list[str]:
        """List the paths that a word may mean, likeliest first. A computed start may be any of the usual folders."""
        start = _COMPUTED_START.match(word)
        if start is None:
            return [join(folder, word)]
        rest = word[start.end() :].lstrip("/") or "."
        beside = posixpath.dirname(script.file) or "."
        homes = (beside, folder, ".") if re.search(r"\$\{?0|BASH_SOURCE", start[0]) else (folder, ".", beside)
        return list(dict.fromkeys(join(home, rest) for home in homes))
