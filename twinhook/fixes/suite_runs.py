"""What all ways of running a fix's tests share: the command, its time limit, and the record of its runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from twinhook import tools
from twinhook.engine.worker import Worker
from twinhook.engine.world import World
from twinhook.fixes.suites import HOW_TO_NAME_ONE, NoRunner, Suite
from twinhook.languages.shell.calls import spelled
from twinhook.tools.launch import Part
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Observation
from twinhook.verdict.fix import Candidate, FixRun, FixWorld
from twinhook.verdict.test_id import TestId


class SuiteRuns:
    """The runs of one suite. The caller brings the worker's copy to each world before it calls `run`."""

    def __init__(self, worker: Worker, suite: Suite, number: int, timeout: float | None) -> None:
        self.candidates: dict[TestId, Candidate] = {}
        self.control = suite.choices[0]
        self.suite = suite
        self._worker = worker
        self._number = number
        self._timeout = timeout
        self._part = Part.of_source(suite.wanted, suite.language)
        self._runs: list[FixRun] = []
        self.first_run: Observation | None = None
        self.runner: type[Runner] = Runner

    @property
    def runs(self) -> list[FixRun]:
        return self._runs

    @property
    def is_idle(self) -> bool:
        """Nothing passed on the fix, so other worlds can show nothing."""
        return False

    @property
    def needs_confirming(self) -> bool:
        return False

    def begin(self) -> None:
        """Make the first run, on the fix. Raises `NoRunner` if no choice of command runs the tests."""
        raise NotImplementedError

    def run(self, world: FixWorld, attempt: int) -> None:
        raise NotImplementedError

    def confirm(self) -> None:
        """Make whatever runs on the fix are still needed after the other worlds."""

    def _find_command(self) -> Observation:
        """Try the suite's commands in turn, and keep the first under which a runner reports."""
        tried = []
        passed_over = None
        for choice in self.suite.choices:
            self.control = replace(choice, timeout=self._timeout or choice.timeout)
            seen = self._observe("after", self._part)
            heard = tools.runners_among(seen.runner.split("+"))
            reporting = [runner for runner in heard if runner.language in (self.suite.language, None)]
            # A script that stopped at the red of another language's runner may still have one for these tests.
            stopped_by_tests = seen.executed is not None and seen.exit != 0
            if seen.outcome == "empty" and reporting and reporting[0].passes_over_files:
                passed_over = passed_over or (self.control, reporting[0], seen)
            elif reporting or seen.exit is None or stopped_by_tests:
                self.runner, self.first_run = (reporting or tools.runners_for(self.suite.language))[0], seen
                return seen
            tried.append(seen)
        if passed_over is None:
            raise self._no_runner(tried[0])
        self.control, self.runner, self.first_run = passed_over
        return self.first_run

    def _no_runner(self, seen: Observation) -> NoRunner:
        said = "".join(f"\n  {line}" for line in seen.lines[-3:] or filter(None, [seen.detail]))
        tests = self.suite.wanted[0].file if self.suite.wanted else "the changed tests"
        command = spelled(self.suite.choices[0].run or ())
        return NoRunner(
            f"`{command}` started no test runner for {tests} (exit {seen.exit}).{said}\n"
            f"Is the runner installed? {HOW_TO_NAME_ONE} A script is a proof with --expect TEXT."
        )

    def _observe(self, world: FixWorld, part: Part | None) -> Observation:
        # The first run sets the limits of all later ones.
        return self._worker.observe(self.control, World(world, part=part, baseline=self.first_run))

    def _record(self, world: FixWorld, attempt: int, tests: Sequence[str], seen: Observation) -> FixRun:
        asked = set(tests)
        seen = replace(seen, passed=tuple(test for test in seen.passed if test.id in asked))
        return FixRun(world, attempt, seen, tuple(tests), self._number)


def reported(seen: Observation) -> list[TestId]:
    """List every test, suite and file that a run says anything of."""
    failed = (problem.id for problem in seen.problems if problem.kind == "test")
    return list(dict.fromkeys([*(test.id for test in seen.passed), *failed]))


def with_ids(seen: Observation, other_ids: Mapping[TestId, TestId]) -> Observation:
    """Give some of a run's tests the ids that they had in another."""
    passed = tuple(replace(test, id=other_ids.get(test.id, test.id)) for test in seen.passed)
    problems = tuple(replace(problem, id=other_ids.get(problem.id, problem.id)) for problem in seen.problems)
    return replace(seen, passed=passed, problems=problems)
