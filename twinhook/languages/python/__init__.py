"""Python."""

import contextlib
import glob
import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from twinhook import paths
from twinhook.languages.accident import AccidentLine
from twinhook.languages.added_names import with_added_names
from twinhook.languages.language import Language
from twinhook.languages.outline import DeclaredTest, Names, NeverRun, Outline
from twinhook.languages.python.grammar import GRAMMAR
from twinhook.languages.python.tracebacks import PythonQuotes, PythonTracebacks

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester

INTERPRETER = re.compile(r"(python|pypy)[\d.]*t?$")
"""Matches the bare name of an interpreter."""
_INDENT = 4


class Python(Language):
    """Knows Python's files, tests, tracebacks and bytecode."""

    name = "python"
    endings = (".py", ".pyi")
    grammar = GRAMMAR
    test_names = r"(?:test_[^/]*|[^/]*_tests?|tests?)\.py"
    support_names = (r"conftest\.py", r"runtests\.py")
    tooling_names = (r"setup\.py", r"noxfile\.py", r"[^/]*\.pyi")
    project_files = ("pyproject.toml", "setup.py", "manage.py")
    interpreter = "python3"
    example_marks = (b">>> ",)
    members_need_receiver = True
    collection_settings = ("python_files", "pytest_collect_file")
    missing_name_errors = frozenset({"NameError", "ImportError"})
    lacks_name = (
        r"^(ImportError|ModuleNotFoundError|NameError|AttributeError: (?!'NoneType'))"
        r"|^TypeError: .*(unexpected keyword argument|positional arguments? but|takes no .*arguments)"
    )
    relayed_crash = r"Traceback \(most recent call last\)|<Result \w*(Error|Exception)\("  # The latter is click's.
    accident_lines = (
        AccidentLine("can't open file", r"\S*python\S*: can't open file", "broken"),
        AccidentLine("SystemCheckError: ", r"SystemCheckError: ", "broken"),
        AccidentLine("No module named", r"\S*python\S*: No module named", "broken"),
        AccidentLine(
            ": error: ", r"\S+: error: (unrecognized arguments|the following arguments are|argument -)", "broken"
        ),
    )
    throw_statement = 'ARMED and (_ for _ in ()).throw(type("NAME", (Exception,), {})("NAME"))'
    throw_in_expression = "(THROW) or (BODY)"
    start_statement = '__import__("subprocess").call(["sh", "PATH", __file__])'
    preamble = r"[rRuU]?[\"']|from __future__ "
    traceback_reader = PythonTracebacks
    quote_reader = PythonQuotes

    def module_name(self, path: str) -> str:
        return super().module_name(path.removesuffix("/__init__.py"))

    def is_cached_by_second(self, path: str) -> bool:
        return True  # By CPython and by mypy.

    def compiled_files(self, source: Path) -> list[Path]:
        folders = [source.parent / "__pycache__"]
        if prefix := os.environ.get("PYTHONPYCACHEPREFIX"):
            folders.append(Path(prefix, *source.parent.parts[1:]))
        found: list[Path] = []
        for folder in folders:
            with contextlib.suppress(OSError):
                found += () if paths.is_link(folder) else folder.glob(f"{glob.escape(source.stem)}.*.pyc")
        return found

    def source_of(self, compiled: str) -> str | None:
        found = re.fullmatch(r"(?s)(.*?)(?:/__pycache__)?/([^/]+?)\.[a-z]+-?\d[^/]*\.pyc", compiled)
        prefix = os.environ.get("PYTHONPYCACHEPREFIX", "").rstrip("/")
        return f"{found[1].removeprefix(prefix)}/{found[2]}.py" if found else None

    def suggester(self, path: str, data: bytes) -> "Suggester":
        from twinhook.languages.python.suggester import PythonSuggester

        return PythonSuggester(GRAMMAR, data)

    def outline(self, path: str, data: bytes) -> Outline | None:
        from twinhook.languages.python.outliner import outline

        return outline(path, data)

    def is_collected(self, suite: Names, bases: Sequence[str]) -> bool:
        return suite[-1].startswith("Test") or any(base.endswith("TestCase") for base in bases)

    def why_never_run(self, test: DeclaredTest, outline: Outline, data: bytes) -> NeverRun | None:
        suite, row = test.names[:-1], (test.body or (0, 0))[0]
        later = [each for each in outline.tests if each.names == test.names and each.body and each.body[0] > row]
        # At another depth they stand in the branches of an `if`, which defines only one of them.
        if later and test.body and test.body[1] <= _INDENT * len(test.names):
            return "hidden"
        if suite and not outline.bases[suite] and not self.is_collected(suite, ()):
            return "class-name"
        is_coroutine = re.search(rf"async +def +{re.escape(test.names[-1])}\b".encode(), data)
        return "coroutine" if is_coroutine and outline.bases.get(suite) == ("TestCase",) else None

    def with_added_names(self, old: bytes, new: bytes) -> tuple[bytes, set[str]]:
        # No decorated function, because a decorator may put it to work, as a route's does.
        definition = r"(?:async )?def (\w+)|(?:@dataclass.*\n)?class (\w+)|(\w+)(?::[^=\n]+)? = "
        return with_added_names(GRAMMAR, old, new, definition, r"import |from (?!__future__)")

    def may_import(self, text: str, other: str) -> bool:
        from_own_package = other.endswith("__init__.py") and "from ." in text
        return from_own_package or super().may_import(text, other)

    def shares_names(self, path: str, other: str) -> bool:
        if self.sets_up_folder(path):
            return other.startswith(posixpath.join(posixpath.dirname(path), ""))
        return not self.is_test_file(path)  # Any other module may be loaded as a plugin.

    def sets_up_folder(self, path: str) -> bool:
        return posixpath.basename(path) == "conftest.py"


def module_files(module: str) -> list[str]:
    """List the files that a dotted name may mean. Its last parts may name a class or a method in the file."""
    words = module.split(".")
    if not all(words):
        return []
    stems = [top + "/".join(words[:length]) for top in ("", "src/") for length in range(len(words), 0, -1)]
    return [stem + ending for stem in stems for ending in (".py", "/__main__.py")]
