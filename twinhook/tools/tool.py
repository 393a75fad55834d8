"""The interface behind which every tool is read."""

import os
import shlex
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from twinhook.registry.model import Command, Control
from twinhook.registry.shell import replaced
from twinhook.tools.wrappers import own_calls
from twinhook.verdict.facts import Expect, Passed, Problem

PROBES = Path(__file__).parent / "probes"


@dataclass(frozen=True)
class Focus:
    """The tests that `check` asks for, in place of those that the command would run."""

    files: tuple[str, ...] = ()
    """Test files, relative to the root."""
    tests: tuple[str, ...] = ()
    """Ids within those files; none means all of them."""
    cases: tuple[tuple[str, tuple[str, ...], tuple[tuple[str, tuple[int, ...]], ...]], ...] = ()
    """For pytest, before ids are known: a file, names within it, and the rows wanted of each table of cases."""
    language: str | None = None
    """A script may start runners of other languages too. Those run as they always do."""
    guessed: bool = False
    """Nobody named the files, so one that the runner's settings leave out is test data."""


@dataclass(frozen=True)
class Shortcut:
    """Leave to run less than the whole control. An adapter that cannot ignores it."""

    stop_at: Expect | None = None
    """End the run at the first failure that meets this."""
    only: tuple[str, ...] = ()
    """Run these tests, in this order, as far as the command selects them."""
    narrow: tuple[str, ...] = ()
    """Load no tests but these."""
    scout: Path | None = None
    """A file that asks which tests reach which lines, and is overwritten with the answer."""


@dataclass
class Launch:
    """One run of a control, about to start. An adapter may change `command` and `env`."""

    control: Control
    command: Command
    env: dict[str, str]
    root: Path
    """The tree that it runs in: the user's, or a private copy."""
    cwd: Path
    scratch: Path
    """An empty folder outside the tree, for reports."""
    touched: tuple[str, ...] = ()
    """Root-relative files that any edit of the twin touches. The same in every world; some may not exist."""
    focus: Focus | None = None
    shortcut: Shortcut | None = None
    route: int = 0
    """How many earlier runs of this control printed an adapter's `stumble`."""
    assigned: frozenset[str] = frozenset()
    """The variables that the command sets for itself, over those of `env`."""
    direct: bool = False
    """The command is one tool and nothing else, so the exit code is that tool's own."""

    def focus_in(self, language: str) -> Focus:
        """What is asked of a runner of this language."""
        return self.focus if self.focus and self.focus.language in (None, language) else Focus()

    def relative(self, path: str) -> str:
        """A file as ids name it: from `cwd`, and so the same in every copy of the tree."""
        return os.path.relpath(self.cwd / path, self.cwd)

    def intercept(self, program: str, script: str) -> None:
        """Run shell code whenever the control starts `program` by name. It may change "$@" and the environment."""
        path = self.env.get("PATH", os.defpath)
        if real := shutil.which(program, path=path):
            shim = self.scratch / f"bin-{len(path)}" / program
            shim.parent.mkdir(exist_ok=True)
            shim.write_text(f'#!/bin/sh\n{script}\nexec {shlex.quote(real)} "$@"\n', encoding="utf-8")
            shim.chmod(0o755)
            self.env["PATH"] = f"{shim.parent}{os.pathsep}{path}"


@dataclass(frozen=True)
class Reading:
    """What a tool reported."""

    problems: tuple[Problem, ...] = ()
    passed: tuple[Passed, ...] = ()
    executed: int | None = None
    """Tests that ran, skipped ones aside. None for a linter."""
    not_understood: str | None = None
    """Why the report cannot be trusted: missing, cut short or in an unknown form. Nothing is credited then."""
    selection: tuple[str, ...] = ()
    """The tests that ran, if a shortcut left others out."""
    said: str = ""
    """Closing words that the tool would have printed for a person, had it not been asked for a report."""

    @staticmethod
    def of_tests(results: Iterable[Passed | Problem], not_understood: str | None = None, said: str = "") -> "Reading":
        """An id that both passed and failed, as a repeated name can, has failed."""
        found = list(results)
        problems = tuple(result for result in found if isinstance(result, Problem))
        failed = {problem.id for problem in problems}
        passed = {result.id: result for result in found if isinstance(result, Passed) and result.id not in failed}
        ran = {problem.id for problem in problems if problem.outcome != "broken"}
        return Reading(problems, tuple(passed.values()), len(passed) + len(ran), not_understood, said=said)


def cut_short(test: str, exit: int | None) -> Problem:
    """A test that began and never ended."""
    if exit is None:
        return Problem(test, "timeout", message="still running at the time limit")
    return Problem(test, "crash", message="the process ended in the middle of the run")


class Tool:
    """Reads one run of one tool. The constructor prepares the launch; `read` follows the run."""

    name: ClassVar[str]
    runs_tests: ClassVar[bool] = True
    listens: ClassVar[bool] = False
    """It needs `hear` called with every line of output."""
    reshapes: ClassVar[bool] = False
    """It changes what the tool prints, so it stays away when a command pipes or redirects that."""
    wraps: ClassVar[bool] = False
    """Its tool starts others. Where one of those reports a problem, that report stands in place of its own."""
    stumble: ClassVar[str | None] = None
    """Output which shows that its probe could not load. The control is then run again with the next `route`."""

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        """Whether a command starts this tool. Wrappers are gone from `words`, and `words[0]` is a bare name."""
        return words[0] == cls.name

    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    def edit_arguments(self, edit: Callable[[list[str]], list[str]], program: str | None = None) -> bool:
        """Change the tool's arguments wherever the command spells them out; False if it does not."""
        own = [(call, at, words) for call, at, words in own_calls(self.launch.command) if self.recognises(words)]
        own = [each for each in own if program in (None, each[2][0])]
        for call, at, words in own:
            self.launch.command = replaced(self.launch.command, call, [*call.words[: at + 1], *edit(list(words[1:]))])
        return bool(own)

    def hear(self, line: str) -> str:
        """Take one line of output, with its line end; give what a person should read in its place."""
        return line

    def read(self, exit: int | None) -> Reading | None:
        """The tool's report, or None if the tool never ran. `exit` is None after a timeout."""
        raise NotImplementedError
