"""Name the outcome of a run, from its exit status and what its tools reported."""

import signal
from collections.abc import Sequence

from twinhook.tools.reading import Reading
from twinhook.verdict.facts import Outcome, Problem


def outcome(
    exit: int | None, reading: Reading, accidents: Sequence[Problem], late: Sequence[Problem] | None
) -> tuple[Outcome, str]:
    """Give the outcome and, unless it explains itself, a sentence about it. A negative `exit` is a signal.

    `late` are the accidents of a script after its runner had finished; None if the exit code is the runner's own.
    """
    if exit is None:
        return "timeout", ""
    if reading.not_understood and exit not in (126, 127) and not _signal(exit):
        cause = _first(accidents, "broken") or _first(accidents, "crash")
        doubt = f"its output was not understood: {reading.not_understood}"
        return "broken", f"{_summary(cause)} ({doubt})" if cause else doubt
    if exit == 0:
        return ("empty", "no test was executed") if reading.executed == 0 else ("pass", "")
    if _first(reading.problems, "failure"):
        # A script may have swallowed the failure, and then be red for a reason of its own.
        return (late is not None and _mishap(exit, late)) or ("failure", "")
    for name in ("broken", "crash", "timeout"):
        if problem := _first(reading.problems, name):
            return problem.outcome, _summary(problem)
    if mishap := _mishap(exit, accidents):
        return mishap
    return ("empty", "no test was executed") if reading.executed == 0 else ("failure", "")


def _mishap(exit: int, accidents: Sequence[Problem]) -> tuple[Outcome, str] | None:
    if problem := _first(accidents, "crash") or _first(accidents, "broken"):
        return problem.outcome, _summary(problem)
    if exit in (126, 127):
        return "crash", f"exit {exit}: a command is missing or cannot be run"
    if killer := _signal(exit):
        return "crash", f"ended by {killer}"
    return None


def _first(problems: Sequence[Problem], outcome: str) -> Problem | None:
    return next((problem for problem in problems if problem.outcome == outcome), None)


def _summary(problem: Problem) -> str:
    said = problem.message.strip().partition("\n")[0][:200]
    return said if problem.kind == "script" else ": ".join(filter(None, (problem.id, said)))


def _signal(exit: int) -> str | None:
    number = -exit if exit < 0 else exit - 128  # A shell reports a child's signal as 128 plus its number.
    if 0 < number < 32 or exit < 0:
        return next((each.name for each in signal.Signals if each == number), f"signal {number}")
    return None
