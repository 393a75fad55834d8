"""What was seen of the tests that a change adds, and whether each was seen to fail."""

from dataclasses import dataclass
from typing import Literal

from twinhook.verdict.fix import FixResult

AddedVerdict = Literal["caught", "survived", "untried"]
AddedReason = Literal[
    "old-code",
    "suggestion",
    "missed",
    "self-contained",
    "exception",
    "not-green",
    "few-defects",
    "not-needed",
    "benchmark",
]

ENOUGH_MISSES = 2
"""A good test may well pass under one defect that it comes to."""


@dataclass(frozen=True)
class TriedDefect:
    file: str
    line: int
    diff: str


@dataclass(frozen=True)
class AddedFacts:
    """One added test, with all its cases."""

    id: str
    file: str
    is_green: bool = True
    """It ran and passed on the new code."""
    caught_on_old: bool = False
    exception_on_old: bool = False
    """It ended on the old code in an exception, and not for a name or an argument that the old code lacks."""
    caught_by: TriedDefect | None = None
    missed: tuple[TriedDefect, ...] = ()
    """The suggestions that it reached, and passed under."""
    is_self_contained: bool = False
    """It runs, reads and starts nothing of the project."""
    is_benchmark: bool = False
    was_needed: bool = True
    """False if no suggestion was tried, because another test had failed on the old code."""

    @property
    def needs_suggestions(self) -> bool:
        return self.is_green and not self.is_self_contained and not self.is_benchmark


@dataclass(frozen=True)
class AddedTest:
    facts: AddedFacts
    verdict: AddedVerdict
    reason: AddedReason

    @property
    def id(self) -> str:
        return self.facts.id


@dataclass(frozen=True)
class NewCodeResult:
    tests: tuple[AddedTest, ...]
    on_old_code: FixResult

    def having(self, verdict: AddedVerdict) -> tuple[AddedTest, ...]:
        return tuple(test for test in self.tests if test.verdict == verdict)

    @property
    def blocks(self) -> bool:
        return bool(self.having("survived")) and not self.having("caught")


def judge_added(facts: AddedFacts) -> AddedTest:
    rules: tuple[tuple[bool, AddedVerdict, AddedReason], ...] = (
        (not facts.is_green, "untried", "not-green"),
        (facts.caught_on_old, "caught", "old-code"),
        (facts.caught_by is not None, "caught", "suggestion"),
        (facts.exception_on_old, "untried", "exception"),
        (facts.is_benchmark, "untried", "benchmark"),
        (facts.is_self_contained, "survived", "self-contained"),
        (len(facts.missed) >= ENOUGH_MISSES, "survived", "missed"),
        (not facts.was_needed, "untried", "not-needed"),
        (True, "untried", "few-defects"),
    )
    return next(AddedTest(facts, verdict, reason) for applies, verdict, reason in rules if applies)
