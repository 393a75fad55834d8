"""Read what a probe wrote: one JSON object a line."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from twinhook.tools.reading import Reading, cut_short
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId


def events(path: Path) -> Iterator[dict[str, Any]]:
    """List the events, none if the probe never loaded. A line that was cut short by a kill is left out."""
    if not path.exists():
        return
    with path.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if event := parsed(line):
                yield event


class RunEvents:
    """Collects a test runner's results from its probe's events, and notices a run that never came to its end.

    The probe writes `session` as the runner starts and `finish` as it ends. Both name the runner's `folder`,
    because a control may start it in several at once. It writes `stopped` if it ends the run at `Part.stop_at`.
    """

    def __init__(self, runner: str) -> None:
        self._runner = TestId(runner)
        self._results: list[Passed | Problem] = []
        self._running: dict[TestId, None] = {}
        self._is_finished: dict[str, bool] = {}
        self._is_stopped = False

    def follow(self, report: Path) -> Iterator[dict[str, Any]]:
        """List the events, other than `session`, `stopped` and `finish`."""
        for event in events(report):
            if event["event"] in ("session", "finish"):
                self._is_finished[event["folder"]] = event["event"] == "finish"
            elif event["event"] == "stopped":
                self._is_stopped = True
            else:
                yield event

    def begin(self, test: TestId) -> None:
        self._running[test] = None

    def end(self, test: TestId) -> None:
        """Note that a test is over. One that was skipped has no result."""
        self._running.pop(test, None)

    def add(self, result: Passed | Problem) -> None:
        self.end(result.id)
        self._results.append(result)

    def reading(self, exit: int | None) -> Reading | None:
        if not self._is_finished:
            return None
        if all(self._is_finished.values()):
            return replace(Reading.of_tests(self._results), stopped=self._is_stopped)
        results = [*self._results, *(cut_short(test, exit) for test in self._running)]
        if exit is not None and not any(isinstance(result, Problem) for result in results):
            results.append(Problem(self._runner, "broken", message="it stopped before it had run all its tests"))
        return Reading.of_tests(results)


def problem_of(test: TestId, event: dict[str, Any]) -> Problem:
    """Make a problem from the `problem` event of a probe."""
    raises, frames = tuple(event["raises"]), tuple(event["frames"])
    return Problem(test, event["outcome"], "test", event["message"], raises, frames, event["certain"])


def parsed(line: str) -> dict[str, Any] | None:
    """Give the JSON object on a line, if that is what it holds."""
    try:
        return json.loads(line) if line.startswith("{") else None
    except ValueError:
        return None
