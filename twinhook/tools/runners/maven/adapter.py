"""Maven, read from the reports that Surefire and Failsafe write in each module."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from twinhook.languages.outline import Wanted
from twinhook.languages.shell.calls import without
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join, upwards
from twinhook.tools.reading import Reading
from twinhook.tools.runners.junit.adapter import Junit, results
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_RUN_TESTS = re.compile(r"test|integration-test|verify|package|install")
_NOT_FOR_A_PART = ("jacoco", "checkstyle", "spotless.check", "spotbugs", "pmd", "rat", "license", "fmt", "formatter")
"""A floor on coverage is meant for the whole suite, and a check of style would object to twinhook's marks."""
_FRAME = re.compile(r"^\tat (?:[\w.@-]*/+)?([\w.]*?)\.?[\w$]+\.[\w$<>]+\((\w+\.java):\d+\)", re.MULTILINE)


class Maven(Junit):
    """Runs a module's tests from the top of its build, so that the modules which it needs are this tree's."""

    name = "maven"
    language = "java"
    settings = ("pom.xml", ".mvn/maven.config")
    last_lines = r"\[ERROR\] \[Help 1\] .*"
    valued_options = ("-pl", "-f", "-P", "-s", "-T", "-rf")

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        skips = any(re.fullmatch(r"-D(skipTests|maven\.test\.skip)(=true)?", word) for word in words)
        return any(map(_RUN_TESTS.fullmatch, words[1:])) and not skips

    @classmethod
    def test_places(cls, words: Sequence[str]) -> list[str]:
        return []

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        if not (tests and files.is_file(join(folder, "pom.xml"))):
            return None
        top = [each for each in upwards(folder) if each == folder or "<module>" in files.text(join(each, "pom.xml"))][
            -1
        ]
        program = "./mvnw" if files.is_file(join(top, "mvnw")) else "mvn"
        return UsualCommand((program, "-B", "-q", "test"), folder=top)

    @classmethod
    def commands_for(
        cls, folder: str, tests: Sequence[str], files: ProjectFiles, env: Mapping[str, str]
    ) -> Iterator[UsualCommand]:
        if (usual := cls.usual_command(folder, tests, files)) and usual.folder:
            module = ("-pl", posixpath.relpath(folder, usual.folder), "-am") if usual.folder != folder else ()
            yield replace(usual, run=(*usual.run, *module))

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        package = posixpath.dirname(wanted.file.rpartition("/java/")[2]).replace("/", ".")
        classes = "$".join(wanted.names[:-1]) or Path(wanted.file).stem
        return TestId(".".join(filter(None, (package, classes, *wanted.names[-1:]))), wanted.file, wanted.names)

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        if not (found := re.fullmatch(r"(?:[\w.]+\.)?([A-Z][\w$]*)[.#](\w+)", text)):
            return None
        names = (*found[1].split("$"), found[2])
        return next((Wanted(path, names) for path in test_files if Path(path).stem == names[0]), None)

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._project = ProjectFiles(launch.root)
        if self.part.files:
            self.edit_arguments(self._with_selection)

    def reports(self) -> list[Path]:
        modules = ("*/" * depth for depth in range(4))
        return [file for each in modules for file in self.launch.cwd.glob(f"{each}target/*-reports/TEST-*.xml")]

    def without_report(self, exit: int | None) -> Reading | None:
        return Reading(executed=0) if exit == 0 else None

    def results_of(self, case: Element, report: Path) -> Iterator[Passed | Problem]:
        module = self.launch.from_root(str(report.parents[2]))
        package, _, classes = case.get("classname", "").rpartition(".")
        method, rest = re.findall(r"(?s)([\w$]*)(.*)", case.get("name", ""))[0]
        file = self._source(module, "test", package, f"{classes.partition('$')[0]}.java")
        names = (*classes.split("$"), *filter(None, [method]))
        text = ".".join(filter(None, (package, classes, method + rest)))
        for result in results(TestId(text, file or "", names, [rest] if rest else ()), case, self.launch):
            if isinstance(result, Problem):
                trace = "".join(case.itertext())
                frames = (self._source(module, "main", *frame) for frame in reversed(_FRAME.findall(trace)))
                result = replace(result, frames=tuple(dict.fromkeys(filter(None, frames))))
                # A trace without the test's own method is that of a hook.
                result = result if result.certain and method else replace(result, outcome="crash", certain=True)
            yield result

    def _source(self, module: str, kind: str, package: str, name: str) -> str | None:
        folders = (f"src/{kind}/java", "src/test" if kind == "test" else "src", kind, "src")
        paths = (join(module, posixpath.join(folder, *package.split("."), name)) for folder in folders)
        return next(filter(self._project.is_file, paths), None)

    def _with_selection(self, arguments: list[str]) -> list[str]:
        chosen = [f"{'$'.join(test.names[:-1])}#{test.names[-1]}+{test.names[-1]}[*]" for test in self.part.tests]
        stems = (Path(file).stem for file in self.part.files)
        patterns = dict.fromkeys(chosen or (pattern for stem in stems for pattern in (stem, f"{stem}$*")))
        lenient = ("-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")
        skipped = (f"-D{plugin}.skip=true" for plugin in _NOT_FOR_A_PART)
        return [*without(arguments, valued=("-Dtest",)), f"-Dtest={','.join(patterns)}", *lenient, *skipped]
