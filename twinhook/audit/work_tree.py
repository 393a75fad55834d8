"""The project that an audit judges: its test files, its source, and the functions in that."""

import hashlib
import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from twinhook.change.accepted import acceptance
from twinhook.change.candidates.changed_uses import TestFile
from twinhook.change.project import Project
from twinhook.change.registries import Registries
from twinhook.engine.suggestions import Suggestion
from twinhook.engine.trace import LARGEST_FILE, suggester_of
from twinhook.git.trees import TreeEntry
from twinhook.languages import language_of
from twinhook.languages.defect import Mark
from twinhook.languages.files import is_prose_or_setting, is_test_file
from twinhook.languages.language import Language, among_data
from twinhook.verdict.audit import AuditedFunction


@dataclass(frozen=True)
class SourceFunction:
    """One function of the source."""

    key: str
    """Its file and name, which stay while lines move."""
    version: str
    removal: Suggestion
    """The defect that takes its body away."""
    shown: AuditedFunction

    @property
    def entry(self) -> tuple[str, Mark | None]:
        """The place in a trace which shows that it was called."""
        return self.removal.file, self.removal.defect.mark


class WorkTree(Project):
    """The user's files as a private copy held them when the audit began."""

    def __init__(self, copy: Path, versions: Mapping[str, str], registries: Registries) -> None:
        """Read all code at once, before any world changes the `copy`. `versions` are those of its files."""
        self.registries = registries
        self._entries: dict[str, TreeEntry] = {}
        self._small_files: dict[str, bytes] = {}
        for name in sorted(name for name in versions if os.path.isfile(copy / name)):
            status, version = (copy / name).lstat(), versions[name]
            is_small = status.st_size <= LARGEST_FILE or self.holds_test_code(name)
            if is_small and stat.S_ISREG(status.st_mode) and (language_of(name) or "/" not in name):
                self._small_files[name] = (copy / name).read_bytes()
                version = _digest(self._small_files[name])  # Unlike git's, it stays when the file is committed.
            self._entries[name] = TreeEntry(name, f"{status.st_mode:o}", version)

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        return self._entries

    def contents(self, paths: Iterable[str]) -> dict[str, bytes]:
        return {path: self._small_files[path] for path in paths}

    def mentioning(self, words: Sequence[str]) -> list[str]:
        """Search the code, and the settings at the top."""
        word = re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})\b".encode(errors="surrogateescape"))
        return [path for path, data in self._small_files.items() if word.search(data) and not is_prose_or_setting(path)]

    @cached_property
    def test_files(self) -> list[str]:
        """All that hold tests, or functions that are written as tests."""
        return [path for path, file in self.test_code.items() if not among_data(path) and _holds_tests(file)]

    @cached_property
    def source(self) -> list[str]:
        """The source files in the languages that have tests."""
        tested = {language_of(path) for path in self.test_files}
        own = (path for path in self._small_files if self.kinds.is_source(path))
        return [path for path in own if (each := language_of(path)) and each.has_suggestions and each in tested]

    @cached_property
    def languages(self) -> set[Language | None]:
        """Those that have both source and tests."""
        return set(map(language_of, self.source))

    @cached_property
    def functions(self) -> dict[str, list[SourceFunction]]:
        """Those of each source file."""
        return {path: self._functions_in(path) for path in self.source}

    def version_without_bodies(self, path: str) -> str:
        """Digest what counts of a source file for a test that loads it, but calls none of its functions."""
        data, done, kept = self._small_files[path], 0, []
        suggester = suggester_of(path, data)
        for start, end in (body.span for body in (suggester.bodies if suggester else ())):
            kept += [data[done:start]] if start >= done else []
            done = max(done, end)
        return _digest(b"\0".join([*kept, data[done:]]))

    def _functions_in(self, path: str) -> list[SourceFunction]:
        blob, found, seen = self.blob(path), [], Counter[str]()
        suggester = suggester_of(path, blob.data)
        for name, (start, end), defect in suggester.bodies if suggester else ():
            assert defect.function
            seen[name] += 1
            short, first, last = defect.function
            shown = AuditedFunction(path, short, name, first, last, waiver=acceptance(self, path, first))
            removal = Suggestion(path, defect, blob)
            found.append(SourceFunction(f"{path}::{name}#{seen[name]}", _digest(blob.data[start:end]), removal, shown))
        return found


def _holds_tests(file: TestFile) -> bool:
    if is_test_file(file.path) or file.language.inline_tests(file.data):
        return True
    return bool(file.language.collection_settings and file.outline and file.outline.tests)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
