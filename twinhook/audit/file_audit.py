"""Try the tests of one file under defects: whether each can fail, and which functions they cannot do without."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import TypeVar

from twinhook.audit.plain_run import key_of, suite_of
from twinhook.audit.records import Answer, FileRecord
from twinhook.audit.work_tree import SourceFunction, WorkTree
from twinhook.change.candidates import never_run
from twinhook.change.runs import test_facts
from twinhook.change.runs.bench import FAILED, Bench
from twinhook.change.runs.traced_tests import Marking, TracedTest, TracedTests
from twinhook.engine.private_copy import PrivateCopy
from twinhook.engine.worker import Worker
from twinhook.verdict.facts import Passed
from twinhook.verdict.test_id import TestId

T = TypeVar("T")

_TESTS_AT_ONCE, _FUNCTIONS_AT_ONCE = 200, 20
"""After so many, the reds are confirmed and the record is whole. An interrupt loses no more."""
_MOST_TRIES = 20
_FIRST_TESTS = 3
"""So many of the tests that execute a function meet its removal first. Mostly one of them fails."""


class FileAudit:
    """Fills in the record of one test file. Its steps yield how much of them is done, when the record can be kept."""

    def __init__(
        self, worker: Worker[PrivateCopy], project: WorkTree, path: str, record: FileRecord, shortcuts: bool
    ) -> None:
        """Trace the file, with marks in all the source that it loads."""
        self._project = project
        self._path = path
        self._record = record
        source = [name for name in record.read if name in project.functions]
        traced = TracedTests(worker, project, suite_of(worker, project, path), Marking(source, source), None)
        traced.begin()
        self._bench = Bench(traced, shortcuts, [Passed(TestId(id), seconds) for id, seconds in record.passing.items()])
        ran = traced.trace.hits.keys() | traced.trace.at_loading.keys()
        every = (each for name in source for each in project.functions[name])
        self._executed = [each for each in every if each.entry in ran]
        record.functions = {each.key: record.functions.get(each.key) for each in self._executed}
        passed = {str(test.id) for test in traced.trace.seen.passed}
        record.trace = "done" if len(passed) >= len(record.passing) else "failed"

    @property
    def may_have_spoiled_its_copy(self) -> bool:
        return bool(self._bench.unstable)

    def judge_tests(self) -> Iterator[float]:
        bench, record = self._bench, self._record
        due = {key for key, facts in record.tests.items() if facts.obstacle == "time"}
        for unrun in never_run.in_file(self._project, self._project.test_code[self._path]):
            key = key_of(unrun.names)
            if key in due and unrun.cause != "hidden" and not test_facts.was_seen_to_run(unrun, [bench]):
                record.tests[key] = test_facts.of_never_run(self._project, unrun)
                due.remove(key)
        tests = [test for test in bench.tests if key_of(test.wanted.names) in due]
        for key in due.difference(key_of(test.wanted.names) for test in tests):
            record.tests[key] = replace(record.tests[key], obstacle="trace-failed", log=bench.suite.trace.seen.log)
        for share, some in _batches(tests, _TESTS_AT_ONCE):
            found = test_facts.find(bench, some, _MOST_TRIES, changed={})
            record.tests |= {key_of(test.wanted.names): facts for test, facts in found.items()}
            yield share

    def judge_functions(self, unproven: Set[str], survivors: Set[str]) -> Iterator[float]:
        """Try those whose keys are `unproven`, of which the `survivors` have got through other files' tests.

        Other jobs change both sets meanwhile.
        """
        due = [each for each in self._executed if not self._record.functions[each.key] and each.key in unproven]
        # Jobs that start at opposite ends seldom try the same function.
        due = due if self._bench.suite.trial.worker.job % 2 else due[::-1]
        for share, some in _batches(due, _FUNCTIONS_AT_ONCE):
            tried = [each for each in some if each.key in unproven and self._take_away(each, each.key in survivors)]
            self._bench.confirm()
            self._record.functions |= {each.key: self._answer(each) for each in tried}
            yield share

    def _take_away(self, function: SourceFunction, is_survivor: bool) -> bool:
        """Run tests without a function's body, until one fails or all have passed. Gives False if the time is up."""
        bench, removal = self._bench, function.removal
        if self._is_only_for_others(function):
            return True
        expects_red = not is_survivor
        while not (reactions := self._reactions(function)).keys() >= set(bench.tests):
            if set(reactions.values()) - {"passed"}:
                break
            if not bench.has_time():
                return False
            # A test may need what the function did for another, or in a shared set-up. So in the end all meet it.
            rest = [test for test in bench.tests if test not in reactions]
            first = self._nearest_tests(function)[:_FIRST_TESTS] if expects_red else []
            bench.run({removal: first or rest}, FAILED, expects_red)
            expects_red = False
        return True

    def _answer(self, function: SourceFunction) -> Answer:
        bench, reactions = self._bench, self._reactions(function)
        if red := [test for test, reaction in reactions.items() if reaction in FAILED]:
            return Answer("caught", str(red[0].id))
        if "hung" in reactions.values():
            return Answer("untried", hung=True)
        if self._is_only_for_others(function):
            return Answer("unreached")
        is_doubtful = any(function.entry in test.hits for test in bench.unstable) or "unknown" in reactions.values()
        if is_doubtful or not (reactions and reactions.keys() >= set(bench.tests)):
            return Answer("untried")
        return Answer("survived", next((str(test.id) for test in self._nearest_tests(function)), None))

    def _reactions(self, function: SourceFunction) -> dict[TracedTest, str]:
        own = ((test, self._bench.reactions[test].get(function.removal)) for test in self._bench.tests)
        return {test: reaction for test, reaction in own if reaction}

    def _nearest_tests(self, function: SourceFunction) -> list[TracedTest]:
        """Sort first the tests that name a function, then those with few cases, and then those that execute little."""
        tests = [test for test in self._bench.tests if function.entry in test.hits]
        return sorted(tests, key=lambda t: (function.shown.name not in t.names, len(t.cases) > 1, len(t.hits)))

    def _is_only_for_others(self, function: SourceFunction) -> bool:
        """Say whether only tests that are red anyway execute a function."""
        suite, entry = self._bench.suite, function.entry
        is_in_a_test = (
            any(entry in hits for hits in suite.trace.by_test.values()) and entry not in suite.trace.at_loading
        )
        return is_in_a_test and not any(entry in test.hits for test in suite.tests)


def _batches(items: Sequence[T], size: int) -> Iterator[tuple[float, Sequence[T]]]:
    """Give each batch, with the share of all items that it completes."""
    for start in range(0, len(items), size):
        yield min(start + size, len(items)) / len(items), items[start : start + size]
