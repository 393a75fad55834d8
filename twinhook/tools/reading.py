"""What a tool reported of one run."""

from collections.abc import Iterable
from dataclasses import dataclass

from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId


@dataclass(frozen=True)
class Reading:
    """What a tool reported."""

    problems: tuple[Problem, ...] = ()
    passed: tuple[Passed, ...] = ()
    executed: int | None = None
    """Tests that ran, skipped ones aside. None for a linter."""
    not_understood: str | None = None
    """Why the report cannot be trusted: missing, cut short or in an unknown form. Nothing is credited then."""
    stopped: bool = False
    """The tool ended the run at `Part.stop_at`."""
    said: str = ""
    """Closing words that the tool would have printed for a person, had it not been asked for a report."""

    @staticmethod
    def of_tests(results: Iterable[Passed | Problem], not_understood: str | None = None, said: str = "") -> "Reading":
        """Count the results of a test runner. An id that both passed and failed, as a repeated name can, has failed."""
        found = list(results)
        problems = tuple(result for result in found if isinstance(result, Problem))
        failed = {problem.id for problem in problems}
        passed = {result.id: result for result in found if isinstance(result, Passed) and result.id not in failed}
        ran = {problem.id for problem in problems if problem.outcome != "broken"}
        return Reading(problems, tuple(passed.values()), len(passed) + len(ran), not_understood, said=said)


def cut_short(test: TestId, exit: int | None) -> Problem:
    """Make the problem of a test that began and never ended."""
    if exit is None:
        return Problem(test, "timeout", message="still running at the time limit")
    return Problem(test, "crash", message="the process ended in the middle of the run")
