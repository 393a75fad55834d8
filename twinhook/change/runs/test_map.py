"""Remember which source files each test file executes, so that older tests are run only where they can matter."""

import contextlib
from collections.abc import Collection, Sequence
from functools import cached_property

import msgspec

from twinhook.change.change import Change
from twinhook.change.runs.traced_tests import TracedTest
from twinhook.mutations.changes import Blob
from twinhook.workspace import files
from twinhook.workspace.state import State

FILE = "test-map-1.json"
"""The number is that of its format. It is only a cache, so a file in another format is left unread."""


class _Row(msgspec.Struct):
    """What one test file executed when it was last traced, and how long its tests took."""

    seconds: float
    versions: dict[str, str]
    """For the test file and each source file that it executes, the id of its blob at that time."""


class TestMap:
    """A row holds while none of its files has changed, because only those can lead the tests somewhere new."""

    __test__ = False

    def __init__(self, state: State, change: Change) -> None:
        self._path = state.folder / FILE
        self._change = change

    def may_execute(self, test_files: Sequence[str], source: Collection[str]) -> list[str]:
        """Leave out the test files that are known to execute none of the `source`."""
        executed = {path for row in self._rows.values() for path in row.versions}
        added = {each.path for each in self._change.differences if not each.old}
        # A file that no row names may hold only constants, which leave no mark.
        # A new file is reached only through a changed one.
        if not executed.union(added).issuperset(source):
            return list(test_files)
        return [path for path in test_files if not self._is_apart(path, source)]

    def quickest(self, test_files: Sequence[str], seconds: float) -> list[str]:
        """Choose as many of the test files as are known to fit in this time."""
        chosen = []
        for path in sorted(filter(self._rows.__contains__, test_files), key=lambda each: self._rows[each].seconds):
            seconds -= self._rows[path].seconds
            chosen += [path] if seconds >= 0 else []
        return sorted(chosen)

    def note(self, test_files: Collection[str], tests: Sequence[TracedTest]) -> None:
        """Keep what a trace of whole files has shown."""
        entries = self._change.entries
        rows = {path: _Row(0, {path: entries[path].id}) for path in test_files}
        for test in tests:
            row = rows[test.wanted.file]
            row.seconds += test.seconds
            row.versions |= {path: entries[path].id for path in test.files}
        self._rows.update(rows)
        present = {path: row for path, row in self._rows.items() if path in entries}
        with contextlib.suppress(OSError):  # Without it, the next review is only slower.
            files.write(self._path, Blob(msgspec.json.encode(present)))

    @cached_property
    def _rows(self) -> dict[str, _Row]:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._path.read_bytes(), type=dict[str, _Row])
        return {}

    def _is_apart(self, test_file: str, source: Collection[str]) -> bool:
        row, entries = self._rows.get(test_file), self._change.entries
        if row is None or not row.versions.keys().isdisjoint(source):
            return False
        return all(path in entries and entries[path].id == id for path, id in row.versions.items())
