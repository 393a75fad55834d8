"""Run one mutant under a control, or under a part of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from twinhook.engine.trial import NotGreen, Trial
from twinhook.engine.world import WHOLE, Strategy, World
from twinhook.mutations.changes import Changes
from twinhook.verdict.attribution import attribute
from twinhook.verdict.facts import MutationFacts, Observation
from twinhook.verdict.test_id import TestId
from twinhook.verdict.twin import agreed


@dataclass(frozen=True)
class MutantRuns:
    """The ways to run one mutant in one trial. Each gives an observation for every attempt."""

    trial: Trial
    baseline: Observation
    mutation: MutationFacts
    changes: Changes

    @property
    def world(self) -> World:
        return World(self.mutation.id, self.changes, self.mutation.expect.sought if self.mutation.expect else ())

    def whole(self, strategy: Strategy = WHOLE) -> list[Observation]:
        """Run the whole control, after it was green. Raises `NotGreen` if it was not."""
        return self._attempts(self.trial.changed, strategy)

    def explore(self, strategy: Strategy) -> list[Observation]:
        """Run the whole control with no green run before it, so that its red still needs a proof."""
        return self._attempts(self.trial.explore, strategy)

    def part(self, strategy: Strategy, attempts: int) -> list[Observation]:
        """Run a part after it was green. Gives nothing unless it catches the mutant every time."""
        try:
            found = [self.trial.changed(self.world, strategy)]
        except NotGreen:
            return []
        while self.is_caught(found[-1]):
            if len(found) == attempts:
                return found
            # Cold, since forks of one process share their hash seed, and attempts are there to differ in such things.
            found.append(self.trial.explore(self.world, Strategy(strategy.part)))
        return []

    def is_caught(self, seen: Observation) -> bool:
        return attribute(seen, self.baseline, self.mutation.expect).verdict == "caught"

    def got_through(self, attempts: Sequence[Observation]) -> bool:
        """Say whether the control was never red, so that there is no catch to prove."""
        return all((seen.exit == 0 or seen.outcome == "timeout") and not self.is_caught(seen) for seen in attempts)

    def witnesses(self, attempts: Sequence[Observation]) -> list[TestId]:
        """List the tests that caught the mutant, and that have the same id in the baseline."""
        by = agreed([attribute(seen, self.baseline, self.mutation.expect) for seen in attempts]).by
        ids = {str(test.id): test.id for test in self.baseline.passed} if by else {}
        return [ids[test] for test in by if test in ids]

    def _attempts(self, first: Callable[[World, Strategy], Observation], strategy: Strategy) -> list[Observation]:
        """Only the first attempt can give credit. The others can only disagree with it, and start cold."""
        attempts = []
        for number in range(self.trial.control.attempts):
            run = self.trial.explore if number else first
            seen = run(self.world, Strategy(strategy.part) if number else strategy)
            if seen.stopped and not self.is_caught(seen):  # Only a run to the end can say what it is then.
                seen = run(self.world, WHOLE)
            attempts.append(seen)
        return attempts
