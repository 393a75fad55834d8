"""What was seen, in the form that the ledger and the manifest hold.

These types fix the keys on disk, and `convert` leads to and from the types in use. A key is never renamed or removed.
One that a later format added has a default, so the same types read every format.
"""

from typing import Literal

from msgspec import Struct

StoredOutcome = Literal["pass", "failure", "crash", "broken", "empty", "timeout"]
StoredIsolation = Literal["in-place", "copy", "sandbox", "wrap"]


class StoredSought(Struct, frozen=True):
    """Text that was looked for in a control's output."""

    text: str
    regex: bool = False


class StoredExpect(Struct, frozen=True):
    """How a mutation's failure is told from any other. Every key that is given must hold."""

    output: str | None = None
    matches: str | None = None
    exit: int | None = None
    test: str | None = None
    raises: str | None = None


class StoredIdParts(Struct, frozen=True):
    """The parts of a test's id: its file, its suites and own name, and its parameters or subtests."""

    file: str = ""
    names: tuple[str, ...] = ()
    case: tuple[str, ...] = ()


class StoredProblem(Struct, frozen=True):
    """A test that did not pass, a linter's finding, or an accident that a script printed."""

    id: str
    outcome: Literal["failure", "crash", "broken", "timeout"]
    kind: Literal["test", "finding", "script"] = "test"
    message: str = ""
    raises: tuple[str, ...] = ()
    frames: tuple[str, ...] = ()
    certain: bool = True
    parts: StoredIdParts | None = None


class StoredPassed(Struct, frozen=True):
    """A test that passed."""

    id: str
    seconds: float = 0.0


class StoredRefused(Struct, frozen=True):
    """The paths and the servers that the fence kept a run from reaching."""

    writes: tuple[str, ...] = ()
    connections: tuple[str, ...] = ()


class StoredObservation(Struct, frozen=True):
    """What one run of a control in one world showed. With a `selection`, only those tests were run."""

    outcome: StoredOutcome
    exit: int | None
    runner: str = "script"
    direct: bool = False
    executed: int | None = None
    problems: tuple[StoredProblem, ...] = ()
    found: tuple[StoredSought, ...] = ()
    detail: str = ""
    passed: tuple[StoredPassed, ...] = ()
    selection: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    seconds: float = 0.0
    log: str | None = None
    stopped: bool = False
    understood: bool = True
    escaped: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    given_up: tuple[StoredSought, ...] = ()
    refused: StoredRefused | None = None


class StoredStaleness(Struct, frozen=True):
    """Why an edit no longer applies."""

    reason: Literal["no-match", "ambiguous", "no-change", "missing-file"]
    message: str


class StoredAccepted(Struct, frozen=True):
    """A known gap. `expired` says that its last day, `until`, had passed when the twin ran."""

    why: str
    until: str | None = None
    expired: bool = False


class StoredTrial(Struct, frozen=True):
    """One mutation or neutral, and an observation for each attempt."""

    id: str
    why: str | None = None
    expect: StoredExpect | None = None
    stale: StoredStaleness | None = None
    observations: tuple[StoredObservation, ...] = ()
    garbage: StoredObservation | None = None
    hint: str | None = None
    diff: str = ""
    file: str | None = None
    line: int | None = None
    mutated_tests: tuple[str, ...] = ()
    disturbed: bool = False
    learnable: tuple[StoredExpect, ...] = ()
    accepted: StoredAccepted | None = None
    owner: str | None = None


class StoredTwinFacts(Struct, frozen=True):
    """Everything seen in the five steps of one twin."""

    control: str
    baseline: tuple[StoredObservation, ...]
    mutations: tuple[StoredTrial, ...]
    neutrals: tuple[StoredTrial, ...] = ()
    restored: tuple[StoredObservation, ...] = ()
    partial: bool = False
    isolation: StoredIsolation = "in-place"
    seconds: float = 0.0
    owner: str | None = None
    fenced: bool = False


class StoredWorlds(Struct, frozen=True):
    """Ids of commits. Uncommitted work has the id of a tree, and a first commit comes after the empty tree."""

    before: str
    after: str
    neutral: str | None = None
    neutral_reason: str | None = None


class StoredFixPolicy(Struct, frozen=True):
    """What `check` was asked."""

    attempts: int = 2
    timeout: float | None = None
    raises: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    base_tests: tuple[str, ...] = ()
    test_globs: tuple[str, ...] = ()
    expect: str | None = None


class StoredCandidate(Struct, frozen=True):
    """A test that the fix added or changed. `suite` is its place in `commands`."""

    id: str
    file: str
    added: bool = False
    suite: int = 0
    parts: StoredIdParts | None = None


class StoredFixRun(Struct, frozen=True):
    """One run of one command in one world. `tests` are the candidates asked for; a run of base tests has none."""

    world: Literal["after", "before", "neutral"]
    attempt: int
    observation: StoredObservation
    tests: tuple[str, ...] = ()
    suite: int = 0


class StoredFixFacts(Struct, frozen=True):
    """Everything seen of one fix. The commands are for readers: nothing runs them from here."""

    worlds: StoredWorlds
    policy: StoredFixPolicy = StoredFixPolicy()
    commands: tuple[str, ...] = ()
    isolation: StoredIsolation = "copy"
    put_back: tuple[str, ...] = ()
    candidates: tuple[StoredCandidate, ...] = ()
    runs: tuple[StoredFixRun, ...] = ()
    source: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    fenced: bool = False


class StoredDefect(Struct, frozen=True):
    """A suggestion that a test has met."""

    file: str
    line: int
    diff: str


class StoredTest(Struct, frozen=True, omit_defaults=True):
    """What an audit has seen of one test."""

    id: str
    file: str
    line: int = 1
    obstacle: Literal["skipped", "red", "cannot-run", "unstable", "no-suggestions", "trace-failed", "time"] | None = (
        None
    )
    cause: str = ""
    is_never_run: bool = False
    caught_by: StoredDefect | None = None
    missed: tuple[StoredDefect, ...] = ()
    missed_its_result: bool = False
    pins_a_value: bool = True
    only_must_not_raise: bool = False
    is_self_contained: bool = False
    is_benchmark: bool = False
    is_about_types: bool = False
    waiver: str | None = None
    cached: bool = False


class StoredFunction(Struct, frozen=True):
    """One function, and what the tests did when its body was taken away."""

    file: str
    name: str
    full_name: str
    line: int
    last_line: int
    verdict: Literal["caught", "untried", "survived", "unreached"]
    test: str | None = None
    waiver: str | None = None
    cached: bool = False


class StoredControl(Struct, frozen=True):
    """A script or a linter with no twin, and what it made of its suggestions."""

    id: str
    verdict: Literal["caught", "survived", "dead", "untried"]
    detail: str
    file: str
    line: int
    silent_rules: tuple[str, ...] = ()
    waiver: str | None = None
    cached: bool = False


class StoredAudit(Struct, frozen=True):
    """All that an audit has seen."""

    facts: tuple[StoredTest, ...]
    functions: tuple[StoredFunction, ...]
    controls: tuple[StoredControl, ...]
    is_cut_short: bool
    is_shard: bool
    refused: StoredRefused
