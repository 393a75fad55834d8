"""Steps 2 and 4 with a part of the control. A part counts only if it is red on the mutant and green after it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from twinhook.engine.warm_runners import WarmRunners
from twinhook.engine.witnesses import Witnesses, is_quick, stop_at
from twinhook.engine.worker import Worker, World, time_limit
from twinhook.mutations.changes import Changes
from twinhook.process.group import spawn
from twinhook.registry.model import Control, Mutation
from twinhook.tools.tool import Shortcut
from twinhook.verdict.attribution import attribute, is_green
from twinhook.verdict.facts import Observation


class Shortcuts:
    def __init__(self, control: Control, guesses: Witnesses, warm_runners: WarmRunners) -> None:
        self.guesses = guesses
        self.unconfirmed: dict[Worker, dict[Shortcut, list[Mutation]]] = {}
        """The mutations that each part has caught."""
        self._control = control
        self._warm_runners = warm_runners

    def warm_up(self, workers: Iterable[Worker]) -> None:
        """None of them may hold a mutation."""
        for worker in workers:
            self._warm_runners.begin(worker, self._control)

    def catch(self, worker: Worker, mutation: Mutation, changes: Changes, baseline: Observation) -> list[Observation]:
        """The attempts of a part that catches the mutation every time; none if there is no such part."""
        world = World(mutation.id, changes)
        parts = filter(None, self._candidates(worker, mutation, world, baseline))
        return next(
            filter(None, (self._try(worker, mutation, replace(world, shortcut=p), baseline) for p in parts)), []
        )

    def catch_by(
        self, witness: str, worker: Worker, mutation: Mutation, changes: Changes, baseline: Observation
    ) -> list[Observation]:
        """The same for a witness that the whole control has found. It spares step 4 the whole control."""
        part = None if is_quick(baseline) else self.guesses.around(witness, mutation, baseline)
        return self._try(worker, mutation, World(mutation.id, changes, shortcut=part), baseline) if part else []

    def _try(self, worker: Worker, mutation: Mutation, world: World, baseline: Observation) -> list[Observation]:
        part = world.shortcut
        assert part
        if not (attempts := self._catching(worker, mutation, world, baseline)):
            return []
        if not part.narrow and not is_quick(baseline) and _may_be_warm(world):
            # All tests have been seen to load. If it is red without the others too, step 4 need not load them.
            alone = replace(part, narrow=part.only)
            part = alone if self._catching(worker, mutation, replace(world, shortcut=alone), baseline) else part
        self.unconfirmed.setdefault(worker, {}).setdefault(replace(part, stop_at=None), []).append(mutation)
        return attempts

    def _catching(self, worker: Worker, mutation: Mutation, world: World, baseline: Observation) -> list[Observation]:
        runs = (self._observe(worker, world, baseline) for _ in range(self._control.attempts))
        attempts = list(takewhile(lambda seen: attribute(seen, baseline, mutation.expect).by, runs))
        return attempts if len(attempts) == self._control.attempts else []

    def _candidates(
        self, worker: Worker, mutation: Mutation, world: World, baseline: Observation
    ) -> Iterator[Shortcut | None]:
        """Each in the suite's own order. Only the search for a witness is not, so it earns no credit itself."""
        if not (stop := stop_at(mutation)):
            return
        if is_quick(baseline):
            yield Shortcut(stop, tuple(test.id for test in baseline.passed))
            return
        if recorded := self.guesses.recorded(mutation):
            yield self.guesses.around(recorded, mutation, baseline)
        if search := self.guesses.likely(mutation, baseline):
            seen = self._observe(worker, replace(world, shortcut=search), baseline)
            for witness in attribute(seen, baseline, mutation.expect).by[:1]:
                yield self.guesses.around(witness, mutation, baseline)

    def confirm(self, worker: Worker, baseline: Observation) -> tuple[list[Observation], list[Mutation]]:
        """Each part alone, since a test may need another before it. Gives the greens, and the mutations in doubt."""
        greens, doubted = [], []
        for part, mutations in self.unconfirmed[worker].items():
            world = World("restored", shortcut=part)
            attempts = [self._observe(worker, world, baseline) for _ in range(self._control.attempts)]
            if all(is_green(seen) and {test.id for test in seen.passed} >= set(part.only) for seen in attempts):
                greens += attempts
            else:
                doubted += mutations
        return greens, doubted

    def _observe(self, worker: Worker, world: World, baseline: Observation) -> Observation:
        # A part that takes much longer than the whole did is not worth waiting for.
        limit = min(time_limit(self._control, baseline), 2 * baseline.seconds + 5)
        how = self._warm_runners.spawner(worker, self._control) if _may_be_warm(world) else spawn
        return worker.observe(replace(self._control, timeout=limit), replace(world, baseline=baseline), how)


def _may_be_warm(world: World) -> bool:
    """A warm pytest has read its settings already, and any file but Python code may be one of them."""
    return all(change.path.endswith(".py") for change in world.changes)
