"""ctest. GoogleTest reports each test, and ctest's own report shows the programs that ended before they could."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element

from twinhook.languages.files import is_test_file
from twinhook.languages.outline import Wanted
from twinhook.languages.shell.calls import without
from twinhook.tools.declared_tests import declared_in
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join
from twinhook.tools.reading import Reading
from twinhook.tools.runners.junit.adapter import Junit, results
from twinhook.tools.runners.junit.stack_trace import StackTrace
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_BUILD = "cmake -S . -B build && cmake --build build --parallel 2 && ctest --test-dir build --output-on-failure"
_THROWN = re.compile(r"C\+\+ exception .*thrown in |SEH exception")
_STARTED = re.compile(r"^\[ RUN      \] (\S+)\.(\S+)$", re.MULTILINE)


class Ctest(Junit):
    """Needs CMake 3.21 or later."""

    name = "ctest"
    language = "c"
    settings = ("CMakeLists.txt", "CMakePresets.json")
    last_lines = r"Errors while running CTest"
    valued_options = ("--test-dir", "--preset", "-C", "-R", "-E", "-L", "-j", "--timeout", "--output-junit")

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        return UsualCommand(_BUILD) if tests and files.is_file(join(folder, "CMakeLists.txt")) else None

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        return TestId(".".join(wanted.names) or posixpath.relpath(wanted.file, folder), wanted.file, wanted.names)

    def __init__(self, launch: Launch) -> None:
        self._own_report = launch.scratch / "ctest.xml"
        super().__init__(launch)
        self._project = ProjectFiles(launch.root)
        launch.env["GTEST_OUTPUT"] = f"xml:{launch.scratch}/googletest/"
        own = ["--output-junit", str(self._own_report)]
        if not self.edit_arguments(lambda arguments: [*without(arguments, valued=own[:1]), *own]):
            launch.intercept("ctest", f'set -- "$@" {shlex.join(own)}')
        # A program that runs all its tests obeys this. One that ctest starts for each test is given its own.
        suites = [test.names[0] for file in self.part.files for test in declared_in(self._project, file)]
        if suites:
            launch.env["GTEST_FILTER"] = ":".join(f"*{suite}*" for suite in dict.fromkeys(suites))

    def reports(self) -> list[Path]:
        return [*sorted(self.launch.scratch.glob("googletest/*.xml")), *filter(Path.is_file, [self._own_report])]

    def read(self, exit: int | None) -> Reading | None:
        """The build lists the tests, in files of the same form, so those alone do not show that ctest ran."""
        return super().read(exit) if self._own_report.is_file() else self.without_report(exit)

    def results_of(self, case: Element, report: Path) -> Iterator[Passed | Problem]:
        if report == self._own_report:
            yield from self._of_program(case)
        elif case.get("status") == "run" and case.get("result") != "skipped":
            test = self._id(case.get("classname", ""), case.get("name", ""), case.get("file", ""))
            yield from (self._problem(test, fault.text or "") for fault in case.findall("failure"))
            yield from results(test, case, self.launch) if case.find("failure") is None else ()

    def _of_program(self, case: Element) -> Iterator[Passed | Problem]:
        output, name = case.findtext("system-out") or "", case.get("name", "")
        started = _STARTED.findall(output)
        if not started and "[==========]" not in output:
            yield from results(TestId(name, names=[name]), case, self.launch)
        elif case.get("status") == "fail" and not re.search(r"^\[  FAILED  \] \d+ tests?, ", output, re.MULTILINE):
            test = self._id(started[-1][0], started[-1][1], "") if started else TestId(name)
            yield Problem(test, "crash", message=output.strip().rpartition("\n")[2] or "its program ended early")

    def _problem(self, test: TestId, said: str) -> Problem:
        trace = StackTrace(said, self.launch)
        is_accident = _THROWN.search(said) or trace.is_in_hook
        return Problem(test, "crash" if is_accident else "failure", "test", said.partition("\n")[2], frames=trace.files)

    def _id(self, suite: str, name: str, file: str) -> TestId:
        """A test with parameters or types has their names around its own, as in `Sizes/Fee.Of/0`."""
        words = [word for word in suite.split("/") if not word.isdecimal()]
        names = ("".join(words[-1:]), name.partition("/")[0])
        text = f"{suite}.{name}"
        path = self.launch.from_root(file) if file else self._homes.get(names, "")
        return TestId(text, path, names, [text] if "/" in text else ())

    @cached_property
    def _homes(self) -> dict[tuple[str, ...], str]:
        files = self.part.files or filter(is_test_file, self._project.glob(["**/*test*.c*"]))
        return {test.names: file for file in files for test in declared_in(self._project, file)}
