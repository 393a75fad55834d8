"""Any tool that writes JUnit XML, read from the files that `report` names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from twinhook.tools.launch import Launch
from twinhook.tools.reading import Reading
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

REPORTS_IN_FOLDER = "*.xml"

_TYPE = re.compile(r"(?:[\w$]+(?:\.|::|\\))*(\w*(?:Error|Exception|Failure|Failed|NotMetError))(?=:|$)")
_ASSERTION = re.compile(r"Assert|ComparisonFailure|Expectation|^Failed$")
_ASSERTS_UNTYPED = ("assert ", "Error: expect(")
_TIMEOUT = re.compile(r"Time[dD]?[oO]ut(Exception|Error)|Failed: Timeout|Exceeded timeout|[tT]est timed out")
_IN_FIXTURE = re.compile(
    r"\b(setUp\w*|tearDown\w*|(invoke)?([bB]efore|[aA]fter)(Each|All)\w*|_callCircusHook|hookFailed)\b"
)
_UNLOADED = re.compile(r"collection failure|Test suite failed to run|Failed to import test module")


class Junit(Runner):
    name = "junit"

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._earlier = self._files()

    def _files(self) -> dict[Path, tuple[int, ...]]:
        """The reports, each with what changes when it is written."""
        report = self.launch.report
        stats = {file: os.stat(file) for file in _named(self.launch.root, report)} if report else {}
        return {file: (stat.st_ino, stat.st_size, stat.st_ctime_ns) for file, stat in stats.items()}

    def read(self, exit: int | None) -> Reading | None:
        report = self.launch.report
        fresh = [file for file, stamp in self._files().items() if self._earlier.get(file) != stamp]
        if not fresh:
            return Reading(not_understood=f"this run did not write {report or 'a file that `report` names'}")
        try:
            return Reading.of_tests(result for file in fresh for result in _results(file))
        except (ParseError, OSError) as error:
            return Reading(not_understood=f"{report} is not whole JUnit XML ({error})")


def _named(root: Path, report: str) -> list[Path]:
    """`report` is a file, a folder or a glob."""
    path = root / report
    if path.is_file():
        return [path]
    return sorted(filter(Path.is_file, path.glob(REPORTS_IN_FOLDER) if path.is_dir() else root.glob(report)))


def _results(file: Path) -> Iterator[Passed | Problem]:
    with file.open("rb") as source:
        for _, element in iterparse(source):
            if element.tag == "testcase":
                yield from _result(element)
                element.clear()
    if element.tag not in ("testsuite", "testsuites"):
        raise ParseError(f"its root is <{element.tag}>")


def _result(case: Element) -> Iterator[Passed | Problem]:
    names = list(dict.fromkeys(filter(None, (case.get("classname"), case.get("name")))))
    test = TestId("::".join(names), names=names)
    faults = [child for child in case if child.tag in ("failure", "error")]
    yield from (_problem(test, fault) for fault in faults)
    if not faults and case.find("skipped") is None:
        seconds = re.match(r"\d+(\.\d+)?", case.get("time", ""))
        yield Passed(test, float(seconds[0]) if seconds else 0.0)


def _problem(test: TestId, fault: Element) -> Problem:
    text = (fault.text or "").strip()
    message = fault.get("message") or text.partition("\n")[0]
    first = message.partition("\n")[0]
    named = _TYPE.match(fault.get("type", "")) or _TYPE.match(first)
    raises = (named[1],) if named else ()
    if _UNLOADED.search(f"{test} {first}"):
        return Problem(test, "broken", message=message)
    if _TIMEOUT.search(f"{fault.get('type')} {first}"):
        return Problem(test, "timeout", message=message)
    asserts = first.startswith(_ASSERTS_UNTYPED) or bool(named and _ASSERTION.search(named[1]))
    if fault.tag == "error" or _IN_FIXTURE.search(f"{fault.get('type')} {text}") or (named and not asserts):
        return Problem(test, "crash", "test", message, raises)
    return Problem(test, "failure", "test", message, raises, certain=asserts)
