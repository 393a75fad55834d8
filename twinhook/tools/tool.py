"""The base classes of adapters. `Tool` is the core, and each other class is one optional ability."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

from twinhook.languages.outline import ANY, Wanted
from twinhook.languages.shell.calls import Command, calls, replaced
from twinhook.tools.launch import Launch, Part, ServerSettings
from twinhook.tools.project import ProjectFiles, Started, Task, UsualCommand
from twinhook.tools.reading import Reading
from twinhook.tools.wrappers import unwrap
from twinhook.verdict.test_id import TestId


class OutputTraits:
    """Says how a tool's output is to be watched."""

    reshapes: ClassVar[bool] = False
    """It changes what the tool prints, so it stays away when a command pipes or redirects that."""
    wraps: ClassVar[bool] = False
    """It starts other tools. Where one of those reports a problem, that report stands in place of its own."""
    retry_on: ClassVar[str | None] = None
    """Output which shows that the launch did not work. The control runs again, with `retries` one higher."""
    most_retries = 2
    last_lines: ClassVar[str | None] = None
    """A regex of the lines that end its output. An accident after them is the surrounding script's own."""
    headings: ClassVar[tuple[str, ...]] = ()
    """One of these starts its account of problems. If none is printed, its output went elsewhere."""
    quotes_accidents: ClassVar[bool] = True
    """What it prints of a problem may look like an accident, as a failed test's traceback does."""


class Tool(OutputTraits):
    """Prepares one run of a tool, and reads its report. A subclass needs `name` and `read`."""

    name: ClassVar[str]
    settings: ClassVar[tuple[str, ...]] = ()
    """The names of the files that configure it, in the folder where it starts or in one above."""

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        """Say whether a call of one of its programs is this tool: `go test` is, and `go vet` is not."""
        return True

    def __init__(self, launch: Launch) -> None:
        """Prepare one run, by changing `launch.command` and `launch.env`."""
        self.launch = launch
        self.retries = launch.retries.get(self.name, 0)

    @property
    def listens(self) -> bool:
        """Whether it overrides `hear`, and so needs every line of output."""
        return type(self).hear is not Tool.hear

    def hear(self, line: str) -> str:
        """Take one line of output, with its line end, and give what a person should read in its place."""
        return line

    def read(self, exit: int | None) -> Reading | None:
        """Give the tool's report, or None if the tool never ran. `exit` is None after a timeout."""
        return None

    def edit_arguments(self, edit: Callable[[list[str]], list[str]], program: str | None = None) -> bool:
        """Change the tool's arguments wherever the control's own command spells them. Gives False if it never does."""
        from twinhook.tools import tool_of

        edited = False
        for call in reversed(calls(self.launch.command)):  # Last first, so that an edit does not move the next.
            at, words = unwrap(call.words)
            is_own = words and issubclass(tool_of(words) or Tool, type(self)) and program in (None, words[0])
            if is_own and call.span and not call.consumed:
                new = [*call.words[: at + 1], *edit(list(words[1:]))]
                self.launch.command = replaced(self.launch.command, call, new)
                edited = True
        return edited


class TaskRunner(Tool):
    """Finds out which commands a tool such as make starts."""

    task_noun: ClassVar[str] = "a task"
    """What `coverage` calls one of its `tasks`."""

    @classmethod
    def starts(cls, words: Sequence[str], folder: str, files: ProjectFiles) -> Started:
        """Say which commands this call starts."""
        return Started()

    @classmethod
    def tasks(cls, folder: str, files: ProjectFiles) -> list[Task]:
        """List the tasks that a folder declares."""
        return []

    @classmethod
    def task_command(cls, task: Task, files: ProjectFiles) -> UsualCommand | None:
        """Give the command that runs one of its `tasks`."""
        return None

    @classmethod
    def control_name(cls, task: Task) -> str:
        """Name the control that `init` writes for a task."""
        return f"{cls.name}-{task.name}"


class TypeChecker(Tool):
    """Lets `check` prove a fix of types by a test file that only has to compile."""

    @classmethod
    def type_check_command(
        cls, folder: str, test: str, files: ProjectFiles, env: Mapping[str, str]
    ) -> UsualCommand | None:
        """Give the command that checks a test file, if the project has one."""
        return None


class FindsCommands:
    """Works out how a project starts a test runner, for `init` and for `check` without a registry."""

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        """Give the command for a whole project's `tests`, if it seems to use this tool. `init` writes it."""
        return None

    @classmethod
    def commands_for(
        cls, folder: str, tests: Sequence[str], files: ProjectFiles, env: Mapping[str, str]
    ) -> Iterator[UsualCommand]:
        """List the commands that may run these test files, best first, for a project that names none."""
        if usual := cls.usual_command(folder, tests, files):
            yield usual

    @classmethod
    def is_imported_by(cls, file: str, files: ProjectFiles) -> bool:
        """Say whether a test file can only be this tool's."""
        return False

    @classmethod
    def arguments_from(cls, program: str, text: str, args: Sequence[str]) -> list[str] | None:
        """Give the arguments with which a program of the project starts this tool, or None if it does not.

        Only a tool that is always prepared is asked. `program` is spelled as in the command, and `args` follow it.
        """
        return None


class SelectsTests:
    """Maps a runner's ids to the tests in a file, and says what it does when asked for some of them."""

    runs_any_file: ClassVar[bool] = False
    """It may find tests in a file of no language."""
    runs_whole_files: ClassVar[bool] = True
    """Asked for `Part.wanted`, it runs the other tests of those files too."""
    builds_folders: ClassVar[bool] = False
    """It builds all test files of a folder as one, so a file cannot be run apart from a broken neighbour."""
    passes_over_files: ClassVar[bool] = False
    """Its settings may leave out a file that it is asked for, which another command of the project then runs."""

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        """Spell a test's id, as nearly as can be told without a run. The tool starts in `folder`."""
        names = [name.replace(ANY, "*") for name in wanted.names]
        return TestId("::".join([posixpath.relpath(wanted.file, folder), *names]), wanted.file, names)

    @classmethod
    def is_wanted(cls, test: TestId, wanted: Wanted) -> bool:
        """Say whether a test that the tool reported is the wanted one, or one of its cases."""
        is_inside = test.file == wanted.file and test.names[: len(wanted.names)] == wanted.names
        return is_inside and bool(test.names) and test.case[: len(wanted.case)] == wanted.case

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        """Read an id of this tool that the user typed. `test_files` has the text of each file in its language."""
        file, _, title = text.partition("::")
        return Wanted(file, tuple(title.split("::"))) if title and file in test_files else None


class StartsWarm:
    """Offers a server that does a runner's slow start once for many runs."""

    relay_server: ClassVar[tuple[str, ...]] = ()
    """The argv of a `RelayServer` to which its probe can hand a run, if it has one."""
    keeps_files_loaded: ClassVar[bool] = False
    """Its server may load test files once for many runs, so that a run pays only for the tests that it asks for."""

    @classmethod
    def fork_server(
        cls, words: Sequence[str], cwd: Path, env: Mapping[str, str], settings: ServerSettings
    ) -> list[str]:
        """Give the argv of a process that does the slow start of this call once, and forks for each run.

        `{channel}` stands for the descriptor of its socket. Empty if the tool has no such server.
        """
        return []

    @classmethod
    def daemon_command(cls, command: Command, folder: Path) -> tuple[str, ...]:
        """Give a command that leaves the tool's own daemon running, to which any run with `Launch.daemon` hands over.

        Empty if the tool has none.
        """
        return ()


class Runner(Tool, FindsCommands, SelectsTests, StartsWarm):
    """Reads a tool that runs tests."""

    language: ClassVar[str | None] = None
    """The name of the language whose test files it can be asked to run. With none, it always runs whole."""
    reads: ClassVar[tuple[str, ...]] = ()
    """The languages of its test files, if that is not just `language`."""
    reads_all_it_runs: ClassVar[bool] = False
    """Each run opens all the code that it executes, or that code's bytecode, and keeps no results for the next."""
    valued_options: ClassVar[tuple[str, ...]] = ("--config", "-c")
    """Options whose next word is their value, and so not a place to look for tests."""

    @property
    def part(self) -> Part:
        """What this run is asked for."""
        part = self.launch.part
        return part if part and part.language in (None, self.language) else Part()

    @classmethod
    def test_places(cls, words: Sequence[str]) -> list[str]:
        """List the words of a call that may be the files, folders or globs whose tests it runs."""
        pairs = pairwise(words)
        return [word for before, word in pairs if not word.startswith("-") and before not in cls.valued_options]
