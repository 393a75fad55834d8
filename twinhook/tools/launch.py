"""One run of a control, as a tool prepares it."""

import json
import os
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from twinhook import paths
from twinhook.languages.outline import Wanted
from twinhook.languages.shell.calls import Command
from twinhook.process.native import processes
from twinhook.verdict.facts import Expect
from twinhook.verdict.test_id import TestId

_LONGEST_IN_VARIABLE = 4096
"""The system limits the size of a variable, and of all together."""


@dataclass(frozen=True)
class Part:
    """Selects some of a control's tests. A tool that cannot run a part runs all of it."""

    files: tuple[str, ...] = ()
    """Run these test files, in place of those that the command names."""
    tests: tuple[TestId, ...] = ()
    """Run only these tests, by the ids of an earlier run."""
    wanted: tuple[Wanted, ...] = ()
    """Run at least these tests, which are known only from their source."""
    spares_others: bool = False
    """A runner that would run the whole file of a `wanted` test may leave the others out."""
    stop_at: Expect | None = None
    """End the run at the first failure that meets this."""
    language: str | None = None
    """Only this language's runner is meant. A script may start others, and they run as they always do."""
    is_repeated: bool = False
    """Many runs in the same files follow, so a warm server does well to load them once."""

    @classmethod
    def of_source(cls, wanted: Iterable[Wanted], language: str | None = None) -> "Part":
        each = tuple(wanted)
        return cls(tuple(dict.fromkeys(one.file for one in each)), wanted=each, language=language)

    @classmethod
    def of_ids(cls, tests: Iterable[TestId], stop_at: Expect | None = None) -> "Part":
        each = tuple(tests)
        return cls(tuple(dict.fromkeys(test.file for test in each if test.file)), each, stop_at=stop_at)


@dataclass
class Launch:
    """Describes a run that is about to start. A tool may change `command` and `env`."""

    command: Command
    env: dict[str, str]
    root: Path
    """The tree that it runs in: the user's, or a private copy."""
    cwd: Path
    scratch: Path
    """An empty folder outside the tree, for reports."""
    part: Part | None = None
    report: str | None = None
    """The control's `report`."""
    hook: str | None = None
    """The control's `pre-commit`."""
    touched: tuple[str, ...] = ()
    """Root-relative files that any edit of the twin touches. The same in every world; some may not exist."""
    retries: Mapping[str, int] = field(default_factory=dict)
    """For each tool by name, how many earlier runs of this control printed its `retry_on`."""
    assigned: frozenset[str] = frozenset()
    """The variables that the command sets for itself, over those of `env`."""
    direct: bool = False
    """The command is one tool and nothing else, so the exit code is that tool's own."""
    runner_folders: tuple[tuple[str | None, str], ...] = ()
    """For each test runner that the command is known to start: its language, and its root-relative folder."""
    has_setup: bool = False
    """The control's `setup` has run in this world, and may have started a server."""
    programs: Callable[[], Path | None] | None = None
    """Gives a folder in which this world's test programs outlive the run, if there is one."""
    daemon: Path | None = None
    """The folder that the runner's `daemon_command` was given, if this run may use that daemon."""

    def relative(self, path: str) -> str:
        """Spell a file as runners print it: from `cwd`, and so the same in every copy of the tree."""
        return paths.relative(self.cwd / path, self.cwd)

    def from_root(self, path: str) -> str:
        """Spell a file that a runner printed as `TestId.file` does."""
        return paths.relative(self.cwd / path, self.root)

    def ask(self, variable: str, request: Mapping[str, Any]) -> None:
        """Leave a request for a probe in a variable. A long one goes in a file, which the variable then names."""
        data = json.dumps(request).encode()
        if len(data) > _LONGEST_IN_VARIABLE:
            file = self.scratch / f"{variable}.json"
            file.write_bytes(data)
            self.env[variable] = str(file)
        else:  # A task runner may expand braces, backslashes or dollars in what it passes on, as tox does.
            self.env[variable] = data.hex()

    def add_to_path(self, variable: str, folder: Path, first: bool = False) -> None:
        """Add a folder to a variable that lists folders, as PATH does."""
        entries = [str(folder), self.env.get(variable)] if first else [self.env.get(variable), str(folder)]
        self.env[variable] = os.pathsep.join(filter(None, entries))

    def intercept(self, program: str, script: str) -> None:
        """Run shell code whenever the control starts `program` by name. It may change "$@" and the environment."""
        path = self.env.get("PATH", os.defpath)
        if real := processes.which(program, self.cwd, self.env):
            shim = self.scratch / f"bin-{len(path)}" / program
            shim.parent.mkdir(exist_ok=True)
            shim.write_text(
                f'#!/bin/sh\n{script}\nexec {shlex.quote(paths.slashed(real))} "$@"\n', encoding="utf-8", newline="\n"
            )
            shim.chmod(0o755)
            self.env["PATH"] = f"{shim.parent}{os.pathsep}{path}"


@dataclass(frozen=True)
class ServerSettings:
    """Where a tool's fork server works."""

    root: Path
    origin: Path
    """The user's tree. It differs from `root` in a private copy."""
    cache: Path
    """A folder that outlives the call."""
