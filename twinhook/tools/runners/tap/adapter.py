"""The Test Anything Protocol, with what bats and AVA add to it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from twinhook.languages.shell.calls import without
from twinhook.tools import messages
from twinhook.tools.events import events
from twinhook.tools.launch import Launch
from twinhook.tools.node import own_files, preload
from twinhook.tools.reading import Reading, cut_short
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_PLAN = re.compile(r"1\.\.(\d+)")
_POINT = re.compile(
    r"(not )?ok(?!\S)(?: +\d+(?!\S))?(?: +-)? *(.*?)(?: in \d+ms)?(?: *(?<!\S)# *(skip|todo\b|timeout\b).*)?$",
    re.IGNORECASE,
)
_KEPT = 20_000
_WITH_OUTPUT = "--print-output-on-failure"
"""From bats 1.5 on."""

_BATS_COMMAND = re.compile(r"^#   `(.*)' failed(?: with status (\d+))?", re.MULTILINE)
_BATS_FIXTURE = re.compile(r"^# [( ]from function `(setup|teardown)(_file|_suite)?'", re.MULTILINE)
_BATS_CHECK = re.compile(
    r"(?:@test .*? \{ )?(?:run [^;]*; )?(\[\[? |\(\(|(test|assert\w*|refute\w*|fail)\b|run (-\d|!))"
)
_AVA_THROWN = re.compile(r"^ +'(?:Error thrown in test|Rejected promise returned by test).*\n +(\w+)", re.MULTILINE)
_AVA_ASSERTS = re.compile(r"^    (assertion: |message: (Assertion failed|Planned for \d))", re.MULTILINE)
_AVA_EXITED = re.compile(r" exited (with a non-zero exit code|due to)|^No tests found in |Failed to exit")


@dataclass
class _FailedPoint:
    """One `not ok` line, and the notes below it."""

    name: TestId
    directive: str
    notes: str = ""


class Tap(Runner):
    """Reads a TAP stream."""

    name = "tap"
    reads: ClassVar[tuple[str, ...]] = ("shell", "javascript")
    reshapes = True
    retry_on = f"Bad command line option '{_WITH_OUTPUT}'"

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._passed: list[Passed] = []
        self._failed: list[_FailedPoint] = []
        self._open: _FailedPoint | None = None
        self._stopped: Problem | None = None
        self._planned: int | None = None
        self._points = 0
        self._files = [str(launch.root / file) for file in self.part.files]
        self._ava_report = launch.scratch / "ava.jsonl"
        self._ava_titles: dict[str, set[str]] = {"test-failed": set(), "hook-failed": set()}
        preload(
            launch,
            Path(__file__).with_name("twinhook_ava.cjs"),
            {"files": self._files or None, "report": str(self._ava_report)},
        )
        self.edit_arguments(self._bats_arguments, program="bats")

    def id_named(self, description: str) -> TestId:
        return TestId(description, names=[description])

    def _bats_arguments(self, args: list[str]) -> list[str]:
        args = without(args, ("-p", "--pretty"), ("-F", "--formatter"))
        if self._files:
            args = [arg for arg in args if not arg.endswith(".bats") and not (self.launch.cwd / arg).is_dir()]
        if self.part.tests:
            names = "|".join(re.sub(r"[\\^$.*+?()[{|]", r"\\\g<0>", test) for test in self.part.tests)
            args = ["--filter", f"^({names})$", *without(args, valued=("-f", "--filter"))]
        # `run` swallows a script's status and output, and with them any sign that it could not run at all.
        return ["--tap", *([] if self.retries else [_WITH_OUTPUT]), *args, *self._files]

    def hear(self, line: str) -> str:
        if plan := _PLAN.match(line):
            self._planned, self._open = (self._planned or 0) + int(plan[1]), None
        elif line.startswith(("ok", "not ok")) and (point := _POINT.match(line[:_KEPT])):
            self._hear_point(not point[1], point[2] or f"test {self._points + 1}", (point[3] or "").lower())
        elif line.startswith("Bail out!"):
            self._stopped = Problem(TestId("tap"), "crash", message=line.strip())
        elif line.startswith("# Exited because no new results were received"):
            self._stopped = Problem(TestId("ava"), "timeout", message=line[2:].strip())
        elif self._open and len(self._open.notes) < _KEPT:
            self._open.notes += line
        return line

    def _hear_point(self, ok: bool, name: str, directive: str) -> None:
        self._points += 1
        self._open = None
        if directive in ("skip", "todo"):
            return
        if ok:
            self._passed.append(Passed(self.id_named(name)))
        else:
            self._open = _FailedPoint(self.id_named(name), directive)
            self._failed.append(self._open)

    def read(self, exit: int | None) -> Reading | None:
        if self._planned is None and not self._points and not self._stopped:
            return None
        for event in events(self._ava_report):
            self._ava_titles[event["event"]].add(event["title"])
        problems = [self._problem(failed) for failed in self._failed] + ([self._stopped] if self._stopped else [])
        # AVA's plan counts tests, and its points count hooks and errors too; so only too few points are a doubt.
        short = self._planned is None or self._points < self._planned
        if exit is None and short:
            problems.append(cut_short(TestId("tap"), exit))
        explained = any(problem.outcome != "failure" for problem in problems)
        doubt = "the TAP stream ends before its plan is met" if short and not explained else None
        return Reading.of_tests([*self._passed, *problems], doubt)

    def _problem(self, failed: _FailedPoint) -> Problem:
        # Neither the command that bats quotes nor the place of a failure is something that the test said.
        message = re.sub(r"(?m)^#   `.*\n|^# [( ](in test|from function) .*\n|^# ", "", failed.notes).strip()
        problem = Problem(failed.name, "failure", message=message, certain=False)
        if failed.directive == "timeout" or "message: Test timeout exceeded" in failed.notes:
            return replace(problem, outcome="timeout", certain=True)
        if "\n    name: " in failed.notes or _AVA_EXITED.search(failed.name):
            return self._from_ava(failed, replace(problem, outcome="crash", certain=True))
        return self._from_shell(failed, problem)

    def _from_ava(self, failed: _FailedPoint, crash: Problem) -> Problem:
        if _AVA_EXITED.search(failed.name):
            return replace(crash, outcome="broken")
        in_hook = any(title in failed.name for title in self._ava_titles["hook-failed"])
        if in_hook or re.match(r"\w*Error\b.*: ", failed.name):
            return crash
        if thrown := _AVA_THROWN.search(failed.notes):
            place = failed.notes.partition("\n    at: ")[2].partition("\n  ...")[0].removeprefix(">-")
            stack = "at " + re.sub(r"\n +", " ", place).strip(" '")  # One frame, as a folded or quoted YAML scalar.
            crash = replace(crash, raises=(thrown[1], "Error"), frames=own_files(stack, self.launch.root))
        asserts = thrown[1] == "AssertionError" if thrown else _AVA_ASSERTS.search(failed.notes)
        in_body = any(title in failed.name for title in self._ava_titles["test-failed"])
        return replace(crash, outcome="failure", certain=in_body) if asserts else crash

    def _from_shell(self, failed: _FailedPoint, doubtful: Problem) -> Problem:
        accidents = messages.accidents(self.launch.root, self.launch.cwd)
        accidents.feed(doubtful.message + "\n")
        if accident := next((each for each in accidents.seen if each.outcome != "failure"), None):
            return replace(accident, id=failed.name, kind="test")
        command = _BATS_COMMAND.search(failed.notes)
        in_fixture = _BATS_FIXTURE.search(failed.notes) or re.match(r"(setup|teardown)_\w+ failed$", failed.name)
        if failed.name == "bats-gather-tests":
            return replace(doubtful, outcome="broken", certain=True)
        if in_fixture or (command and int(command[2] or 1) >= 126):
            return replace(doubtful, outcome="crash", certain=True)
        return replace(doubtful, certain=bool(command and _BATS_CHECK.match(command[1])))
