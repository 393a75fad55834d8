"""Find a fix's tests by comparing runs, where they cannot be chosen or read from source.

The candidates are the tests that the old commit did not have, and those that fail only on the old code.
"""

from dataclasses import replace

from twinhook.engine.worker import Worker
from twinhook.fixes.suite_runs import SuiteRuns, reported, with_ids
from twinhook.fixes.suites import Suite
from twinhook.verdict.facts import Observation
from twinhook.verdict.fix import Candidate, FixRun, FixWorld
from twinhook.verdict.test_id import TestId, renamed


class ComparedTests(SuiteRuns):
    def __init__(self, worker: Worker, suite: Suite, number: int, timeout: float | None) -> None:
        super().__init__(worker, suite, number, timeout)
        self._seen: list[tuple[FixWorld, int, Observation]] = []

    @property
    def runs(self) -> list[FixRun]:
        """They are made late, because the old code may add candidates."""
        tests = list(self.candidates)
        return [self._record(world, attempt, tests, seen) for world, attempt, seen in self._seen] if tests else []

    def begin(self) -> None:
        self._seen.append(("after", 1, self._find_command()))

    def find_new_tests(self) -> None:
        """Call with the copy at the old commit, with that commit's own tests."""
        files = tuple(file for file in self._part.files if (self._worker.root / file).exists())
        can_choose_files = self.runner.language is not None and bool(self._part.files)
        old: set[TestId] = set()
        if files or not can_choose_files:
            old = set(
                reported(self._with_first_ids(self._observe("before", replace(self._part, files=files, wanted=()))))
            )
        for test in reported(self._seen[0][2]):
            if test not in old:
                self._add(test, added=True)

    def run(self, world: FixWorld, attempt: int) -> None:
        seen = self._with_first_ids(self._observe(world, self._part))
        self._seen.append((world, attempt, seen))
        passed_on_fix = {test.id for test in self._seen[0][2].passed}
        for problem in seen.problems if world == "before" else ():
            if problem.id in passed_on_fix:
                self._add(problem.id, added=False)

    def _with_first_ids(self, seen: Observation) -> Observation:
        return with_ids(seen, renamed(reported(self._seen[0][2]), reported(seen)))

    def _add(self, test: TestId, added: bool) -> None:
        self.candidates.setdefault(test, Candidate(test, test.file, added, self._number))
