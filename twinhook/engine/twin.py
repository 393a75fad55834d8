"""Run steps 1 to 4 of one twin."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from twinhook.commands.affecting import judging
from twinhook.engine import trials
from twinhook.engine.baselines import Baselines
from twinhook.engine.in_place import WorldDisturbed
from twinhook.engine.lanes import Lanes
from twinhook.engine.mutant import Mutants
from twinhook.engine.pool import Pool
from twinhook.engine.proofs import Proofs
from twinhook.engine.records import Records
from twinhook.engine.selection import Chosen
from twinhook.engine.shortcuts import Shortcuts, runner_of_parts
from twinhook.engine.warm_runners import WarmRunners
from twinhook.engine.worker import Worker
from twinhook.languages.files import FileKinds
from twinhook.mutations.changes import Changes
from twinhook.registry.model import Mutation
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import MutationFacts, Observation, TwinFacts
from twinhook.verdict.twin import all_green
from twinhook.workspace.tree import NotApplied

_Try = Callable[[Worker, Mutation, MutationFacts, Changes], MutationFacts]


class TwinRun:
    def __init__(
        self, pool: Pool, baselines: Baselines, chosen: Chosen, touched: tuple[str, ...], kinds: FileKinds
    ) -> None:
        """`touched` are the files that the twin's edits name."""
        self.proofs: Proofs | None = None
        self._pool = pool
        self._baselines = baselines
        self._chosen = chosen
        self._kinds = kinds
        self._control = control = chosen.control
        self._workers = pool.workers
        self._touched = touched if control.pre_commit else ()
        self._ignored = self._workers[0].ignored_files.among(touched)
        first = self._workers[0]
        pool.session.masker.add_lines(first.ignored_files.private_lines(control, self._ignored, first.read))
        self._shortcuts: Callable[[Observation], Shortcuts] | None = None

    def allow_shortcuts(self, records: Records, warm: WarmRunners) -> None:
        """Let parts of the control stand for the whole, where its runner can run them."""
        control = self._control
        with self._pool.lease(control) as worker:
            resolved = worker.resolved(control)
            runner = runner_of_parts(control, resolved)
            if runner is None:
                return
            files = judging(resolved, control.cwd, self._kinds, worker.root)
            known = records.proofs(control)
            self.proofs = Proofs(control, files, worker.root, known, runner.language)
            self._shortcuts = partial(Shortcuts, control, runner, warm=warm)
        will_run_parts = known or len(self._chosen.mutations) > len(self._workers)
        for worker in self._workers if will_run_parts else ():  # The servers start beside the baseline.
            with self._pool.lease(control, only=worker):
                warm.begin(worker, control, runner)

    def prove(self) -> TwinFacts:
        began, chosen = time.monotonic(), self._chosen
        baseline = self._baselines.of(self._control, self._touched)
        facts = TwinFacts(
            control=self._control.id,
            baseline=tuple(replace(seen, passed=()) for seen in baseline),
            mutations=tuple(m.blank_facts() for m in chosen.mutations),
            neutrals=tuple(m.blank_facts() for m in chosen.neutrals),
            partial=chosen.partial,
            isolation=self._workers[0].isolation(self._control),
            owner=self._control.owner,
            fenced=self._workers[0].is_fenced(self._control),
        )
        if all_green(baseline):
            facts = self._worlds(facts, baseline[0])
        elif self._workers[0].copy:
            self._pool.session.name_left_out()
        return replace(facts, seconds=time.monotonic() - began)

    def _worlds(self, facts: TwinFacts, baseline: Observation) -> TwinFacts:
        shortcuts = self._shortcuts(baseline) if self._shortcuts else None
        mutants = Mutants(self._control, baseline, self._touched, self._kinds, shortcuts, self.proofs)
        mutations = self._trials(mutants.try_mutation, self._chosen.mutations)
        neutrals = self._trials(mutants.try_neutral, self._chosen.neutrals)
        # What a mutant leaves behind stays in its copy, so every worker that held a world runs step 4.
        groups = self._pool.map(partial(self._restored, mutants), mutants.workers_used)
        restored = [*mutants.red_between, *(seen for group in groups for seen in group)]
        if not all(map(is_green, restored)):
            self._baselines.forget(self._control)
        kept = tuple(trials.for_record(seen, baseline) for seen in restored)
        return replace(facts, mutations=mutations, neutrals=neutrals, restored=kept)

    def _trials(self, run: _Try, mutations: Sequence[Mutation]) -> tuple[MutationFacts, ...]:
        lanes = Lanes(range(len(mutations)), self._workers)

        def next_trial(_: object) -> tuple[int, MutationFacts]:
            with self._pool.lease(self._control) as worker:
                number = lanes.take(worker)
                return number, self._trial(run, worker, mutations[number])

        done = dict(self._pool.map(next_trial, mutations))
        return tuple(done[number] for number in sorted(done))

    def _trial(self, run: _Try, worker: Worker, mutation: Mutation) -> MutationFacts:
        trial, changes = trials.planned(mutation, worker.read, self._ignored)
        if trial.stale:
            return trial
        if self._ignored:  # The mutated line may be the one that holds a secret.
            trial = replace(trial, diff=self._pool.session.masker.mask_secrets(trial.diff))
        try:
            return run(worker, mutation, trial, changes)
        except NotApplied as error:
            self._pool.session.attention.append(str(error))
            return replace(trial, disturbed=isinstance(error, WorldDisturbed))

    def _restored(self, mutants: Mutants, worker: Worker) -> tuple[Observation, ...]:
        with self._pool.lease(self._control, only=worker):
            return mutants.restored(worker)
