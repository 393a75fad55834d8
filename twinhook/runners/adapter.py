"""The interface behind which every tool is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from twinhook.registry.model import Command, Control
from twinhook.verdict.facts import Expect, Passed, Problem

PROBES = Path(__file__).parent / "probes"


@dataclass(frozen=True)
class Focus:
    """The tests that `check` asks for, in place of those that the command would run."""

    files: tuple[str, ...] = ()
    """Test files, relative to the root."""
    tests: tuple[str, ...] = ()
    """Ids within those files; none means all of them."""


@dataclass(frozen=True)
class Shortcut:
    """Leave to run less than the whole control. An adapter that cannot ignores it."""

    stop_at: Expect | None = None
    """End the run at the first failure that meets this."""
    only: tuple[str, ...] = ()
    """Run these tests, in this order, as far as the command selects them."""
    narrow: bool = False
    """Do not even load the other tests."""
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


class Adapter:
    """Reads one run of one tool. The constructor prepares the launch; `read` follows the run."""

    name: ClassVar[str]
    runs_tests: ClassVar[bool] = True
    ambient: ClassVar[bool] = False
    """It works through the environment alone, so it is also prepared for scripts that may start the tool."""
    listens: ClassVar[bool] = False
    """It needs `hear` called with every line of output."""
    stumble: ClassVar[str | None] = None
    """Output which shows that its probe could not load. The control is then run again with the next `route`."""

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        """Whether a command starts this tool. Wrappers are gone from `words`, and `words[0]` is a bare name."""
        return words[0] == cls.name

    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    def hear(self, line: str) -> str:
        """Take one line of output, with its line end; give what a person should read in its place."""
        return line

    def read(self, exit: int | None) -> Reading | None:
        """The tool's report, or None if the tool never ran. `exit` is None after a timeout."""
        raise NotImplementedError
