"""Remember which functions each test file executes, so that older tests are run only where they can matter."""

import contextlib
import functools
import hashlib
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import msgspec

from twinhook.change.change import Change
from twinhook.change.runs.traced_tests import TracedTests
from twinhook.engine.suggestions import Suggestion
from twinhook.engine.trace import Trace, suggester_of
from twinhook.languages.defect import FunctionBody
from twinhook.mutations.changes import Blob
from twinhook.workspace import files
from twinhook.workspace.state import State

FILE = "test-map-2.json"
"""The number is that of its format. It is only a cache, so a file in another format is left unread."""
_OUTSIDE = ""
"""In place of a function's name: all of a file that is not the body of a function."""

Digests = dict[str, str]
"""For some parts of a source file, by their names, a digest of their text."""


class _Row(msgspec.Struct):
    """What one test file executed when it was last traced, and its share of the time."""

    seconds: float
    versions: dict[str, str]
    """For the test file and each source file that it executes, the id of its blob at that time."""
    parts: dict[str, Digests]
    """For each of those source files, the parts that it executes."""


class TestMap:
    """A row holds while nothing that it names has changed, because only that can lead the tests somewhere new."""

    __test__ = False

    def __init__(self, state: State, change: Change) -> None:
        self._path = state.folder / FILE
        self._change = change
        self._data = functools.cache(lambda path: change.blob(path).data)

    def may_reach(self, test_files: Sequence[str], defects: Collection[Suggestion]) -> list[str]:
        """Leave out the test files that are known to come to none of the `defects`."""
        executed = {path for row in self._rows.values() for path in row.versions}
        added = {each.path for each in self._change.differences if not each.old}
        # A file that no row names may hold only constants, which leave no mark.
        # A new file is reached only through a changed one.
        if not executed.union(added).issuperset(each.file for each in defects):
            return list(test_files)
        reaching = self._reaching(defects)
        return [path for path in test_files if path in reaching or not self._holds(path)]

    def likeliest(self, test_files: Sequence[str], defects: Collection[Suggestion], seconds: float) -> list[str]:
        """Choose as many test files as are known to fit in this time, first those that have come to the `defects`."""
        known, reaching = filter(self._rows.__contains__, test_files), self._reaching(defects)
        chosen = []
        for path in sorted(known, key=lambda each: (each not in reaching, self._rows[each].seconds)):
            seconds -= self._rows[path].seconds
            chosen += [path] if seconds >= 0 else []
        return sorted(chosen)

    def note(self, suite: TracedTests) -> None:
        """Keep what a trace of whole files has shown."""
        entries, paths = self._change.entries, {each.file for each in suite.suite.wanted}
        loading = suite.seconds_around_tests / len(paths)
        # What ran before any test had started, as a shared set-up does, may serve each of them.
        shared = set(suite.trace.hits).difference(*suite.trace.by_test.values())
        for path in paths:
            tests = [test for test in suite.tests if test.wanted.file == path]
            ran = shared.union(*(test.hits for test in tests))
            parts = {file: dict(_executed_parts(suite.trace, file, ran)) for file in {file for file, _ in ran}}
            versions = {file: entries[file].id for file in (path, *parts)}
            self._rows[path] = _Row(loading + sum(test.seconds for test in tests), versions, parts)
        present = {path: row for path, row in self._rows.items() if path in entries}
        with contextlib.suppress(OSError):  # Without it, the next review is only slower.
            files.write(self._path, Blob(msgspec.json.encode(present)))

    @cached_property
    def _rows(self) -> dict[str, _Row]:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._path.read_bytes(), type=dict[str, _Row])
        return {}

    def _reaching(self, defects: Collection[Suggestion]) -> set[str]:
        """Give the test files that executed the function of one of the `defects` when they were last traced."""
        places = {(each.file, _part_around(each)) for each in defects}
        rows = self._rows.items()
        return {path for path, row in rows if any(name in row.parts.get(file, ()) for file, name in places)}

    def _holds(self, test_file: str) -> bool:
        row = self._rows.get(test_file)
        return row is not None and all(self._is_as_noted(row, path) for path in row.versions)

    def _is_as_noted(self, row: _Row, path: str) -> bool:
        entry = self._change.entries.get(path)
        if entry is None or not entry.is_file:
            return False
        if entry.id == row.versions[path]:
            return True
        return path in row.parts and row.parts[path].items() <= _digests(path, self._data(path)).items()


def _executed_parts(trace: Trace, path: str, ran: Collection[object]) -> Iterator[tuple[str, str]]:
    """A function that runs as its module loads has made a part of what any test of that file sees."""
    data = trace.files[path].blob.data
    starts = ((body.name, (path, body.defect.mark)) for body in _bodies(path, data))
    names = [name for name, start in starts if start in ran or start in trace.at_loading]
    yield from ((name, _digests(path, data)[name]) for name in (_OUTSIDE, *names))


def _part_around(suggestion: Suggestion) -> str:
    bodies = _bodies(suggestion.file, suggestion.original.data)
    around = [body.name for body in bodies if body.span[0] <= suggestion.defect.start < body.span[1]]
    return around[-1] if around else _OUTSIDE


@functools.cache
def _digests(path: str, data: bytes) -> Digests:
    texts, end = {_OUTSIDE: b""}, 0
    for body in _bodies(path, data):
        texts[body.name] = texts.get(body.name, b"") + data[slice(*body.span)]
        texts[_OUTSIDE] += data[end : body.span[0]]
        end = max(end, body.span[1])
    texts[_OUTSIDE] += data[end:]
    return {name: hashlib.sha256(text).hexdigest()[:16] for name, text in texts.items()}


def _bodies(path: str, data: bytes) -> list[FunctionBody]:
    suggester = suggester_of(path, data)
    return suggester.bodies if suggester else []
