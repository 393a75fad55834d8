"""What Maven and Gradle share: the ids of tests, and the source files of classes."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from twinhook.languages.files import is_test_file
from twinhook.languages.outline import Wanted
from twinhook.paths import walk
from twinhook.tools.declared_tests import declared_in
from twinhook.tools.project import ProjectFiles, join
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Problem
from twinhook.verdict.test_id import TestId

_FRAME = re.compile(r"^\tat (?:[\w.@-]*/+)?((?:\w+\.)*)[\w$]+\.[^.(\n]+\((\w+\.(?:java|kt)):\d+\)", re.MULTILINE)
_BUILT = ("build", "target", "node_modules")


class JvmRunner(Runner):
    """A runner whose tests are methods. It names their classes, and not their files."""

    language = "java"

    @classmethod
    def test_places(cls, words: Sequence[str]) -> list[str]:
        return []

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        package = posixpath.dirname(re.split("/(?:java|kotlin)/", wanted.file)[-1]).replace("/", ".")
        classes = "$".join(wanted.names[:-1]) or Path(wanted.file).stem
        return TestId(".".join(filter(None, (package, classes, *wanted.names[-1:]))), wanted.file, wanted.names)

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        if not (found := re.fullmatch(r"(?:[\w.]+\.)?([A-Z][\w$]*)[.#]([\w ]+)", text)):
            return None
        names = (*found[1].split("$"), found[2])
        return next((Wanted(path, names) for path in test_files if Path(path).stem == names[0]), None)

    def id_in(self, module: str, class_name: str, name: str) -> TestId:
        """Make the id of a test that was reported. After its method, `name` may have parameters and a case."""
        package, _, classes = class_name.rpartition(".")
        method, rest = re.findall(r"(?s)([^(\[{]*)(.*)", name.removesuffix("()"))[0]
        names = (*classes.split("$"), *filter(None, [method.strip()]))
        text = ".".join(filter(None, (package, classes, method + rest)))
        return TestId(text, self._sources.of_test(module, package, names[0]), names, [rest] if rest else ())

    def judged_by_trace(self, problem: Problem, module: str, trace: str) -> Problem:
        """Add the project's frames. A trace without the test's own method is that of a hook, and so a crash."""
        places = (self._sources.named(module, package[:-1], name) for package, name in reversed(_FRAME.findall(trace)))
        problem = replace(problem, frames=tuple(dict.fromkeys(filter(None, places))))
        method = re.escape(problem.id.names[-1]) if problem.id.names[1:] else "(?!)"
        is_in_body = re.search(rf"(?m)^\tat .*[.$]{method}[$(]", trace) or "MultipleFailuresError" in problem.raises
        is_of_hook = problem.outcome == "failure" and not is_in_body
        return replace(problem, certain=True, outcome="crash" if is_of_hook else problem.outcome)

    def class_patterns(self) -> list[str]:
        """Give patterns for the classes of the files that this run is asked for, and for those inside them."""
        project = self._sources.project
        declared = ([test.names[0] for test in declared_in(project, file)] for file in self.part.files)
        stems = (Path(file).stem for file in self.part.files)
        classes = dict.fromkeys([*stems, *(name for names in declared for name in names)])
        return [pattern for name in classes for pattern in (name, f"{name}$*")]

    @cached_property
    def _sources(self) -> "_Sources":
        return _Sources(ProjectFiles(self.launch.root))


class _Sources:
    """Finds source files by their names. In Kotlin, neither a file's name nor its folder has to be that of a class."""

    def __init__(self, project: ProjectFiles) -> None:
        self.project = project
        self._by_name: dict[str, list[str]] = {}
        for path in self._all():
            self._by_name.setdefault(posixpath.basename(path), []).append(path)

    def named(self, module: str, package: str, name: str) -> str | None:
        return self._nearest(self._by_name.get(name, []), module, package)

    def of_test(self, module: str, package: str, name: str) -> str:
        if found := self.named(module, package, f"{name}.java") or self.named(module, package, f"{name}.kt"):
            return found
        tests = (path for paths in self._by_name.values() for path in paths if is_test_file(path))
        declaring = [path for path in tests if re.search(rf"\bclass +{re.escape(name)}\b", self.project.text(path))]
        return self._nearest(declaring, module, package) or ""

    def _nearest(self, paths: Sequence[str], module: str, package: str) -> str | None:
        in_package = (path for path in paths if self._package_of(path) == package)
        return min(in_package, key=lambda path: not path.startswith(f"{join(module, 'src')}/"), default=None)

    def _package_of(self, path: str) -> str:
        return "".join(re.findall(r"(?m)^\s*package +([\w.]+)", self.project.text(path))[:1])

    def _all(self) -> Iterator[str]:
        for parent, folders, names in walk(self.project.root):
            folder = Path(parent).relative_to(self.project.root)
            is_source = "src" in folder.parts  # A package may be called `build`.
            folders[:] = [each for each in folders if not each.startswith(".") and (is_source or each not in _BUILT)]
            yield from ((folder / name).as_posix() for name in names if name.endswith((".java", ".kt")))
