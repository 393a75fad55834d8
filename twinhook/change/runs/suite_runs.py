"""What all ways of running a change's tests share: the command, its trial, and the record of its runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from twinhook import tools
from twinhook.change.runs.suites import HOW_TO_NAME_ONE, NoRunner, Suite
from twinhook.engine.place import Place
from twinhook.engine.trial import NotGreen, Trial
from twinhook.engine.worker import Worker
from twinhook.engine.world import OtherCode, Strategy, World
from twinhook.languages.shell.calls import spelled
from twinhook.registry.model import Control
from twinhook.tools.launch import Part
from twinhook.tools.tool import Runner
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import Observation, Sought
from twinhook.verdict.fix import Candidate, FixRun, FixWorld
from twinhook.verdict.test_id import TestId

BETWEEN_ATTEMPTS = 0
"""The attempt under which a run on the fix is recorded if only the trial needed it."""


class SuiteRuns:
    """The runs of one suite: on the fix, on other code, and on the fix again."""

    sought: tuple[Sought, ...] = ()
    notes_reads = False

    def __init__(self, worker: Worker[Place], suite: Suite, number: int, timeout: float | None) -> None:
        self.candidates: dict[TestId, Candidate] = {}
        self.suite = suite
        self.runner: type[Runner] = Runner
        self._worker = worker
        self._number = number
        self._timeout = timeout
        self._part: Part | None = Part.of_source(suite.wanted, suite.language)
        self._runs: list[FixRun] = []
        self.trial = self._new_trial(suite.choices[0])

    @property
    def control(self) -> Control:
        return self.trial.control

    @property
    def runs(self) -> list[FixRun]:
        return self._runs

    @property
    def is_idle(self) -> bool:
        """Nothing passed on the fix, so other worlds can show nothing."""
        return False

    def begin(self) -> None:
        """Make the first run, on the fix. Raises `NoRunner` if no choice of command runs the tests."""
        raise NotImplementedError

    def run_on(self, world: FixWorld, attempt: int, code: OtherCode) -> None:
        """Run on the old code or on the neutral. Only the first attempt on the old code can give credit."""
        run = self.trial.changed if (world, attempt) == ("before", 1) else self.trial.explore
        try:
            self._keep(world, attempt, run(World(world, sought=self.sought, other_code=code), Strategy(self._part)))
        except NotGreen as error:
            self._keep("after", BETWEEN_ATTEMPTS, error.seen)

    def run_on_fix_again(self, attempt: int) -> None:
        for seen in self.trial.green_again(Strategy(self._part)):
            self._keep("after", attempt, seen)

    def _keep(self, world: FixWorld, attempt: int, seen: Observation) -> None:
        """Record what a run of the whole suite showed."""
        raise NotImplementedError

    def _is_green(self, seen: Observation) -> bool:
        """Say whether the tests that are being judged passed. Others in the run may be red."""
        return is_green(seen)

    def _new_trial(self, control: Control) -> Trial:
        return Trial(self._worker, replace(control, timeout=self._timeout or control.timeout), is_green=self._is_green)

    def _run_on_fix(self) -> Observation:
        return self.trial.untouched(
            World("after", sought=self.sought, notes_reads=self.notes_reads), Strategy(self._part)
        )

    def _find_command(self) -> Observation:
        """Try the suite's commands in turn, and keep the first under which a runner reports."""
        tried = []
        passed_over = None
        for choice in self.suite.choices:
            self.trial = self._new_trial(choice)
            seen = self._run_on_fix()
            heard = tools.runners_among(seen.runner.split("+"))
            reporting = [runner for runner in heard if runner.language in (self.suite.language, None)]
            # A script that stopped at the red of another language's runner may still have one for these tests.
            stopped_by_tests = seen.executed is not None and seen.exit != 0
            if seen.outcome == "empty" and reporting and reporting[0].passes_over_files:
                passed_over = passed_over or (self.trial, reporting[0], seen)
            elif reporting or seen.exit is None or stopped_by_tests:
                self.runner = (reporting or tools.runners_for(self.suite.language))[0]
                return seen
            tried.append(seen)
        if passed_over is None:
            raise self._no_runner(tried[0])
        self.trial, self.runner, seen = passed_over
        return seen

    def _no_runner(self, seen: Observation) -> NoRunner:
        said = "".join(f"\n  {line}" for line in seen.lines[-3:] or filter(None, [seen.detail]))
        tests = self.suite.wanted[0].file if self.suite.wanted else "the changed tests"
        command = spelled(self.suite.choices[0].run or ())
        return NoRunner(
            f"`{command}` started no test runner for {tests} (exit {seen.exit}).{said}\n"
            f"Is the runner installed? {HOW_TO_NAME_ONE} A script is a proof with --expect TEXT."
        )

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
