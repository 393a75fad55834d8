"""What was seen of the tests that a change adds, and whether each can fail."""

from dataclasses import dataclass
from typing import Literal

from twinhook.verdict.facts import Refused

VerdictOfTest = Literal["caught", "survived", "not-run", "untried"]
Obstacle = Literal["skipped", "red", "cannot-run", "unstable", "no-suggestions", "trace-failed", "time"]
ReasonOfTest = Literal[
    Obstacle,
    "never-run",
    "old-code",
    "suggestion",
    "exception",
    "benchmark",
    "types",
    "self-contained",
    "does-not-raise",
    "missed",
    "exact",
    "no-defect",
]


@dataclass(frozen=True)
class TriedDefect:
    """A suggestion as reports show it."""

    file: str
    line: int
    diff: str


@dataclass(frozen=True)
class FactsOfTest:
    """One added test, with all its cases."""

    id: str
    file: str
    line: int = 1
    obstacle: Obstacle | None = None
    """What kept it from being tried under all its suggestions."""
    cause: str = ""
    """More on the obstacle, or why nothing runs the test."""
    log: str | None = None
    """That of the run in which it did not pass."""
    is_never_run: bool = False
    caught_on_old: bool = False
    exception_on_old: bool = False
    """It ended on the old code in an exception, and not for a name or an argument that the old code lacks."""
    caught_by: TriedDefect | None = None
    missed: tuple[TriedDefect, ...] = ()
    """The suggestions that it reached and passed under, the one nearest to what it observes first."""
    missed_its_result: bool = False
    """They made wrong what the project gives it: several of them, or one of a result, an effect or an exception."""
    pins_a_value: bool = True
    """Its source has an assertion that few values would pass."""
    only_must_not_raise: bool = False
    """It asserts nothing, of code that returns nothing, and a defect made that code raise on purpose."""
    is_self_contained: bool = False
    """It runs, reads and starts nothing of the project."""
    is_benchmark: bool = False
    is_about_types: bool = False
    waiver: str | None = None
    """The reason in a comment or a trailer that accepts it."""
    cached: bool = False
    """An earlier audit has found all this."""


@dataclass(frozen=True)
class JudgedTest:
    """An added test with its verdict."""

    facts: FactsOfTest
    verdict: VerdictOfTest
    reason: ReasonOfTest

    @property
    def id(self) -> str:
        return self.facts.id

    @property
    def is_hollow(self) -> bool:
        return self.verdict in ("survived", "not-run")


@dataclass(frozen=True)
class NewCodeResult:
    """The verdicts of all tests that a change adds."""

    tests: tuple[JudgedTest, ...]
    refused: Refused
    """What the fence kept those from reaching that did not pass."""

    def having(self, verdict: VerdictOfTest) -> tuple[JudgedTest, ...]:
        return tuple(test for test in self.tests if test.verdict == verdict)

    @property
    def hollow(self) -> tuple[JudgedTest, ...]:
        """Those that nothing excuses."""
        return tuple(test for test in self.tests if test.is_hollow and not test.facts.waiver)

    @property
    def cannot_run(self) -> tuple[JudgedTest, ...]:
        return tuple(test for test in self.tests if test.reason == "cannot-run")


def judge_test(facts: FactsOfTest) -> JudgedTest:
    """Call a test hollow only if both its runs and its source say so: good tests pass under most defects too."""
    obstacle = facts.obstacle
    is_not_green = obstacle in ("skipped", "red", "cannot-run", "unstable")
    rules: tuple[tuple[bool, VerdictOfTest, ReasonOfTest], ...] = (
        (facts.is_never_run, "not-run", "never-run"),
        (is_not_green, "untried", obstacle or "red"),
        (facts.caught_by is not None, "caught", "suggestion"),
        (facts.caught_on_old, "caught", "old-code"),
        (facts.is_benchmark, "untried", "benchmark"),
        (facts.is_about_types, "untried", "types"),
        (facts.exception_on_old, "untried", "exception"),
        (facts.is_self_contained, "survived", "self-contained"),
        (obstacle is not None, "untried", obstacle or "time"),
        (facts.only_must_not_raise, "untried", "does-not-raise"),
        (facts.missed_its_result and not facts.pins_a_value, "survived", "missed"),
        (bool(facts.missed) and facts.pins_a_value, "untried", "exact"),
        (True, "untried", "no-defect"),
    )
    return next(JudgedTest(facts, verdict, reason) for applies, verdict, reason in rules if applies)
