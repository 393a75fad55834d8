"""Maven, read from the reports that Surefire and Failsafe write in each module."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from twinhook.languages.shell.calls import without
from twinhook.tools.jvm import JvmRunner
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join, upwards
from twinhook.tools.runners.junit.adapter import Junit, results
from twinhook.verdict.facts import Passed, Problem

_RUN_TESTS = re.compile(r"test|integration-test|verify|package|install")
_NOT_FOR_A_PART = ("jacoco", "checkstyle", "spotless.check", "spotbugs", "pmd", "rat", "license", "fmt", "formatter")
"""A floor on coverage is meant for the whole suite, and a check of style would object to twinhook's marks."""


class Maven(JvmRunner, Junit):
    """Runs a module's tests from the top of its build, so that the modules which it needs are this tree's."""

    name = "maven"
    settings = ("pom.xml", ".mvn/maven.config")
    last_lines = r"\[ERROR\] \[Help 1\] .*"
    valued_options = ("-pl", "-f", "-P", "-s", "-T", "-rf")

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        skips = any(re.fullmatch(r"-D(skipTests|maven\.test\.skip)(=true)?", word) for word in words)
        return any(map(_RUN_TESTS.fullmatch, words[1:])) and not skips

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        if not (tests and files.is_file(join(folder, "pom.xml"))):
            return None
        tops = (each for each in upwards(folder) if "<module>" in files.text(join(each, "pom.xml")))
        top = [folder, *tops][-1]
        program = "./mvnw" if files.is_file(join(top, "mvnw")) else "mvn"
        return UsualCommand((program, "-B", "-q", "test"), folder=top)

    @classmethod
    def commands_for(
        cls, folder: str, tests: Sequence[str], files: ProjectFiles, env: Mapping[str, str]
    ) -> Iterator[UsualCommand]:
        if (usual := cls.usual_command(folder, tests, files)) and usual.folder:
            module = ("-pl", posixpath.relpath(folder, usual.folder), "-am") if usual.folder != folder else ()
            yield replace(usual, run=(*usual.run, *module))

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        if self.part.files:
            self.edit_arguments(self._with_selection)

    def reports(self) -> list[Path]:
        modules = ("*/" * depth for depth in range(4))
        return [file for each in modules for file in self.launch.cwd.glob(f"{each}target/*-reports/TEST-*.xml")]

    def results_of(self, case: Element, report: Path) -> Iterator[Passed | Problem]:
        module = self.launch.from_root(str(report.parents[2]))
        test, trace = self.id_in(module, case.get("classname", ""), case.get("name", "")), "".join(case.itertext())
        for result in results(test, case, self.launch):
            yield self.judged_by_trace(result, module, trace) if isinstance(result, Problem) else result

    def _with_selection(self, arguments: list[str]) -> list[str]:
        chosen = [f"{'$'.join(test.names[:-1])}#{test.names[-1]}+{test.names[-1]}[*]" for test in self.part.tests]
        patterns = dict.fromkeys(chosen or self.class_patterns())
        lenient = ("-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")
        skipped = (f"-D{plugin}.skip=true" for plugin in _NOT_FOR_A_PART)
        return [*without(arguments, valued=("-Dtest",)), f"-Dtest={','.join(patterns)}", *lenient, *skipped]
