"""What a script printed after its test runner had finished. Tracebacks before that are those of the tests."""

import re
from collections.abc import Collection
from pathlib import Path

from twinhook.output.accidents import Accidents
from twinhook.verdict.facts import Problem

_CLOSING = {
    "pytest": r"(=+ )?\d+ (failed|passed|errors?)\b.* in [\d.]+s.*|(FAILED|ERROR) \S+::.*",
    "unittest": r"FAILED \(.*\)",
    # The default reporter repeats each failure below its totals.
    "node-test": r"\S duration_ms .*(\n+\S failing tests:(\n((test at |[✖⚠] | ).*)?$)*)?",
    "jest": r"(Time: +[\d.]+ m?s|Ran all test suites).*",
    "vitest": r" +Duration  .*",
    "go-test": r"FAIL(\t.*)?",
    "cargo-test": r"test result: .*",
}
_PYTEST_FAILURES = re.compile(r"= (FAILURES|ERRORS) =")
_QUOTE_NO_ACCIDENT = {"ruff", "mypy", "eslint", "tsc", "shellcheck"}


class AfterRunner:
    """Takes plain text in pieces of whole lines."""

    def __init__(self, root: Path, cwd: Path, runners: Collection[str]) -> None:
        self._place = root, cwd
        self._closings = {name: f"(?m)^(?:{_CLOSING[name]})$" for name in runners if name in _CLOSING}
        self._closed: set[str] = set()
        self._pytest_spoke = False
        self._since: Accidents | None = None

    def feed(self, text: str) -> None:
        if not self._closings:
            return
        self._pytest_spoke |= bool(_PYTEST_FAILURES.search(text))
        ends = {name: found.end() for name, closing in self._closings.items() for found in re.finditer(closing, text)}
        if ends:
            self._closed.update(ends)
            self._since = Accidents(*self._place)
        if self._since:
            self._since.feed(text[max(ends.values(), default=0) :])

    def accidents(self, every: list[Problem], red: Collection[str]) -> list[Problem]:
        """Those that are surely no part of the output of the `red` runners, which reported problems."""
        # Where pytest's output went to a file, none of what was seen is its own.
        unheard = {*_QUOTE_NO_ACCIDENT, *(() if self._pytest_spoke else ["pytest"])}
        if not set(red) <= self._closed | unheard:
            return []
        if self._since and self._closed.intersection(red):
            return self._since.seen
        return every
