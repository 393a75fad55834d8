"""`bun test`. Its JUnit file calls every exception an assertion, so the causes are read from what it prints."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError, parse

from twinhook.languages.outline import Names
from twinhook.languages.shell.calls import without
from twinhook.output.quoted_source import plain
from twinhook.tools.ci import ci_code
from twinhook.tools.launch import Launch
from twinhook.tools.node import NodeSubcommand, any_of, thrown
from twinhook.tools.project import ProjectFiles
from twinhook.tools.reading import Reading
from twinhook.tools.runners.junit.stack_trace import StackTrace
from twinhook.tools.wrappers.npm.adapter import Package
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_RESULT = re.compile(r"(\(fail\)|✗|\(pass\)|✓) (.*?)(?: \[[\d.]+m?s\])?$")
_UNHANDLED = "# Unhandled error between tests"
_ERROR = re.compile(r"(?ms)^(error|\w*Error|\w*Exception): (.*?)(?=^ +at |^-{10}|\Z)")
_MATCHER = re.compile(r"expect[(.]|\n\nExpected |(?s:.*)\n\nExpected promise")
_STANDS_IN_FOR = re.compile(r"""["'](vitest|@jest/globals)["']""")
_MOST_KEPT = 20_000


class BunTest(NodeSubcommand):
    """Needs bun 1.2 or later."""

    name = "bun-test"
    command = ("bun", "test")
    imports = ("bun:test",)
    settings = ("package.json", "bunfig.toml")
    after_file = " > "
    last_lines = r"Ran \d+ tests? across .*"
    reshapes = True
    valued_options = ("-t", "--test-name-pattern", "--timeout", "--preload", "--reporter", "--reporter-outfile")

    @classmethod
    def is_imported_by(cls, file: str, files: ProjectFiles) -> bool:
        """bun answers to the imports of vitest and jest too, where it is the one that runs the tests."""
        is_for_another = _STANDS_IN_FOR.search(files.text(file)) is not None
        return super().is_imported_by(file, files) or (is_for_another and _runs_tests(posixpath.dirname(file), files))

    @classmethod
    def _is_set_up(cls, folder: str, files: ProjectFiles) -> bool:
        return "[test]" in files.text(files.nearest(folder, "bunfig.toml") or "") or _runs_tests(folder, files)

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "bun.xml"
        self._said = ""
        """Since the last result."""
        self._failures: dict[str, list[str]] = {}
        """For each title, what was printed before each time that it failed."""
        self._unhandled: list[str] = []
        self._has_started = False
        own = ["--reporter=junit", f"--reporter-outfile={self._report}"]
        if not self.edit_arguments(lambda arguments: [*self._with_selection(arguments), *own]):
            launch.intercept("bun", f'[ "$1" = test ] && set -- "$@" {shlex.join(own)}')

    def hear(self, line: str) -> str:
        text = plain(line)
        self._has_started |= text.startswith("bun test v")
        if text.startswith("-" * 10) and self._said.startswith(_UNHANDLED) and _ERROR.search(self._said):
            self._unhandled.append(self._said)
        elif result := _RESULT.match(text):
            self._failures.setdefault(result[2], []).extend([self._said] if result[1] in ("(fail)", "✗") else [])
        elif not text.startswith(_UNHANDLED):
            self._said = self._said[-_MOST_KEPT:] + text
            return line
        self._said = text if text.startswith(_UNHANDLED) else ""
        return line

    def read(self, exit: int | None) -> Reading | None:
        if not self._has_started:
            return None
        unloaded = [replace(self._problem(TestId(self.name), said), outcome="broken") for said in self._unhandled]
        try:
            files = parse(self._report).getroot() if self._report.exists() else ()
        except ParseError as error:
            return Reading(not_understood=f"its report is not whole JUnit XML ({error})")
        results = (result for file in files for result in self._results(file, file.get("name", ""), ()))
        return Reading.of_tests([*results, *unloaded])

    def _with_selection(self, arguments: list[str]) -> list[str]:
        kept = without(arguments, ("--dots",), ("--reporter", "--reporter-outfile"))
        if self.part.files:
            places = self.test_places(["bun", *kept])
            kept = [kept[0], *(word for word in kept[1:] if word not in places)]
            kept += [str(self.launch.root / file) for file in self.part.files]
        # Some versions put a space before the titles.
        titles = any_of([" ".join(test.names) for test in self.part.tests])
        pattern = f"^ ?{titles[1:]}" if titles else self.wanted_titles()
        return [*without(kept, valued=self.valued_options[:2]), "-t", pattern] if pattern else kept

    def _results(self, suite: Element, file: str, around: Names) -> Iterator[Passed | Problem]:
        for child in suite:
            names = (*around, child.get("name", ""))
            test, failure = self.id_in(file, names), child.find("failure")
            if child.tag == "testsuite":
                yield from self._results(child, file, names)
            elif failure is not None and failure.get("type") == "TimeoutError":
                yield Problem(test, "timeout", message="the test timed out")
            elif failure is not None:
                said = self._failures.get(" > ".join(names))
                yield self._problem(test, said.pop(0) if said else "")
            elif child.tag == "testcase" and child.find("skipped") is None:
                yield Passed(test, float(child.get("time", 0)))

    def _problem(self, test: TestId, said: str) -> Problem:
        """What a test prints comes before its error, and may look like one."""
        errors = list(_ERROR.finditer(said))
        if not errors:
            return Problem(test, "crash", message=said.strip())
        kind, message, stack = errors[-1][1], errors[-1][2].rstrip(), said[errors[-1].end() :]
        # An error with no place in a file, such as that of a hook's last call, could come from anywhere.
        trace = StackTrace(stack, self.launch)
        in_body = bool(trace.files) and not trace.is_in_hook and test.names[-1:] != ("(unnamed)",)
        error = {"types": [kind.replace("error", "Error")], "code": None, "message": message.strip(), "stack": stack}
        return thrown(test, error | {"matcher": bool(_MATCHER.match(message))}, self.launch.root, in_body)


def _runs_tests(folder: str, files: ProjectFiles) -> bool:
    """Say whether bun is the only runner in the `test` script, or else in the CI of a package with no such script."""
    package = Package.nearest(files, folder or ".")
    code = package.scripts["test"] if "test" in package.real_scripts else ci_code(files)
    return set(re.findall(r"\b(?:bun test|vitest|jest)\b", code)) == {"bun test"}
