"""PHPUnit, read from a JUnit file that it is asked to write."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from twinhook.languages.outline import Wanted
from twinhook.languages.shell.calls import without
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join
from twinhook.tools.reading import Reading
from twinhook.tools.runners.junit.adapter import Junit, results
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId


class Phpunit(Junit):
    """Chooses tests by a filter, which leaves the project's own suites and bootstrap in force."""

    name = "phpunit"
    language = "php"
    settings = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
    reads_all_it_runs = True
    last_lines = r"Tests: \d+, Assertions: .*"
    valued_options = ("-c", "--configuration", "--filter", "--testsuite", "--group", "--bootstrap", "--log-junit", "-d")

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        if not tests:
            return None
        # A private copy has the packages only once it is checked out, and `init` may run before they are installed.
        is_required = "phpunit/phpunit" in files.text(join(folder, "composer.json"))
        program = (
            "vendor/bin/phpunit" if is_required or files.is_file(join(folder, "vendor/bin/phpunit")) else "phpunit"
        )
        has_settings = any(files.is_file(join(folder, name)) for name in cls.settings)
        return UsualCommand((program, *(() if has_settings else [posixpath.relpath(tests[0], folder).split("/")[0]])))

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        return TestId("::".join(wanted.names) or posixpath.relpath(wanted.file, folder), wanted.file, wanted.names)

    def __init__(self, launch: Launch) -> None:
        self._report = launch.scratch / "phpunit.xml"
        super().__init__(launch)
        own = ["--log-junit", str(self._report), *self._filter()]
        replaced = [word for word in own if word.startswith("--")]
        if not self.edit_arguments(lambda arguments: [*own, *without(arguments, valued=replaced)]):
            launch.intercept("phpunit", f'set -- {shlex.join(own)} "$@"')

    def reports(self) -> list[Path]:
        """It makes the file as it starts, and fills it as it ends."""
        return [self._report] if self._report.is_file() and self._report.stat().st_size else []

    def without_report(self, exit: int | None) -> Reading | None:
        return Reading(executed=0) if exit == 0 and self._report.exists() else None

    def results_of(self, case: Element, report: Path) -> Iterator[Passed | Problem]:
        suite = case.get("class", "").rpartition("\\")[2]
        method, space, data_set = case.get("name", "").partition(" ")
        own = (file for file in self.part.files if Path(file).stem == suite)  # It may have inherited the test.
        file = next(own, self.launch.from_root(case.get("file", "")) if case.get("file") else "")
        test = TestId(f"{suite}::{method}{space}{data_set}", file, (suite, method), [data_set] if data_set else ())
        for risky in [each for each in case if "RiskyTest" in each.get("type", "")]:
            case.remove(risky)  # It has passed, with no assertion.
        for result in results(test, case, self.launch):
            is_unloaded = isinstance(result, Problem) and "ParseError" in result.raises
            yield replace(result, outcome="broken") if is_unloaded and isinstance(result, Problem) else result

    def _filter(self) -> list[str]:
        tests = [re.escape("::".join(test.names)) + "( |$)" for test in self.part.tests]
        classes = [f"{re.escape(Path(file).stem)}::" for file in self.part.files]
        return ["--filter", f"/(^|\\\\)({'|'.join(dict.fromkeys(tests or classes))})/"] if classes else []
