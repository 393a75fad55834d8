"""Find which defects a control's tests would come to, by one run of code with marks in it.

Marks work under any runner, wrapper or bundler, and in the processes that a test starts.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from twinhook.engine.place import Place
from twinhook.engine.trial import Trial
from twinhook.engine.worker import Worker
from twinhook.engine.world import WHOLE, Strategy, World
from twinhook.languages import language_of
from twinhook.languages.defect import Defect, Mark
from twinhook.languages.suggester import Suggester
from twinhook.mutations.changes import Blob, FileChange, Stale
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import Observation

LARGEST_FILE = 500_000
"""A larger file is taken to be generated, and gets no suggestion."""
_TRACE = ".twinhook-trace"

TestBody = tuple[str, tuple[int, int]]
"""A test's file, and the row and column at which its body starts."""
Hits = dict[tuple[str, Mark], set[str]]
"""For each file and mark that ran, the kinds of value that it saw."""


@dataclass
class MarkedFile:
    """A file with the defects that fit in it, and the tests that start in it."""

    blob: Blob
    suggester: Suggester
    defects: list[Defect] = field(default_factory=list)
    tests: dict[Mark, TestBody] = field(default_factory=dict)

    @property
    def marks(self) -> list[Mark]:
        return list(dict.fromkeys([*self.tests, *(defect.mark for defect in self.defects if defect.mark)]))


@dataclass(frozen=True)
class Trace:
    """What one run with marks in the code executed."""

    seen: Observation
    files: Mapping[str, MarkedFile]
    hits: Hits = field(default_factory=dict)
    by_test: Mapping[TestBody, Hits] = field(default_factory=dict)
    """The hits between the start of a test and that of the next."""

    @property
    def worked(self) -> bool:
        """The control stayed green with the marks in it. If not, nothing is known of what it executes."""
        return is_green(self.seen)

    @cached_property
    def entered(self) -> set[tuple[str, str]]:
        """Each file and top-level definition in which a mark ran."""
        defects = ((path, defect) for path, file in self.files.items() for defect in file.defects)
        return {(path, defect.definition) for path, defect in defects if (path, defect.mark) in self.hits}


def trace(trial: Trial, source: Sequence[str], tests: Sequence[TestBody] = (), strategy: Strategy = WHOLE) -> Trace:
    """Run a control in a private copy, with marks in the `source` files and at the start of the `tests`."""
    worker = trial.worker
    files = _marked_files(worker, source, tests)
    marks = {path: file.marks for path, file in files.items()}
    record = worker.root / _TRACE
    changes = tuple(
        FileChange(path, file.blob, replace(file.blob, data=file.suggester.marked(marks[path], number, str(record))))
        for number, (path, file) in enumerate(files.items())
        if marks[path]
    )
    record.write_bytes(b"")
    try:
        seen = trial.untouched(World("traced", changes), strategy)
        lines = record.read_text(errors="replace").splitlines() if record.exists() and is_green(seen) else []
    finally:
        record.unlink(missing_ok=True)
    return Trace(seen, files, *_read(lines, files, marks))


def _marked_files(worker: Worker[Place], source: Sequence[str], tests: Sequence[TestBody]) -> dict[str, MarkedFile]:
    files = {}
    for path in dict.fromkeys([*source, *(path for path, _ in tests)]):
        language, blob = language_of(path), _plain_file(worker, path)
        if language and blob and (suggester := language.suggester(path, blob.data)):
            files[path] = MarkedFile(blob, suggester, suggester.defects() if path in source else [])
    for path, point in tests:
        if path in files and (body := files[path].suggester.body_at(point)):
            files[path].tests[files[path].suggester.start_of(body)] = (path, point)
    return files


def _plain_file(worker: Worker[Place], path: str) -> Blob | None:
    try:
        blob = worker.read(path)
    except Stale:
        return None
    return blob if blob and not blob.is_link and len(blob.data) <= LARGEST_FILE else None


def _read(
    lines: Sequence[str], files: Mapping[str, MarkedFile], marks: Mapping[str, list[Mark]]
) -> tuple[Hits, dict[TestBody, Hits]]:
    known = {
        f"{file} {number}": (path, mark) for file, path in enumerate(files) for number, mark in enumerate(marks[path])
    }
    hits: Hits = defaultdict(set)
    by_test: dict[TestBody, Hits] = {}
    current: Hits = defaultdict(set)
    for line in lines:
        name, _, value = line.rpartition(" ")
        if name not in known:  # Two processes wrote at once.
            continue
        path, mark = known[name]
        if test := files[path].tests.get(mark):
            # What ran before the first test is its set-up, unless it may have been the loading of a module.
            is_set_up = not by_test and files[path].suggester.skips_loading
            current = by_test.setdefault(test, current if is_set_up else defaultdict(set))
        else:
            hits[path, mark].add(value)
            current[path, mark].add(value)
    return dict(hits), {test: dict(own) for test, own in by_test.items()}
