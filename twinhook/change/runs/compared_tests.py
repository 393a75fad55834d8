"""Find a fix's tests by comparing runs, where they cannot be chosen or read from source."""

from collections.abc import Collection
from dataclasses import replace

from twinhook.change.runs.suite_runs import SuiteRuns, reported, with_ids
from twinhook.change.runs.suites import Suite
from twinhook.engine.place import Place
from twinhook.engine.worker import Worker
from twinhook.engine.world import OtherCode, Strategy, World
from twinhook.tools.launch import Part
from twinhook.verdict.facts import Observation
from twinhook.verdict.fix import Candidate, FixRun, FixWorld
from twinhook.verdict.test_id import TestId, renamed


class ComparedTests(SuiteRuns):
    """Its candidates are the tests that the old commit did not have, and those that fail only on the old code."""

    def __init__(self, worker: Worker[Place], suite: Suite, number: int, timeout: float | None) -> None:
        super().__init__(worker, suite, number, timeout)
        self._seen: list[tuple[FixWorld, int, Observation]] = []

    @property
    def runs(self) -> list[FixRun]:
        """They are made late, because the old code may add candidates."""
        tests = list(self.candidates)
        return [self._record(world, attempt, tests, seen) for world, attempt, seen in self._seen] if tests else []

    def begin(self) -> None:
        self._seen.append(("after", 1, self._find_command()))

    def find_new_tests(self, old_commit: OtherCode, its_files: Collection[str]) -> None:
        """Run the old commit with its own tests, and take those that it lacks."""
        part = self._part or Part()
        files = tuple(file for file in part.files if file in its_files)
        can_choose_files = self.runner.language is not None and bool(part.files)
        old: set[TestId] = set()
        if files or not can_choose_files:
            strategy = Strategy(replace(part, files=files, wanted=()))
            old.update(
                reported(self._with_first_ids(self.trial.explore(World("before", other_code=old_commit), strategy)))
            )
        for test in reported(self._seen[0][2]):
            if test not in old:
                self._add(test, added=True)

    def _keep(self, world: FixWorld, attempt: int, seen: Observation) -> None:
        self._seen.append((world, attempt, self._with_first_ids(seen)))
        for test in self._newly_red(seen) if world == "before" else ():
            self._add(test, added=False)

    def _is_green(self, seen: Observation) -> bool:
        return not self._seen or not self._newly_red(seen)

    def _newly_red(self, seen: Observation) -> list[TestId]:
        passed_on_fix = {test.id for test in self._seen[0][2].passed}
        return [problem.id for problem in self._with_first_ids(seen).problems if problem.id in passed_on_fix]

    def _with_first_ids(self, seen: Observation) -> Observation:
        return with_ids(seen, renamed(reported(self._seen[0][2]), reported(seen)))

    def _add(self, test: TestId, added: bool) -> None:
        self.candidates.setdefault(test, Candidate(test, test.file, added, self._number))
