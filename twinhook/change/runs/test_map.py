"""Remember which functions each test file executes, so that older tests are run only where they can matter."""

import functools
import hashlib
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

import msgspec

from twinhook.change.candidates.tested_source import naming
from twinhook.change.change import Change
from twinhook.change.runs.traced_tests import TracedTests
from twinhook.engine.suggestions import Suggestion
from twinhook.engine.trace import Trace, joined, suggester_of
from twinhook.languages.defect import FunctionBody, Mark
from twinhook.languages.outline import Names, Wanted
from twinhook.verdict.facts import Observation
from twinhook.workspace.cached_records import CachedRecords
from twinhook.workspace.state import State

_FOLDER, _RECORD = "test-map-5", "rows"
_OUTSIDE = ""
"""In place of a function's name: all of a file that is not the body of a function."""
_KEPT = 4096

Digests = dict[str, str]
"""For some parts of a source file, by their names, a digest of their text."""


class _Marks(msgspec.Struct):
    """The marks that ran in one version of a source file, which had all of its marks."""

    version: str
    ran: set[str]


class _Row(msgspec.Struct):
    """What one test file executed when it was last traced, and its share of the time."""

    seconds: float
    versions: dict[str, str]
    """For the test file and each source file that it executes, the id of its blob at that time."""
    parts: dict[str, Digests]
    """For each of those source files, the parts that it executes."""
    marks: dict[str, _Marks]
    """For the few files that were under review. They tell a function's branches apart."""
    passed: int
    skipped: list[Names]
    """Its tests that did not run. Nothing is known of them."""


class TestMap:
    """A row holds while nothing that it names has changed, because only that can lead the tests somewhere new."""

    __test__ = False

    def __init__(self, state: State, change: Change) -> None:
        self._records = CachedRecords(state.folder / _FOLDER)
        self._change = change
        self._data = functools.cache(lambda path: change.blob(path).data)

    def may_reach(self, test_files: Sequence[str], defects: Collection[Suggestion], surely: bool = False) -> list[str]:
        """Leave out the test files that are known to come to none of the `defects`.

        Reading a top-level value leaves no mark. So a file that names the value stays, and to know it `surely`, all do.
        """
        outside = [each for each in defects if not each.body]
        executed = {path for row in self._rows.values() for path in row.versions}
        # A new file is reached only through a changed one.
        known = executed.union(each.path for each in self._change.differences if not each.old)
        if any(surely or each.file not in known for each in outside):
            return list(test_files)
        names = sorted({each.defect.definition for each in outside} - {""})
        reaching = self._reaching(defects).union(self._change.mentioning(names) if names else ())
        return [path for path in test_files if path in reaching or not self.holds(path)]

    def cheapest(self, test_files: Sequence[str], defects: Collection[Suggestion], exactly: bool = True) -> list[str]:
        """Choose for each defect the quickest file that has come to it, or, if not `exactly`, to its function."""
        known = sorted(filter(self._rows.__contains__, test_files), key=lambda path: self._rows[path].seconds)
        # Few tests assert on what a function deep inside does, but those of the file that is named after it may.
        named = {file: naming(known, [file]) for file in {each.file for each in defects}}
        chosen: list[str] = []
        for each in defects:
            reaching = (path for path in (*named[each.file], *chosen, *known) if self._has_reached(path, each, exactly))
            chosen += itertools.islice(reaching, 1)
        return sorted(set(chosen))

    def holds(self, test_file: str) -> bool:
        """Say whether a file has been traced, all green, and nothing that it executes has changed since."""
        row = self._rows.get(test_file)
        return row is not None and all(self._is_as_noted(row, path) for path in row.versions)

    def skipped(self, test_files: Iterable[str]) -> list[Wanted]:
        """List the tests of these files that did not run when they were traced. What they needed may be there now."""
        known = filter(self.holds, test_files)
        return [Wanted(path, names, expected=False) for path in known for names in self._rows[path].skipped]

    def seconds(self, test_files: Iterable[str]) -> float:
        """Give the time that these files took. It is infinite if one has never been traced."""
        return sum(self._rows[path].seconds if path in self._rows else math.inf for path in test_files)

    def likeliest(self, test_files: Sequence[str], defects: Collection[Suggestion], seconds: float) -> list[str]:
        """Choose as many test files as are known to fit in this time, first those that have come to the `defects`."""
        known, reaching = filter(self._rows.__contains__, test_files), self._reaching(defects)
        chosen = []
        for path in sorted(known, key=lambda each: (each not in reaching, self._rows[each].seconds)):
            seconds -= self._rows[path].seconds
            chosen += [path] if seconds >= 0 else []
        return sorted(chosen)

    def moved(self, test_files: Sequence[str], seen: Observation) -> Iterator[Wanted]:
        """List the tests of these known files that a run has shown red. A file in doubt is listed whole."""
        red = {each.id for each in seen.problems}
        is_readable = seen.exit is not None and not seen.escaped and {id.file for id in red}.issubset(test_files)
        reported = Counter(id.file for id in (*red, *(each.id for each in seen.passed)))
        red_in: defaultdict[str, set[Names]] = defaultdict(set)
        for id in red:
            red_in[id.file].add(id.names)
        for path in test_files:
            names = red_in[path]
            if is_readable and reported[path] and (not names or self._are_all(path, names, reported[path])):
                yield from (Wanted(path, each, expected=False) for each in sorted(names))
            else:
                yield Wanted(path, expected=False)

    def note(self, suite: TracedTests) -> None:
        """Keep what a trace of whole files has shown. A red test may go further later, so its file is forgotten."""
        entries, paths = self._change.entries, {each.file for each in suite.suite.wanted}
        loading = suite.seconds_around_tests / len(paths)
        # What ran before any test had started, as a shared set-up does, may serve each of them.
        own = set().union(*suite.trace.by_test.values())
        shared = {place: values for place, values in suite.trace.hits.items() if place not in own}
        marked = [file for file, each in suite.trace.files.items() if each.defects]
        for path in paths:
            if any(each.id.file in (path, "") for each in suite.trace.seen.problems):
                self._rows.pop(path, None)
                continue
            tests = [test for test in suite.tests if test.wanted.file == path]
            ran = joined([shared, *(test.hits for test in tests)])
            parts = {file: dict(_executed_parts(suite.trace, file, ran)) for file in {file for file, _ in ran}}
            versions = {file: entries[file].id for file in (path, *parts)}
            marks = {file: _Marks(entries[file].id, set()) for file in marked}
            for (file, mark), values in joined([ran, suite.trace.at_loading]).items():
                if file in marks:
                    marks[file].ran.update(_spelled(mark, value) for value in values)
            seconds, passed = loading + sum(test.seconds for test in tests), sum(len(test.cases) for test in tests)
            skipped = self._change.test_code[path].tests_by_name.keys() - {test.wanted.names for test in tests}
            self._rows[path] = _Row(seconds, versions, parts, marks, passed, sorted(skipped))
        present = {path: row for path, row in self._rows.items() if path in entries}
        self._records.store(_RECORD, present)

    @cached_property
    def _rows(self) -> dict[str, _Row]:
        return self._records.load(_RECORD, dict[str, _Row]) or {}

    def _are_all(self, path: str, red: set[Names], reported: int) -> bool:
        """Say whether a file's `red` tests can be run by name, and kept no other from running, as `-x` would."""
        row = self._rows[path]
        is_whole = row.versions[path] == self._change.entries[path].id and reported >= row.passed
        return is_whole and red <= self._change.test_code[path].tests_by_name.keys()

    def _reaching(self, defects: Collection[Suggestion]) -> set[str]:
        return {path for path in self._rows if any(self._has_reached(path, each) for each in defects)}

    def _has_reached(self, test_file: str, suggestion: Suggestion, exactly: bool = True) -> bool:
        """Say whether a file came to a defect when it was last traced, or to its function if no more is known."""
        row, defect = self._rows[test_file], suggestion.defect
        marks = row.marks.get(suggestion.file)
        if exactly and defect.mark and marks and marks.version == self._change.entries[suggestion.file].id:
            return _spelled(defect.mark, defect.needs[0] if defect.needs else "") in marks.ran
        return _part_around(suggestion) in row.parts.get(suggestion.file, ())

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


def _spelled(mark: Mark, value: str) -> str:
    """The value of a condition says which branch was taken. Any other makes no difference to the map."""
    return f"{mark.start} {mark.end} {value if mark.form == 'condition' else mark.form}"


def _part_around(suggestion: Suggestion) -> str:
    return suggestion.body.name if suggestion.body else _OUTSIDE


@functools.lru_cache(maxsize=_KEPT)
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
