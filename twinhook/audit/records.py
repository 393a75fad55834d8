"""Keep what an audit has found of each test file, and say whether all that it rests on is unchanged.

There are two questions. If nothing that the file's run has read has changed, the file need not run. Otherwise it runs
once, and its verdicts still hold if the changes lie only in functions that it does not execute.
"""

import functools
import hashlib
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Literal

import msgspec

from twinhook import __version__
from twinhook.audit.work_tree import WorkTree
from twinhook.engine.reads import version_by_time
from twinhook.engine.witnesses import LONGEST_VALID
from twinhook.evidence import canonical
from twinhook.evidence.declaration import declared
from twinhook.languages.files import is_prose_or_setting, is_test_file
from twinhook.verdict.audit import NOT_GREEN, AuditedControl, VerdictOfFunction
from twinhook.verdict.new_code import FactsOfTest
from twinhook.workspace.cached_records import CachedRecords
from twinhook.workspace.state import State

FOLDER = "audit-1"
_OF_THE_SHELL = ("_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES")


class Answer(msgspec.Struct, frozen=True):
    """What the tests of one file did when a function's body was taken away."""

    verdict: VerdictOfFunction
    test: str | None = None
    cached: bool = False
    hung: bool = False
    """Other files would most likely hang too, so they are spared the wait."""


class FileRecord(msgspec.Struct):
    """What is known of one test file."""

    at: float = msgspec.field(default_factory=time.time)
    read: list[str] = []
    """The project's files that its run has read, and by their absolute paths all others."""
    all_read: str = ""
    """The digest that lets it be reused with no run."""
    rests_on: str = ""
    """The digest that lets it be reused after a run with the same results."""
    passing: dict[str, float] = {}
    """The ids of the tests that passed in that run, and their seconds."""
    tests: dict[str, FactsOfTest] = {}
    """By their names. One that has yet to be tried has the obstacle `time`."""
    functions: dict[str, Answer | None] = {}
    """All that it executes, by their keys. One that has yet to be tried has no answer."""
    trace: Literal["due", "done", "failed"] = "due"
    """Until that is done, nobody knows which functions it executes."""

    @property
    def has_red(self) -> bool:
        return any(test.obstacle in NOT_GREEN for test in self.tests.values())

    def having(self, verdict: VerdictOfFunction) -> list[str]:
        return [key for key, answer in self.functions.items() if answer and answer.verdict == verdict]

    def as_reused(self) -> "FileRecord":
        tests = {key: replace(test, cached=test.obstacle != "time") for key, test in self.tests.items()}
        answers = {key: each and msgspec.structs.replace(each, cached=True) for key, each in self.functions.items()}
        return msgspec.structs.replace(self, tests=tests, functions=answers)


class ControlRecord(msgspec.Struct):
    """A script's verdict, and a digest of the whole project at that time."""

    result: AuditedControl
    rests_on: str
    at: float = msgspec.field(default_factory=time.time)


class AuditRecords:
    """The records of one project. Trouble with them costs time, never a verdict."""

    def __init__(self, state: State, project: WorkTree, env: Mapping[str, str], is_sandboxed: bool) -> None:
        self._files = CachedRecords(state.folder / FOLDER)
        self._project = project
        self._functions = {each.key: each.version for own in project.functions.values() for each in own}
        self._source = project.functions.keys() - project.test_code.keys()
        self._outside = functools.cache(functools.partial(version_by_time, state.root))
        self._without_bodies = functools.cache(project.version_without_bodies)
        registries = project.registries
        controls = [canonical.digest(declared(control.bare)) for control in registries.controls]
        # An upgrade may bring other defects under the same version number.
        installed = __version__, self._outside(__file__)
        self._settings = _digest([installed, repr(registries.fixes), *controls, env.get("PATH"), is_sandboxed])
        # A run may look for a file that is not there, or act on any variable.
        variables = sorted(item for item in env.items() if item[0] not in _OF_THE_SHELL)
        names = [name for name in project.entries if not (is_test_file(name) or is_prose_or_setting(name))]
        self._surroundings = _digest([variables, names, [name for name in project.entries if name[0] == "."]])

    def of_file(self, path: str) -> FileRecord | None:
        record = self._files.load(path, FileRecord)
        return record if record and _is_recent(record.at) else None

    def of_control(self, id: str) -> AuditedControl | None:
        record = self._files.load(f"control {id}", ControlRecord)
        return record.result if record and _is_recent(record.at) and record.rests_on == self._everything else None

    def keep_file(self, path: str, record: FileRecord) -> None:
        record.all_read, record.rests_on = self._all_read(record), self._rests_on(record)
        self._files.store(path, record)

    def keep_control(self, result: AuditedControl) -> None:
        self._files.store(f"control {result.id}", ControlRecord(result, self._everything))

    def needs_no_run(self, record: FileRecord) -> bool:
        return not record.has_red and record.all_read == self._all_read(record)

    def holds(self, record: FileRecord, read: Collection[str], passing: Collection[str]) -> bool:
        """Say whether a record holds after a new run, which has `read` these files."""
        reads_more = any(path in self._project.entries for path in set(read).difference(record.read))
        return not reads_more and set(passing) == record.passing.keys() and record.rests_on == self._rests_on(record)

    @functools.cached_property
    def _everything(self) -> str:
        return _digest([self._settings, self._surroundings, *self._project.entries.values()])

    def _all_read(self, record: FileRecord) -> str:
        return _digest([self._settings, self._surroundings, *map(self._version, record.read)])

    def _rests_on(self, record: FileRecord) -> str:
        # A defect that is shown has to be one of today's lines.
        shown = {defect.file for test in record.tests.values() if not test.caught_by for defect in test.missed[:1]}
        by_function = self._source.intersection(record.read) - shown if record.trace == "done" else set()
        read = (self._without_bodies(path) if path in by_function else self._version(path) for path in record.read)
        return _digest([self._settings, *read, *map(self._functions.get, record.functions)])

    def _version(self, path: str) -> object:
        return self._project.entries.get(path) or self._outside(path)


def _is_recent(at: float) -> bool:
    return 0 <= time.time() - at <= LONGEST_VALID.total_seconds()


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()
