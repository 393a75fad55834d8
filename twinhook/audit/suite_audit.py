"""Audit all test files, each by itself, and join what they say of the functions."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from twinhook.audit.file_audit import FileAudit
from twinhook.audit.plain_run import PlainRuns
from twinhook.audit.records import Answer, AuditRecords, FileRecord
from twinhook.audit.work_tree import WorkTree
from twinhook.change.runs.suites import NoRunner
from twinhook.engine.pool import Pool
from twinhook.engine.private_copy import PrivateCopy
from twinhook.engine.progress import Progress
from twinhook.engine.worker import Worker
from twinhook.languages import language_of
from twinhook.verdict.audit import AuditedFunction, AuditResult, deciding
from twinhook.verdict.new_code import FactsOfTest

_FIRST_RUN, _TESTS = 0.1, 0.5
"""For the estimate of the time that is left: how much of a file's work is done after each of these steps."""


class SuiteAudit:
    """Brings the records of some test files up to date. `result` can be asked for at any point."""

    def __init__(
        self,
        project: WorkTree,
        records: AuditRecords,
        files: Sequence[str],
        is_asked: Callable[[str], bool],
        shortcuts: bool,
    ) -> None:
        """Judge the tests and functions of the files that are asked for. Other test `files` only try the functions."""
        self._project = project
        self._records = records
        self._is_asked = is_asked
        self._shortcuts = shortcuts
        self._functions = [each for path, own in project.functions.items() if is_asked(path) for each in own]
        self._unproven = {each.key for each in self._functions}
        self._survivors: set[str] = set()
        languages = {language_of(each.shown.file) for each in self._functions}
        self._files = [path for path in files if is_asked(path) or language_of(path) in languages]
        self._known: dict[str, FileRecord] = {}
        self._plain_runs = PlainRuns(project)
        self._estimate = _Estimate({})

    def run(self, pool: Pool[PrivateCopy], refresh: Callable[[Worker[PrivateCopy]], None]) -> None:
        """`refresh` clears away what defects have left in a worker's copy."""
        earlier = {path: self._records.of_file(path) if self._shortcuts else None for path in self._files}
        for path, record in earlier.items():
            if record and self._records.needs_no_run(record):
                self._learn(path, record.as_reused())

        def run_plain(path: str) -> None:
            with pool.lease() as worker:
                self._run_plain(worker, path, earlier[path])

        def try_defects(path: str) -> None:
            with pool.lease() as worker:
                if self._has_work(path) and self._try_defects(worker, path):
                    refresh(worker)

        for is_asked in (True, False):
            files = [path for path in self._files if self._is_asked(path) == is_asked and self._has_work(path)]
            self._estimate = _Estimate({path: len(self._project.test_code[path].data) for path in files})
            pool.map(run_plain, [path for path in files if path not in self._known])
            # The longest go first, so that no job is left with one of them at the end.
            pool.map(try_defects, sorted(files, key=lambda path: -len(self._known[path].tests)))

    @property
    def result(self) -> AuditResult:
        tests = tuple(facts for path in self._files if self._is_asked(path) for facts in self._tests_in(path))
        answers: defaultdict[str, list[Answer]] = defaultdict(list)
        for path in self._files:
            for key, answer in self._answers_of(path):
                answers[key].append(answer)
        functions = (_decided(each.shown, answers[each.key]) for each in self._functions)
        is_cut_short = any(map(self._has_work, self._files))
        return AuditResult(tests, tuple(functions), is_cut_short=is_cut_short, refused=self._plain_runs.refused)

    def _run_plain(self, worker: Worker[PrivateCopy], path: str, earlier: FileRecord | None) -> None:
        record = self._plain_runs.record_of(worker, path)
        if earlier and self._records.holds(earlier, record.read, record.passing):
            record = earlier.as_reused()
        self._keep(worker, path, record, _FIRST_RUN)

    def _try_defects(self, worker: Worker[PrivateCopy], path: str) -> bool:
        """Gives True if the worker's copy may be spoiled."""
        record = self._known[path]
        try:
            audit = FileAudit(worker, self._project, path, record, self._shortcuts)
        except NoRunner:  # It has run before, so it is left for the next audit.
            return True
        for share in audit.judge_tests() if self._is_asked(path) else ():
            self._keep(worker, path, record, _FIRST_RUN + share * (_TESTS - _FIRST_RUN))
        for share in audit.judge_functions(self._unproven, self._survivors):
            self._keep(worker, path, record, _TESTS + share * (1 - _TESTS))
        self._keep(worker, path, record, 1)
        return audit.may_have_spoiled_its_copy

    def _keep(self, worker: Worker[PrivateCopy], path: str, record: FileRecord, done: float) -> None:
        self._learn(path, record)
        self._records.keep_file(path, record)
        self._estimate.advance(path, done if self._has_work(path) else 1, worker.session.progress)

    def _learn(self, path: str, record: FileRecord) -> None:
        self._known[path] = record
        self._unproven.difference_update(record.having("caught"))
        self._unproven.difference_update(key for key, answer in record.functions.items() if answer and answer.hung)
        self._survivors.update(record.having("survived"))

    def _has_work(self, path: str) -> bool:
        record = self._known.get(path)
        if record is None:
            return self._is_asked(path) or bool(self._unproven)
        has_tests = self._is_asked(path) and any(test.obstacle == "time" for test in record.tests.values())
        if record.trace == "due":
            return has_tests or not self._unproven.isdisjoint(self._keys_in(record.read))
        return has_tests or any(not answer and key in self._unproven for key, answer in record.functions.items())

    def _tests_in(self, path: str) -> list[FactsOfTest]:
        if record := self._known.get(path):
            return sorted(record.tests.values(), key=lambda test: test.line)
        declared = self._project.test_code[path].tests_by_name or [()]
        return [FactsOfTest("::".join([path, *names]), path, obstacle="time") for names in declared]

    def _answers_of(self, path: str) -> Iterator[tuple[str, Answer]]:
        """A file that has not had its say may still defend any function that it loads."""
        record = self._known.get(path)
        if record is None and path != next(each for each in self._files if each not in self._known):
            return  # The first such file has said it.
        if record is None or record.trace != "done":
            keys = self._keys_in(record.read if record else self._project.source)
            yield from ((key, Answer("untried")) for key in keys)
        yield from ((key, each or Answer("untried")) for key, each in (record.functions.items() if record else ()))

    def _keys_in(self, paths: Collection[str]) -> Iterator[str]:
        return (each.key for path in paths for each in self._project.functions.get(path, ()))


class _Estimate:
    """Tells how much of the work on some test files is done. A file weighs as much as its size."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self._sizes = sizes
        self._total = sum(sizes.values()) or 1
        self._done = dict.fromkeys(sizes, 0.0)
        self._finished: set[str] = set()
        self._share = 0.0
        self._lock = threading.Lock()

    def advance(self, path: str, done: float, progress: Progress) -> None:
        with self._lock:
            self._share += (done - self._done[path]) * self._sizes[path] / self._total
            self._done[path] = done
            self._finished.update([path] if done == 1 else [])
            progress.audited(min(self._share, 1), len(self._finished), len(self._sizes))


def _decided(function: AuditedFunction, answers: Sequence[Answer]) -> AuditedFunction:
    said = (replace(function, verdict=each.verdict, test=each.test, cached=each.cached) for each in answers)
    return deciding([*said, function])
