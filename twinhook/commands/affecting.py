"""Say which files decide a twin's verdict. The hooks, `--since` and `--changed` all ask here."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from twinhook import globs
from twinhook.commands.resolve import Resolved, resolve
from twinhook.languages import language_named, language_of
from twinhook.languages.files import TEST_NAMES, FileKinds, code_in
from twinhook.mutations.changes import Read
from twinhook.mutations.plan import touched
from twinhook.paths import is_link
from twinhook.registry.model import Control
from twinhook.tools.project import ProjectFiles, join
from twinhook.tools.tool import Runner


@dataclass(frozen=True)
class FileSet:
    """Files of the project, whether they exist or not."""

    paths: frozenset[str] = frozenset()
    patterns: tuple[tuple[str, str], ...] = ()
    """Regexes of more paths, each after the text that all of its paths start with."""

    def __or__(self, other: "FileSet") -> "FileSet":
        return FileSet(self.paths | other.paths, self.patterns + other.patterns)

    def among(self, paths: Iterable[str]) -> Iterator[str]:
        for path in paths:
            # Compiling a regex costs more than all the rest, so only those are tried whose start fits.
            if path in self.paths or any(
                path.startswith(start) and re.match(regex, path) for start, regex in self.patterns
            ):
                yield path


def affecting(control: Control, kinds: FileKinds, files: ProjectFiles, read: Read) -> FileSet:
    """List a twin's patches, the files that it mutates, its `inputs`, and all that decides how its control judges."""
    own = frozenset({*control.patches, *touched(control.edits, read)})
    inputs = tuple((_fixed_start(pattern), globs.regex((pattern,)).pattern) for pattern in control.inputs)
    return FileSet(own, inputs) | judging(resolve(control, files), control.cwd, kinds, files.root)


def judging(resolved: Resolved, cwd: str, kinds: FileKinds, root: Path) -> FileSet:
    """List what decides how a control judges: its scripts, its tools' settings, and its test code."""
    paths = frozenset({*resolved.paths, *_link_targets({*resolved.named, *resolved.executed}, root)})
    patterns = (pattern for runner in resolved.runners for pattern in _test_code(runner, resolved, cwd, kinds))
    return FileSet(paths, tuple(dict.fromkeys(patterns)))


def test_places(runner: type[Runner], resolved: Resolved, cwd: str) -> list[str]:
    """List the files, folders and globs in which a runner looks for tests.

    They are told by their spelling alone, because the hook keeps this answer while files come and go.
    """
    places = []
    for call in resolved.calls:
        if call.tool is runner:
            words = (word.partition("::")[0] for word in runner.test_places(call.words))
            places += [join(call.folder, word) for word in words if _looks_like_tests(word)] or [call.folder]
    return places or [cwd]


def _test_code(runner: type[Runner], resolved: Resolved, cwd: str, kinds: FileKinds) -> Iterator[tuple[str, str]]:
    languages = [language_named(name) for name in runner.reads or filter(None, [runner.language])]
    if not languages:  # It may run anything.
        yield _fixed_start(cwd), f"(?={globs.regex((glob.escape(cwd),)).pattern})(?:{kinds.tests})"
        return
    own_language = f"(?={code_in(languages)})"
    named_as_test = rf"(?:.*/)?{TEST_NAMES}\Z"
    for place in test_places(runner, resolved, cwd):
        inside = f"(?={globs.regex((place,)).pattern})"
        yield _fixed_start(place), f"{own_language}{inside}(?:{named_as_test}|{kinds.test_code})"
    # A helper or a shared fixture may lie anywhere among the tests, also outside the places that are run.
    below_cwd = f"(?={globs.regex((glob.escape(cwd),)).pattern})"
    yield "", f"{own_language}{below_cwd}(?!{named_as_test})(?:{kinds.tests})"


def _looks_like_tests(word: str) -> bool:
    if word.startswith(("/", "..")) or "$" in word:
        return False
    is_folder = "/" in word and "." not in word.rpartition("/")[2]
    return is_folder or word in (".", "test", "tests", "spec") or language_of(word) is not None


def _fixed_start(pattern: str) -> str:
    return "" if pattern == "." else re.split(r"[*?\[{\\]", pattern)[0].rstrip("/")


def _link_targets(names: Iterable[str], root: Path) -> Iterator[str]:
    for name in names:
        path = root / name
        if is_link(path) and os.path.exists(path) and path.resolve().is_relative_to(root):
            yield path.resolve().relative_to(root).as_posix()
