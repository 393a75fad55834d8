"""Green, changed, green again: the one rule that makes a red count, for every command.

A broken world may leave a lock file, a row in a database or a build behind, and another job may hold a port. A test can
fail because of that, and would seem to catch the next change. So a red counts only if the same checks were green, with
nothing applied, directly before it, if no other job got in its way, and if they are green again afterwards.
"""

from collections.abc import Callable
from dataclasses import replace

from twinhook.engine.place import Place
from twinhook.engine.worker import Worker
from twinhook.engine.world import WHOLE, Strategy, World
from twinhook.process.group import Spawn, spawn
from twinhook.regexes import too_slow
from twinhook.registry.model import Control
from twinhook.tools.launch import Part
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import Observation, Sought

Predicate = Callable[[Observation], bool]


class NotGreen(Exception):
    """The checks were not green with nothing applied, so the change was not tried."""

    def __init__(self, seen: Observation) -> None:
        self.seen = seen


class _Collision(Exception):
    """A run was red while another job used the same thing."""


def all_passed(seen: Observation) -> bool:
    """Say whether a run was green, and executed every test that it was asked for."""
    return is_green(seen) and {test.id for test in seen.passed}.issuperset(seen.selection)


class Trial:
    """Tries changes on one control in one tree. Credit a red only from `changed`, and only after `green_again`."""

    def __init__(
        self,
        worker: Worker[Place],
        control: Control,
        baseline: Observation | None = None,
        touched: tuple[str, ...] = (),
        is_green: Predicate = all_passed,
    ) -> None:
        """With no `baseline`, the first untouched run becomes it. `is_green` says which checks matter in a run."""
        self.worker = worker
        self.control = control
        self.baseline = baseline
        self._touched = touched
        self._is_green = is_green
        self._green = worker.green_checks
        self._turns = worker.session.turns
        self._to_confirm: set[Part] = set()
        self._red_between: Observation | None = None

    def untouched(self, world: World, strategy: Strategy = WHOLE) -> Observation:
        """Run checks that ought to be green. The world holds no defect, and at most the marks of a trace."""
        return self._in_turn(lambda: self._run_untouched(world, strategy))

    def untouched_attempts(self, world: World, strategy: Strategy = WHOLE) -> tuple[Observation, ...]:
        """Make each of the control's attempts at an untouched world, up to the first that is not green."""
        attempts = [self.untouched(world, strategy)]
        while len(attempts) < self.control.attempts and self._is_green(attempts[-1]):
            attempts.append(self.untouched(world, strategy))
        return tuple(attempts)

    def changed(self, world: World, strategy: Strategy = WHOLE) -> Observation:
        """Run checks on a change, directly after they were green without it. Raises `NotGreen` if they were not."""

        def green_then_changed() -> Observation:
            if not self.is_ready_for(strategy):
                self._require_green(world.untouched(f"{world.name}.untouched"), strategy)
            return self._run_changed(world, strategy)

        return self._in_turn(green_then_changed)

    def changed_if(self, may_count: Predicate, world: World, strategy: Strategy = WHOLE) -> Observation:
        """Do as `changed` does, but spare the green run where a first look shows a result that gives no credit."""
        if not self.is_ready_for(strategy):
            seen = self.explore(world, strategy)
            if not may_count(seen):
                return seen
        return self.changed(world, strategy)

    def explore(self, world: World, strategy: Strategy = WHOLE) -> Observation:
        """Run a change in whatever state the tree is. Its red may be a hint or take credit away, but gives none."""
        return self._in_turn(lambda: self._run_changed(world, strategy))

    def green_again(self, whole: Strategy = WHOLE, warm: Callable[[], Spawn] | None = None) -> tuple[Observation, ...]:
        """Run the checks that met a change once more, untouched. Unless all of these runs are green, no red counts.

        If only some named tests met one, they are enough, and `warm` gives the way to start them.
        """
        if self._red_between:
            return (self._red_between,)
        if whole.checks not in self._to_confirm and (tests := self._tests_to_confirm()):
            seen = self.untouched(World("restored"), Strategy(tests, warm() if warm else spawn))
            if self._is_green(seen):
                return (seen,)
        return self.untouched_attempts(World("restored"), whole)

    def part_green_again(self, strategy: Strategy) -> Observation:
        """Do as `green_again` does for only the tests whose reds are to count, where each test is judged by itself."""
        return self.untouched(World("restored"), strategy)

    def is_ready_for(self, strategy: Strategy) -> bool:
        """Say whether the checks were just green in this tree, so that `changed` needs no run before the change."""
        is_like_baseline = self._green.is_new and strategy.checks == WHOLE.checks and self.baseline is not None
        return is_like_baseline or self._green.holds(self.control, strategy.checks)

    def _require_green(self, world: World, strategy: Strategy) -> None:
        is_whole = strategy.checks == WHOLE.checks
        if is_whole and self._red_between:
            raise NotGreen(self._red_between)
        seen = self._run_untouched(world, replace(strategy, part=None if is_whole else strategy.checks))
        if not self._is_green(seen):
            self._red_between = seen if is_whole else self._red_between
            raise NotGreen(seen)

    def _tests_to_confirm(self) -> Part | None:
        """Join the parts that met a change, in the baseline's order, if each of them named its tests."""
        if not (self.baseline and self._to_confirm and all(part.tests for part in self._to_confirm)):
            return None
        asked = {test for part in self._to_confirm for test in part.tests}
        return Part.of_ids(test.id for test in self.baseline.passed if test.id in asked)

    def _in_turn(self, steps: Callable[[], Observation]) -> Observation:
        """Take the steps while no other job has what the control needs. After a collision, take them again."""
        alone = self.worker.must_run_alone(self.control)
        while True:
            with self._turns.turn(self.worker.job, self.control, alone) as follows_another_job:
                if follows_another_job:
                    self._green.forget()
                try:
                    return steps()
                except _Collision:
                    continue

    def _run_untouched(self, world: World, strategy: Strategy) -> Observation:
        self._turns.start_afresh(self.worker.job)
        green_when = self.control.green_when if strategy.part is None else None
        proof = (Sought(green_when, regex=True),) if green_when else ()
        seen = self._observe(replace(world, sought=world.sought + proof), strategy)
        if proof and seen.outcome == "pass" and proof[0] not in seen.found:
            seen = _without_green_when(seen, proof[0])
        if self._is_green(seen):
            self._green.note(self.control, strategy.checks)
        self.baseline = self.baseline or seen
        return seen

    def _run_changed(self, world: World, strategy: Strategy) -> Observation:
        self._to_confirm.add(strategy.checks)
        return self._observe(world, strategy)

    def _observe(self, world: World, strategy: Strategy) -> Observation:
        self._green.forget()
        touched = world.touched or self._touched
        seen = self.worker.observe(self.control, replace(world, baseline=self.baseline, touched=touched), strategy)
        if not self._is_green(seen) and self._turns.has_collided(self.worker.job):
            raise _Collision
        return seen


def _without_green_when(seen: Observation, sought: Sought) -> Observation:
    if sought in seen.given_up:
        return replace(seen, outcome="timeout", detail=f"green-when: {too_slow(sought.text)}")
    return replace(seen, outcome="empty", detail=f"it did not print its green-when, /{sought.text}/")
