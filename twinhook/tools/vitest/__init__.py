"""vitest, through a reporter that is added beside the user's."""

import re
from dataclasses import replace
from typing import Any

from twinhook.tools.events import events
from twinhook.tools.node import any_of, preload, telling, thrown
from twinhook.tools.tool import PROBES, Launch, Reading, Tool
from twinhook.verdict.facts import Passed, Problem

_SEPARATOR = " > "
_TIMEOUT = re.compile(r"(Test|Hook) timed out in \d+")
_COUNTED = re.compile(r"expected (number of assertions|any number of assertion)")
_FIXTURE = re.compile(r"at (async )?(resolveFixture|callFixtureCleanup|callCleanupHooks|callTestHooks)")
# Nobody awaits a fixture, so after its first `await` the stack ends with its name. A named callback looks the same.
_MAYBE_FIXTURE = re.compile(r"at (async )?\w+ \(/[^\n]*\)(\n[^\n]*\(node:[^\n]*)*$")


class Vitest(Tool):
    name = "vitest"

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "vitest.jsonl"
        focus = launch.focus_in("javascript")
        pattern = any_of([test.partition(_SEPARATOR)[2] for test in focus.tests])
        request = {
            "report": str(self._report),
            "reporter": str(PROBES.resolve() / "twinhook_vitest_reporter.mjs"),
            "files": [str(launch.root / file) for file in focus.files],
            "pattern": pattern and pattern.replace(_SEPARATOR, "(?: | > )"),
        }
        preload(launch, "vitest", request)

    def read(self, exit: int | None) -> Reading | None:
        found: list[Passed | Problem] = []
        finished = False
        for event in events(self._report):
            if event["event"] == "result":
                found.append(self._result(event))
            else:
                finished = True
                unhandled = event["errors"] if exit else ()  # A project may choose to ignore them.
                found += [thrown("vitest", error, self.launch.root, in_body=False) for error in unhandled]
        return Reading.of_tests(found) if finished else None

    def _result(self, event: dict[str, Any]) -> Passed | Problem:
        test = _SEPARATOR.join((self.launch.relative(event["file"]), *event["names"]))
        if event["state"] == "pass":
            return Passed(test, event["seconds"])
        return telling([self._problem(test, error, event) for error in event["errors"]] or [Problem(test, "crash")])

    def _problem(self, test: str, error: dict[str, Any], event: dict[str, Any]) -> Problem:
        error["matcher"] |= bool(_COUNTED.match(error["message"]))
        in_body = not (event["suite"] or event["inHook"] or _FIXTURE.search(error["stack"]))
        problem = thrown(test, error, self.launch.root, in_body)
        if _TIMEOUT.match(error["message"]):
            return replace(problem, outcome="timeout")
        if event["suite"] and not event["inHook"]:
            cause = problem.message.replace(":\n", ": ", 1).partition("\n")[0]  # What follows quotes the source.
            return replace(problem, outcome="broken", message=cause.replace(f"{self.launch.root}/", ""))
        doubtful = "node_modules" not in error["stack"] and _MAYBE_FIXTURE.search(error["stack"])
        return replace(problem, certain=False) if doubtful and problem.outcome == "failure" else problem
