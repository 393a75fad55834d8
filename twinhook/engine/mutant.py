"""Run steps 2 to 4 of one twin: its mutants, its neutrals, and the control again."""

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from twinhook.commands.lost_exit import suspects
from twinhook.engine import planning
from twinhook.engine.accident_worlds import learnable
from twinhook.engine.lanes import Lanes
from twinhook.engine.mutant_runs import MutantRuns
from twinhook.engine.place import Place
from twinhook.engine.pool import Pool
from twinhook.engine.shortcuts import Shortcuts
from twinhook.engine.trial import NotGreen, Trial
from twinhook.engine.worker import Worker
from twinhook.engine.world import World
from twinhook.languages.files import FileKinds
from twinhook.mutations.changes import Changes
from twinhook.registry.model import Control, Mutation
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import MutationFacts, Observation
from twinhook.verdict.twin import judge_mutation
from twinhook.workspace.tree import NotApplied, WorldDisturbed

_Try = Callable[[Trial, MutationFacts, Changes], MutationFacts]


class Mutants:
    """Spreads the worlds of one twin over the workers, with one trial on each."""

    def __init__(
        self,
        pool: Pool[Place],
        control: Control,
        baseline: Observation,
        given_files: tuple[str, ...],
        ignored: Collection[str],
        kinds: FileKinds,
        shortcuts: Shortcuts | None,
    ) -> None:
        """A pre-commit hook gets the `given_files`. git ignores the `ignored` ones, so their lines are private."""
        self._pool = pool
        self._control = control
        self._baseline = baseline
        self._ignored = ignored
        self._kinds = kinds
        self._shortcuts = shortcuts
        self._trials = {worker: Trial(worker, control, baseline, given_files) for worker in pool.workers}
        self._used: dict[Worker[Place], None] = {}

    def try_mutations(self, mutations: Sequence[Mutation]) -> tuple[MutationFacts, ...]:
        return self._try_each(self._try_mutation, mutations)

    def try_neutrals(self, neutrals: Sequence[Mutation]) -> tuple[MutationFacts, ...]:
        return self._try_each(self._try_neutral, neutrals)

    def green_again(self) -> list[Observation]:
        """Run step 4 on every worker that held a world, since what a mutant leaves behind stays in its copy."""

        warm_spawn = self._shortcuts.spawn_on if self._shortcuts else None

        def on(worker: Worker[Place]) -> tuple[Observation, ...]:
            with self._pool.lease(self._control, only=worker):
                return self._trials[worker].green_again(warm=warm_spawn and functools.partial(warm_spawn, worker))

        return [seen for attempts in self._pool.map(on, self._used) for seen in attempts]

    def _try_each(self, run: _Try, mutations: Sequence[Mutation]) -> tuple[MutationFacts, ...]:
        lanes = Lanes(range(len(mutations)), self._pool.workers)

        def try_next(_: object) -> tuple[int, MutationFacts]:
            with self._pool.lease(self._control) as worker:
                number = lanes.take(worker)
                return number, self._try_one(run, worker, mutations[number])

        done = dict(self._pool.map(try_next, mutations))
        return tuple(done[number] for number in sorted(done))

    def _try_one(self, run: _Try, worker: Worker[Place], mutation: Mutation) -> MutationFacts:
        facts, changes = planning.planned(mutation, worker.read, self._ignored)
        if facts.stale:
            return facts
        if any(change.path in self._ignored for change in changes):  # The mutated line may hold a secret.
            facts = replace(facts, diff=worker.session.masker.mask_secrets(facts.diff))
        self._used[worker] = None
        try:
            return run(self._trials[worker], facts, changes)
        except NotGreen:  # Step 4 reports it.
            return facts
        except NotApplied as error:
            worker.session.call_attention_to(str(error))
            return replace(facts, disturbed=isinstance(error, WorldDisturbed))

    def _try_mutation(self, trial: Trial, facts: MutationFacts, changes: Changes) -> MutationFacts:
        runs = MutantRuns(trial, self._baseline, facts, changes)
        attempts = self._shortcuts.attempts(runs) if self._shortcuts else runs.whole()
        was_cut = any(seen.stopped or seen.selection for seen in attempts)
        if was_cut and planning.rewritten_witnesses(changes, attempts, self._kinds):
            # A test that the mutation rewrote earns nothing, but one of those that did not run may.
            attempts = runs.whole()
        kept = tuple(planning.for_record(seen, self._baseline, facts.expect) for seen in attempts)
        rewritten = planning.rewritten_witnesses(changes, kept, self._kinds)
        return self._diagnosed(trial, replace(facts, observations=kept, mutated_tests=rewritten), changes)

    def _try_neutral(self, trial: Trial, facts: MutationFacts, changes: Changes) -> MutationFacts:
        world = World(facts.id, changes)
        attempts = [trial.changed_if(lambda seen: not is_green(seen), world)]
        attempts += [trial.explore(world) for _ in range(1, self._control.attempts)]
        return replace(facts, observations=tuple(planning.for_record(seen, self._baseline) for seen in attempts))

    def _diagnosed(self, trial: Trial, facts: MutationFacts, changes: Changes) -> MutationFacts:
        """Find out why a mutation survived, or which `expect` would explain its red."""

        def explore(name: str, other: Changes) -> Observation:
            return trial.explore(World(f"{facts.id}.{name}", other))

        reason = judge_mutation(facts, self._baseline).reason
        if reason == "unexpected" and facts.expect is None:
            return replace(facts, learnable=learnable(facts.observations[0], self._baseline, changes, explore))
        if reason == "swallowed":
            return replace(facts, hint=next(iter(suspects(trial.worker.resolved(self._control))), None))
        if reason == "weak" and (garbage := planning.garbage(changes)):
            return replace(facts, garbage=planning.for_record(explore("garbage", garbage), self._baseline))
        return facts
