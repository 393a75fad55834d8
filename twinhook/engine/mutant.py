"""Run a twin's mutants and neutrals, so that each red is the mutant's own.

A mutant may leave a lock file, a row in a database or a build behind, and the next world may fail because of that.
So a catch counts only if the run before it, in the same tree, was green and had nothing applied.
"""

from dataclasses import replace

from twinhook.commands.lost_exit import suspects
from twinhook.engine import trials
from twinhook.engine.accident_worlds import learnable
from twinhook.engine.baselines import untouched
from twinhook.engine.proofs import Proofs
from twinhook.engine.shortcuts import Shortcuts, stop_at
from twinhook.engine.worker import Worker
from twinhook.engine.world import World
from twinhook.languages.files import FileKinds
from twinhook.mutations.changes import Changes
from twinhook.process.group import Spawn, spawn
from twinhook.registry.model import Control, Mutation
from twinhook.tools.launch import Part
from twinhook.verdict.attribution import attribute, is_green
from twinhook.verdict.facts import MutationFacts, Observation
from twinhook.verdict.test_id import TestId
from twinhook.verdict.twin import judge_mutation


class Mutants:
    """The caller holds the lease of each worker that it passes in."""

    def __init__(
        self,
        control: Control,
        baseline: Observation,
        touched: tuple[str, ...],
        kinds: FileKinds,
        shortcuts: Shortcuts | None,
        proofs: Proofs | None,
    ) -> None:
        self.red_between: list[Observation] = []
        """Untouched runs between two mutants that were not green. No mutant is tried after one."""
        self._control = control
        self._baseline = baseline
        self._untouched = World("restored", baseline=baseline, touched=touched)
        self._kinds = kinds
        self._shortcuts = shortcuts
        self._proofs = proofs
        self._parts_run: dict[Worker, list[Part]] = {}
        self._ran_whole: set[Worker] = set()

    @property
    def workers_used(self) -> list[Worker]:
        return list(dict.fromkeys([*self._parts_run, *self._ran_whole]))

    def try_mutation(self, worker: Worker, mutation: Mutation, trial: MutationFacts, changes: Changes) -> MutationFacts:
        may_cut = self._shortcuts is not None and stop_at(mutation) is not None
        attempts = (self._by_shortcuts if may_cut else self._by_whole)(worker, mutation, changes)
        was_cut = any(seen.stopped or seen.selection for seen in attempts)
        if was_cut and trials.rewritten_witnesses(changes, attempts, self._kinds):
            # A test that the mutation rewrote earns nothing, but one of those that did not run may.
            attempts = self._by_whole(worker, mutation, changes)
        kept = tuple(trials.for_record(seen, self._baseline, mutation.expect) for seen in attempts)
        trial = replace(trial, observations=kept, mutated_tests=trials.rewritten_witnesses(changes, kept, self._kinds))
        return self._diagnosed(worker, trial, changes)

    def try_neutral(self, worker: Worker, neutral: Mutation, trial: MutationFacts, changes: Changes) -> MutationFacts:
        attempts = [self._observe(worker, neutral, changes) for _ in range(self._control.attempts)]
        return replace(trial, observations=tuple(trials.for_record(seen, self._baseline) for seen in attempts))

    def restored(self, worker: Worker) -> tuple[Observation, ...]:
        """Run step 4. Where every catch came from a part, those parts are enough."""
        if self._shortcuts and worker not in self._ran_whole:
            green = self._shortcuts.restored(worker, self._parts_run[worker])
            if green:
                return (green,)
        return untouched(worker, self._control, self._untouched)

    def _by_shortcuts(self, worker: Worker, mutation: Mutation, changes: Changes) -> list[Observation]:
        assert self._shortcuts and self._proofs
        part = self._proofs.part_for(mutation, self._baseline)
        if part and (attempts := self._shortcuts.catch(worker, mutation, changes, part, self._control.attempts)):
            self._parts_run.setdefault(worker, []).append(part)
            return attempts
        if part:
            return self._by_whole_again(worker, mutation, changes, part.tests[-1])
        stop = Part(stop_at=stop_at(mutation))
        if self.red_between or worker.is_clean_for(self._control) or not self._shortcuts.are_cheap(worker):
            return self._noted(mutation, self._by_whole(worker, mutation, changes, stop))
        # A green and a red run of the witness after the mutant spare the green run of the whole control before it.
        warm = self._shortcuts.spawn_for_whole(worker, changes)
        attempts = self._attempts(worker, mutation, changes, stop, warm)
        if warm is not spawn and self._got_through(mutation, attempts):  # Only a cold start may say so.
            attempts = self._attempts(worker, mutation, changes, stop)
        if self._got_through(mutation, attempts):
            return attempts
        witness = next(iter(self._shortcuts.witnesses(mutation, attempts)), None)
        if witness and self._shortcuts.catches_alone(worker, mutation, changes, witness):
            return self._noted(mutation, attempts)
        return self._by_whole_again(worker, mutation, changes, witness)

    def _by_whole_again(
        self, worker: Worker, mutation: Mutation, changes: Changes, doubted: TestId | None
    ) -> list[Observation]:
        """The `doubted` witness did not catch the mutant alone. Let the whole control go on to one that does."""
        assert self._shortcuts and self._proofs
        stop = stop_at(mutation)
        better = None
        if doubted and not self.red_between:
            better = self._shortcuts.lone_witness(worker, mutation, changes, doubted)
        if better and stop:
            until_better = Part(stop_at=replace(stop, test=str(better)))
            warm = self._shortcuts.spawn_for_whole(worker, changes)
            attempts = self._attempts(worker, mutation, changes, until_better, warm)
            if better in self._shortcuts.witnesses(mutation, attempts):
                self._proofs.note(mutation, better)
                return attempts
        return self._noted(mutation, self._by_whole(worker, mutation, changes, Part(stop_at=stop)))

    def _noted(self, mutation: Mutation, attempts: list[Observation]) -> list[Observation]:
        """Keep the witness of a catch by the whole control, for later runs."""
        assert self._shortcuts and self._proofs
        if witnesses := self._shortcuts.witnesses(mutation, attempts):
            self._proofs.note(mutation, witnesses[0])
        return attempts

    def _by_whole(
        self, worker: Worker, mutation: Mutation, changes: Changes, stop: Part | None = None
    ) -> list[Observation]:
        if not (self.red_between or worker.is_clean_for(self._control)):
            self._ran_whole.add(worker)
            self.red_between += [
                seen for seen in untouched(worker, self._control, self._untouched) if not is_green(seen)
            ]
        return [] if self.red_between else self._attempts(worker, mutation, changes, stop)

    def _attempts(
        self, worker: Worker, mutation: Mutation, changes: Changes, stop: Part | None, how: Spawn = spawn
    ) -> list[Observation]:
        """Run the whole control on a mutant. Only the first attempt is started by `how`."""
        attempts = []
        for _ in range(self._control.attempts):
            seen = self._observe(worker, mutation, changes, stop, how)
            how = spawn
            if seen.stopped and not self._is_caught(mutation, [seen]):  # Only the whole run can say what it is then.
                seen = self._observe(worker, mutation, changes)
            attempts.append(seen)
        return attempts

    def _got_through(self, mutation: Mutation, attempts: list[Observation]) -> bool:
        is_never_red = all(seen.exit == 0 or seen.outcome == "timeout" for seen in attempts)
        return is_never_red and not self._is_caught(mutation, attempts)

    def _is_caught(self, mutation: Mutation, attempts: list[Observation]) -> bool:
        return any(attribute(seen, self._baseline, mutation.expect).verdict == "caught" for seen in attempts)

    def _diagnosed(self, worker: Worker, trial: MutationFacts, changes: Changes) -> MutationFacts:
        """Find out why a mutation survived, or which `expect` would explain its red."""
        reason = judge_mutation(trial, self._baseline).reason
        if reason == "unexpected" and trial.expect is None:

            def observe(name: str, accident: Changes) -> Observation:
                return self._observe(worker, Mutation(f"{trial.id}.{name}", ()), accident)

            return replace(trial, learnable=learnable(trial.observations[0], self._baseline, changes, observe))
        if reason == "swallowed":
            return replace(trial, hint=next(iter(suspects(worker.resolved(self._control))), None))
        if reason == "weak" and (garbage := trials.garbage(changes)):
            seen = self._observe(worker, Mutation(f"{trial.id}.garbage", ()), garbage)
            return replace(trial, garbage=trials.for_record(seen, self._baseline))
        return trial

    def _observe(
        self, worker: Worker, mutation: Mutation, changes: Changes, part: Part | None = None, how: Spawn = spawn
    ) -> Observation:
        """Run the whole control on a world."""
        self._ran_whole.add(worker)
        if self._shortcuts:
            self._shortcuts.before_mutant(worker)
        sought = mutation.expect.sought if mutation.expect else ()
        world = replace(self._untouched, name=mutation.id, changes=changes, sought=sought, part=part)
        return worker.observe(self._control, world, how)
