"""What was declared and what was seen. Verdicts come from these alone, never from raw output."""

from dataclasses import dataclass
from typing import Literal

from twinhook.mutations.changes import StaleReason
from twinhook.verdict.test_id import TestId

Outcome = Literal["pass", "failure", "crash", "broken", "empty", "timeout"]
Isolation = Literal["in-place", "copy", "sandbox", "wrap"]
MASKS = ("[secret]", "[a line of an ignored file]")
"""What stands in a control's output for text that must not be written."""


@dataclass(frozen=True)
class Sought:
    """Text to look for in a control's output."""

    text: str
    regex: bool = False


@dataclass(frozen=True)
class Expect:
    """How a mutation's failure is told from any other. Every key that is given must hold."""

    output: str | None = None
    matches: str | None = None
    exit: int | None = None
    test: str | None = None
    raises: str | None = None

    @property
    def sought(self) -> tuple[Sought, ...]:
        texts = ((self.output, False), (self.matches, True))
        return tuple(Sought(text, regex) for text, regex in texts if text is not None)

    @property
    def entry(self) -> dict[str, str | int]:
        """The keys that are given, as a registry holds them."""
        return {key: value for key, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Problem:
    """A test that did not pass, a linter's finding, or an accident that a script printed."""

    id: TestId
    """A test's id as its runner prints it. A finding's is `file: CODE`, with no line, so that it survives edits."""
    outcome: Literal["failure", "crash", "broken", "timeout"]
    kind: Literal["test", "finding", "script"] = "test"
    message: str = ""
    raises: tuple[str, ...] = ()
    """The exception's type, then its base classes where they are known."""
    frames: tuple[str, ...] = ()
    """The project's own files in its traceback, relative to the root."""
    certain: bool = True
    """False where the tool cannot tell an assertion from an accident; only an `expect` can then credit it."""


@dataclass(frozen=True)
class Passed:
    """A test that passed."""

    id: TestId
    seconds: float = 0.0


@dataclass(frozen=True)
class Refused:
    """What the fence kept a run from reaching, spelled as `allow` would name it."""

    writes: tuple[str, ...] = ()
    connections: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.writes or self.connections)

    def beyond(self, usual: "Refused") -> "Refused":
        """Leave out what another run was refused too."""
        writes = tuple(path for path in self.writes if path not in usual.writes)
        return Refused(writes, tuple(server for server in self.connections if server not in usual.connections))


@dataclass(frozen=True)
class Observation:
    """What one run of a control in one world showed."""

    outcome: Outcome
    exit: int | None
    """None if the control was stopped, or never started."""
    runner: str = "script"
    direct: bool = False
    """The command is the runner itself, so nothing stands between a failed test and the exit code."""
    executed: int | None = None
    """How many tests ran; None if no test runner reported."""
    problems: tuple[Problem, ...] = ()
    found: tuple[Sought, ...] = ()
    detail: str = ""
    """One plain sentence on an outcome that does not explain itself."""
    passed: tuple[Passed, ...] = ()
    """In the order they ran. Not kept in records."""
    selection: tuple[str, ...] = ()
    """The tests that were asked for, if this was only a part of the control."""
    lines: tuple[str, ...] = ()
    """The last lines printed. In a mutant's record, those that the baseline did not print."""
    seconds: float = 0.0
    log: str | None = None
    stopped: bool = False
    """The control was stopped at its first attributed failure."""
    understood: bool = True
    """False if a tool's report was missing, cut short or in an unknown form."""
    escaped: tuple[str, ...] = ()
    """The changed files whose originals a private copy read from the user's tree."""
    skipped: tuple[str, ...] = ()
    """A few of the tests that passed in the baseline and did not run here."""
    given_up: tuple[Sought, ...] = ()
    """Regexes whose search took too long, so that nobody knows whether they match."""
    peak_memory: int = 0
    """The most bytes that its processes were seen to hold together."""
    refused: Refused = Refused()
    read: frozenset[str] | None = None
    """The files that it has read, if that was asked for and could be seen. Not kept in records."""


@dataclass(frozen=True)
class Staleness:
    """Why an edit no longer applies."""

    reason: StaleReason
    message: str


@dataclass(frozen=True)
class Accepted:
    """A known gap: the reason why a mutation that is not caught does not reject its twin."""

    why: str
    until: str | None = None
    """The last day on which it holds, in ISO 8601."""
    expired: bool = False
    """That day had passed when the twin ran. It is a fact of the run, so a replay gives the same verdict later."""


@dataclass(frozen=True)
class MutationFacts:
    """One mutation or neutral, and an observation for each attempt."""

    id: str
    why: str | None = None
    expect: Expect | None = None
    stale: Staleness | None = None
    observations: tuple[Observation, ...] = ()
    garbage: Observation | None = None
    """For a survivor: the control with the mutated files full of garbage."""
    hint: str | None = None
    """For a survivor: where the exit code seems to be lost."""
    diff: str = ""
    file: str | None = None
    line: int | None = None
    mutated_tests: tuple[str, ...] = ()
    """If it changes only test code: the failed tests that lie in the files which it changes."""
    disturbed: bool = False
    """Someone changed its files while the control ran, so its runs were dropped."""
    learnable: tuple[Expect, ...] = ()
    """For a red that nothing explains: each `expect` that would credit it and no accident, best first."""
    accepted: Accepted | None = None
    owner: str | None = None


@dataclass(frozen=True)
class TwinFacts:
    """Everything seen in the five steps of one twin."""

    control: str
    baseline: tuple[Observation, ...]
    mutations: tuple[MutationFacts, ...]
    neutrals: tuple[MutationFacts, ...] = ()
    restored: tuple[Observation, ...] = ()
    partial: bool = False
    """Only some of the twin's mutations were chosen."""
    isolation: Isolation = "in-place"
    seconds: float = 0.0
    owner: str | None = None
    fenced: bool = False


@dataclass(frozen=True)
class Planned:
    """A twin's edits against the tree as it is, with nothing run."""

    control: str
    mutations: tuple[MutationFacts, ...]
    neutrals: tuple[MutationFacts, ...]

    @property
    def stale(self) -> bool:
        return any(mutant.stale for mutant in (*self.mutations, *self.neutrals))
