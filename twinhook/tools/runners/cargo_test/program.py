"""Read what one of cargo's test programs prints."""

import re

from twinhook.tools.launch import Launch
from twinhook.tools.runners.cargo_test.panics import Panic, problem_of_panic
from twinhook.tools.runners.cargo_test.targets import id_in
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_PASSED = re.compile(r"test (.+?)(?: - should panic)? \.\.\. ok$")
_STARTED = re.compile(r"test (.+?)(?: - should panic)? \.\.\. ")
_SECTION = re.compile(r"---- (.+) stdout ----$")
_PANIC = re.compile(r"thread '(.*)'(?: \(\d+\))? panicked at (.+):(\d+):(\d+):$")
_AFTER_MESSAGE = ("note: ", "stack backtrace:", "---- ", "failures:", "test ", "FAILED")
_KEPT = 20_000


class ProgramOutput:
    """The output of one test program, from "running 3 tests" to its result."""

    def __init__(self, target: str) -> None:
        self._target = target
        self.passed: list[str] = []
        self.failed: list[str] = []
        self._sections: dict[str, str] = {}
        self._panics: dict[str, Panic] = {}
        self._section: str | None = None
        self._started = ""
        self._message: list[str] | None = None
        self._listing = False

    @property
    def is_quoting(self) -> bool:
        """Its tests are over, and it is repeating what they printed."""
        return self._section is not None

    def passes(self) -> list[Passed]:
        return [Passed(id_in(test, self._target)) for test in self.passed]

    def problems(self, launch: Launch) -> list[Problem]:
        return [self._problem(id_in(test, self._target), launch) for test in self.failed]

    def _problem(self, test: TestId, launch: Launch) -> Problem:
        said = self._sections.get(test, "")
        if "did not panic as expected" in said:
            return Problem(test, "failure", message="the test did not panic as expected")
        if "Couldn't compile the test" in said:
            return Problem(test, "broken", message="the example does not compile")
        if test not in self._panics:
            return Problem(test, "crash", message=said.strip() or "it failed without a panic")
        return problem_of_panic(test, self._panics[test], launch)

    def hear(self, line: str) -> None:
        if not line or line.startswith(_AFTER_MESSAGE):
            self._message = None
        if self._message is not None and len(self._message) < 200:
            self._message.append(line)
        if line == "failures:":  # Twice: before what the tests printed, and before their names.
            self.failed, self._listing = [], True
        elif self._listing and line.startswith("    "):
            self.failed.append(line[4:])
        elif section := _SECTION.match(line):
            self._section, self._listing = section[1], False
        elif self._section:
            self._sections[self._section] = (self._sections.get(self._section, "") + line + "\n")[-_KEPT:]
        elif passed := _PASSED.match(line):
            self.passed.append(passed[1])
        elif started := _STARTED.match(line):
            self._started = started[1]
        if panic := _PANIC.search(line):
            self._message = []
            test = panic[1] if panic[1] != "main" else self._section or self._started
            self._panics[test] = Panic(panic[2], int(panic[3]), int(panic[4]), self._message)
