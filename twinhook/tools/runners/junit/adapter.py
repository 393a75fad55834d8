"""Any tool that writes JUnit XML, read from the files that `report` names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from twinhook.tools.launch import Launch
from twinhook.tools.reading import Reading
from twinhook.tools.runners.junit.fault import problem_of_fault
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

REPORTS_IN_FOLDER = "*.xml"
_NOT_RUN = ("disabled", "notrun", "skipped")


class Junit(Runner):
    """Reads the JUnit files that a run wrote. A subclass knows where one tool writes them, and how it names tests."""

    name = "junit"

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._earlier = self._files()

    def reports(self) -> list[Path]:
        """List the files that may be reports of this run."""
        return _named(self.launch.root, self.launch.report) if self.launch.report else []

    def results_of(self, case: Element, report: Path) -> Iterator[Passed | Problem]:
        names = list(dict.fromkeys(filter(None, (case.get("classname"), case.get("name")))))
        return results(TestId("::".join(names), names=names), case, self.launch)

    def without_report(self, exit: int | None) -> Reading | None:
        if self.language:  # The tool is known, and writes none where it has no test to run.
            return Reading(executed=0) if exit == 0 else None
        return Reading(not_understood=f"this run did not write {self.launch.report or 'a file that `report` names'}")

    def read(self, exit: int | None) -> Reading | None:
        fresh = [file for file, stamp in self._files().items() if self._earlier.get(file) != stamp]
        if not fresh:
            return self.without_report(exit)
        try:
            return Reading.of_tests(
                each for file in fresh for case in _cases(file) for each in self.results_of(case, file)
            )
        except (ParseError, OSError) as error:
            return Reading(not_understood=f"{self.launch.report or 'its report'} is not whole JUnit XML ({error})")

    def _files(self) -> dict[Path, tuple[int, ...]]:
        """The reports, each with what changes when it is written."""
        stats = {file: os.stat(file) for file in self.reports()}
        return {file: (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats.items()}


def _named(root: Path, report: str) -> list[Path]:
    """`report` is a file, a folder or a glob."""
    path = root / report
    if path.is_file():
        return [path]
    return sorted(filter(Path.is_file, path.glob(REPORTS_IN_FOLDER) if path.is_dir() else root.glob(report)))


def _cases(file: Path) -> Iterator[Element]:
    with file.open("rb") as source:
        for _, element in iterparse(source):
            if element.tag == "testcase":
                yield element
                element.clear()
    if element.tag not in ("testsuite", "testsuites"):
        raise ParseError(f"its root is <{element.tag}>")


def results(test: TestId, case: Element, launch: Launch) -> Iterator[Passed | Problem]:
    if case.get("status") in _NOT_RUN or case.find("skipped[@type='todo']") is not None:
        return
    faults = [child for child in case if child.tag in ("failure", "error")]
    yield from (problem_of_fault(test, fault, launch) for fault in faults)
    if not faults and case.find("skipped") is None:
        seconds = re.match(r"\d+(\.\d+)?", case.get("time", ""))
        yield Passed(test, float(seconds[0]) if seconds else 0.0)
