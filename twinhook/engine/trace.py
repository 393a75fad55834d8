"""Find which defects a control's tests would come to, by one run of code with marks in it.

Marks work under any runner, wrapper or bundler, and in the processes that a test starts.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from twinhook.engine.place import Place
from twinhook.engine.trial import Trial
from twinhook.engine.worker import Worker
from twinhook.engine.world import WHOLE, Strategy, World
from twinhook.languages import language_of
from twinhook.languages.defect import GIVEN, Defect, Mark
from twinhook.languages.suggester import Suggester
from twinhook.mutations.changes import Blob, FileChange, Stale
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import Observation

LARGEST_FILE = 500_000
"""A larger file is taken to be generated, and gets no suggestion."""
_FILES_KEPT = 1000
_TRACE = ".twinhook-trace"

TestBody = tuple[str, tuple[int, int]]
"""A test's file, and the row and column at which its body starts."""
Hits = dict[tuple[str, Mark], frozenset[str]]
"""For each file and mark that ran, the kinds of value that it saw. The one that ran last comes last."""
_LOADING = "loading"
"""The lane of what runs while a module is being loaded."""


@dataclass
class MarkedFile:
    """A file with the defects that fit in it, and the tests that start in it."""

    blob: Blob
    suggester: Suggester
    defects: list[Defect] = field(default_factory=list)
    tests: dict[Mark, TestBody] = field(default_factory=dict)
    entries: list[Mark] = field(default_factory=list)
    """The starts of its functions, which show whether a test executes the file at all."""

    @property
    def marks(self) -> list[Mark]:
        return list(
            dict.fromkeys([*self.tests, *self.entries, *(defect.mark for defect in self.defects if defect.mark)])
        )

    def marked(self, number: int, record: str) -> bytes:
        return self.suggester.marked(self.marks, number, record, starts=len(self.tests))


@dataclass(frozen=True)
class Trace:
    """What one run with marks in the code executed."""

    seen: Observation
    files: Mapping[str, MarkedFile]
    hits: Hits = field(default_factory=dict)
    runs_of_tests: Mapping[TestBody, Sequence[Hits]] = field(default_factory=dict)
    """For each time that a test started, the hits up to the start of the next in its process."""
    at_loading: Hits = field(default_factory=dict)
    unloaded: frozenset[str] = frozenset()
    """The files with defects that are known not to have been loaded at all."""

    @functools.cached_property
    def by_test(self) -> dict[TestBody, Hits]:
        return {body: joined(runs) for body, runs in self.runs_of_tests.items()}

    @property
    def worked(self) -> bool:
        """The control stayed green with the marks in it. If not, its hits may not be those of a plain run."""
        return is_green(self.seen)


def trace(
    trial: Trial,
    source: Sequence[str],
    tests: Sequence[TestBody] = (),
    strategy: Strategy = WHOLE,
    other_source: Sequence[str] = (),
) -> Trace:
    """Run a control in a private copy, with marks in the `source` files and at the start of the `tests`.

    The `other_source` gets one mark at the start of each function.
    """
    worker = trial.worker
    files = _marked_files(worker, source, tests, other_source)
    marks = {path: file.marks for path, file in files.items()}
    record = worker.root / _TRACE
    changes = tuple(
        FileChange(path, file.blob, replace(file.blob, data=file.marked(number, str(record))))
        for number, (path, file) in enumerate(files.items())
        if marks[path] or (file.defects and file.suggester.notes_load)
    )
    record.write_bytes(b"")
    try:
        seen = trial.untouched(World("traced", changes), strategy)
        lines = record.read_text("utf-8", errors="replace").splitlines() if record.exists() else []
    finally:
        record.unlink(missing_ok=True)
    loaded = {tuple(line.split()[:2]) for line in lines}
    is_loaded = {path: (str(number), str(len(marks[path]))) in loaded for number, path in enumerate(files)}
    unloaded = (path for path, file in files.items() if file.suggester.notes_load and not is_loaded[path])
    return Trace(seen, files, *_read(lines, files, marks), frozenset(unloaded))


def _marked_files(
    worker: Worker[Place], source: Sequence[str], tests: Sequence[TestBody], other_source: Sequence[str]
) -> dict[str, MarkedFile]:
    files = {}
    for path in dict.fromkeys([*source, *other_source, *(path for path, _ in tests)]):
        blob = _plain_file(worker, path)
        if blob and (suggester := suggester_of(path, blob.data)):
            files[path] = MarkedFile(blob, suggester)
    for path in files.keys() & source:
        files[path].defects = files[path].suggester.all_defects
    for path in files.keys() & other_source:
        suggester = files[path].suggester
        files[path].entries = [
            mark for _, body in suggester.named_functions() if (mark := suggester.first_statement(body))
        ]
    for path, point in tests:
        if path in files and (body := files[path].suggester.body_at(point)):
            files[path].tests[files[path].suggester.start_of(body)] = (path, point)
    return files


@functools.lru_cache(maxsize=_FILES_KEPT)
def suggester_of(path: str, data: bytes) -> Suggester | None:
    """Parse a file once for all the traces that it is in."""
    language = language_of(path)
    return language.suggester(path, data) if language else None


def _plain_file(worker: Worker[Place], path: str) -> Blob | None:
    try:
        blob = worker.read(path)
    except Stale:
        return None
    return blob if blob and not blob.is_link and len(blob.data) <= LARGEST_FILE else None


def _read(
    lines: Sequence[str], files: Mapping[str, MarkedFile], marks: Mapping[str, list[Mark]]
) -> tuple[Hits, dict[TestBody, list[Hits]], Hits]:
    """Give all hits, those of each test, and those at the loading of modules."""
    known = {
        (str(file), str(number)): (path, mark)
        for file, path in enumerate(files)
        for number, mark in enumerate(marks[path])
    }
    # A line is damaged where two processes wrote at once.
    whole = (row for row in map(str.split, lines) if len(row) == 4)
    alone = functools.cache(lambda value: frozenset([value]))  # Most hits then share a few sets.
    rows = [(known[file, number], alone(value), lane) for file, number, value, lane in whole if (file, number) in known]
    runs_tests = {lane for (path, mark), _, lane in rows if mark in files[path].tests}
    hits: Hits = {}
    at_loading: Hits = {}
    by_test: dict[TestBody, list[Hits]] = {}
    current: defaultdict[str, Hits] = defaultdict(dict)
    started: set[str] = set()
    latest: Hits = {}
    for (path, mark), value, lane in rows:
        if test := files[path].tests.get(mark):
            # What ran before a lane's first test is its set-up, unless it may have been the loading of a module.
            is_first = files[path].suggester.tells_loading and lane not in started
            started.add(lane)
            latest = current[lane] = current[lane] if is_first else {}
            by_test.setdefault(test, []).append(latest)
        elif lane == _LOADING:
            _note(at_loading, (path, mark), value)
        else:
            place = path, mark.when_given if GIVEN in value else mark
            _note(hits, place, value)
            # A process or thread that runs no test was started by one.
            _note(current[lane] if lane in runs_tests else latest, place, value)
    return hits, by_test, at_loading


def joined(runs: Iterable[Hits]) -> Hits:
    """Give the hits of several runs, as if those were one."""
    hits: Hits = {}
    for place, values in (hit for run in runs for hit in run.items()):
        _note(hits, place, values)
    return hits


def _note(hits: Hits, place: tuple[str, Mark], values: frozenset[str]) -> None:
    known = hits.pop(place, values)
    hits[place] = known if values <= known else known | values
