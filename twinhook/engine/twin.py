"""Steps 1 to 4 of one twin."""

import functools
import time
from collections.abc import Callable
from dataclasses import replace

from twinhook.engine import trials
from twinhook.engine.baselines import Baselines, untouched
from twinhook.engine.in_place import WorldDisturbed
from twinhook.engine.pool import Pool
from twinhook.engine.selection import Chosen
from twinhook.engine.shortcuts import Shortcuts
from twinhook.engine.witnesses import is_quick, stop_at
from twinhook.engine.worker import Worker, World
from twinhook.mutations.changes import Changes
from twinhook.mutations.plan import touched
from twinhook.registry.model import Mutation
from twinhook.tools.swallowing import suspects
from twinhook.tools.tool import Shortcut
from twinhook.verdict.attribution import attribute, is_green
from twinhook.verdict.facts import Observation, Trial, TwinFacts
from twinhook.verdict.twin import all_green, judge_mutation, settle
from twinhook.workspace.tree import NotApplied


class TwinRun:
    def __init__(
        self, pool: Pool, baselines: Baselines, chosen: Chosen, stop_early: bool, parts: Shortcuts | None
    ) -> None:
        self._pool = pool
        self._baselines = baselines
        self._chosen = chosen
        self._control = control = chosen.control
        self._stop_early = stop_early
        self._parts = parts
        self._workers = pool.workers_for(control)
        edits = [edit for mutation in (*control.mutations, *control.neutrals) for edit in mutation.edits]
        self._touched = touched(edits, self._workers[0].read) if control.pre_commit else ()
        self._ignored = self._workers[0].ignored_files.mutated_by(control)
        self._ran_whole: dict[Worker, None] = {}
        """The workers on which step 4 is the whole control."""

    def prove(self, alone: bool) -> TwinFacts:
        """`alone`: no other twin is using the pool."""
        began, chosen = time.monotonic(), self._chosen
        baseline = self._green_first(alone)
        facts = TwinFacts(
            control=self._control.id,
            baseline=tuple(replace(seen, passed=()) for seen in baseline),
            mutations=tuple(Trial(m.id, m.why, m.expect) for m in chosen.mutations),
            neutrals=tuple(Trial(m.id, m.why) for m in chosen.neutrals),
            partial=chosen.partial,
            isolation=self._workers[0].isolation(self._control),
        )
        if all_green(baseline):
            self._baseline = baseline[0]
            facts = self._worlds(facts)
        facts = self._workers[0].ignored_files.withhold(facts, self._ignored)
        return replace(facts, seconds=time.monotonic() - began)

    def _worlds(self, facts: TwinFacts) -> TwinFacts:
        due = self._chosen.mutations
        slow_first = sorted(due, key=self._parts.guesses.is_narrow) if self._parts else due
        tried = self._pool.map(self._mutation, slow_first)
        neutrals = self._pool.map(self._neutral, self._chosen.neutrals)
        parts, doubted = self._parts_restored()
        tried += self._pool.map(functools.partial(self._mutation, guess=False), doubted)
        latest = {trial.id: trial for trial in tried}
        restored = tuple(trials.for_record(seen, self._baseline) for seen in (*parts, *self._whole_restored()))
        return replace(facts, mutations=tuple(latest[m.id] for m in due), neutrals=tuple(neutrals), restored=restored)

    def _green_first(self, alone: bool) -> tuple[Observation, ...]:
        """Scouting and warm_runners up apply no mutation, so they need not wait for the baseline."""
        baseline = functools.cache(lambda: self._baselines.of(self._control, self._touched))
        if self._parts and len(self._workers) > 1:
            steps: list[Callable[[], object]] = [baseline, functools.partial(self._scout, alone)]
            self._pool.map(lambda step: step(), steps)
        elif self._parts:
            self._parts.warm_up(self._workers)
            if all_green(baseline()) and not is_quick(baseline()[0]):
                self._scout(alone=False)
        return baseline()

    def _scout(self, alone: bool) -> None:
        assert self._parts
        with self._pool.lease(self._control) as worker:
            self._parts.guesses.scout(worker, self._chosen.mutations)
        if alone:  # Only now: all at once, they would take the baseline's core.
            self._parts.warm_up(self._workers)

    def _mutation(self, mutation: Mutation, guess: bool = True) -> Trial:
        with self._pool.lease(self._control) as worker:
            trial, changes = trials.planned(mutation, worker.read, self._ignored)
            if trial.stale:
                return trial
            try:
                seen = self._attempts(worker, mutation, changes, self._parts if guess else None)
                kept = tuple(trials.for_record(each, self._baseline, mutation.expect) for each in seen)
                return self._diagnosed(worker, replace(trial, observations=kept), changes)
            except NotApplied as error:
                self._pool.session.attention.append(str(error))
                return replace(trial, disturbed=isinstance(error, WorldDisturbed))

    def _neutral(self, neutral: Mutation) -> Trial:
        with self._pool.lease(self._control) as worker:
            trial, changes = trials.planned(neutral, worker.read, self._ignored)
            if trial.stale:
                return trial
            try:
                self._ran_whole[worker] = None
                seen = [self._observe(worker, World(neutral.id, changes)) for _ in range(self._control.attempts)]
                return replace(trial, observations=tuple(trials.for_record(each, self._baseline) for each in seen))
            except NotApplied as error:
                self._pool.session.attention.append(str(error))
                return replace(trial, disturbed=isinstance(error, WorldDisturbed))

    def _attempts(
        self, worker: Worker, mutation: Mutation, changes: Changes, parts: Shortcuts | None
    ) -> list[Observation]:
        if parts and (attempts := parts.catch(worker, mutation, changes, self._baseline)):
            return attempts
        attempts = self._by_whole(worker, mutation, changes)
        by = settle([attribute(seen, self._baseline, mutation.expect) for seen in attempts]).by
        if not (
            parts and by and stop_at(mutation) and parts.catch_by(by[0], worker, mutation, changes, self._baseline)
        ):
            self._ran_whole[worker] = None
        return attempts

    def _by_whole(self, worker: Worker, mutation: Mutation, changes: Changes) -> list[Observation]:
        whole = World(mutation.id, changes, mutation.expect.sought if mutation.expect else ())
        stop = stop_at(mutation) if self._stop_early else None
        attempts = []
        for _ in range(self._control.attempts):
            seen = self._observe(worker, replace(whole, shortcut=Shortcut(stop_at=stop)) if stop else whole)
            cut_for_nothing = seen.selection and attribute(seen, self._baseline, mutation.expect).verdict != "caught"
            attempts.append(self._observe(worker, whole) if cut_for_nothing else seen)
        return attempts

    def _diagnosed(self, worker: Worker, trial: Trial, changes: Changes) -> Trial:
        reason = judge_mutation(trial, self._baseline).reason
        if reason == "swallowed":
            return replace(trial, hint=next(iter(suspects(self._control, worker.root)), None))
        if reason == "weak" and (garbage := trials.garbage(changes)):
            seen = self._observe(worker, World(f"{trial.id}.garbage", garbage))
            return replace(trial, garbage=trials.for_record(seen, self._baseline))
        return trial

    def _observe(self, worker: Worker, world: World) -> Observation:
        return worker.observe(self._control, replace(world, baseline=self._baseline, touched=self._touched))

    def _parts_restored(self) -> tuple[list[Observation], list[Mutation]]:
        def again(used: Worker) -> tuple[list[Observation], list[Mutation]]:
            assert self._parts
            with self._pool.lease(self._control, only=used) as worker:
                greens, doubted = self._parts.confirm(worker, self._baseline)
            if doubted:
                self._ran_whole[worker] = None
            return greens, doubted

        results = self._pool.map(again, self._parts.unconfirmed if self._parts else ())
        return [seen for greens, _ in results for seen in greens], [m for _, doubted in results for m in doubted]

    def _whole_restored(self) -> list[Observation]:
        """Step 4, on every worker that held a world: what a mutant leaves behind stays in its copy."""

        def again(used: Worker) -> tuple[Observation, ...]:
            with self._pool.lease(self._control, only=used) as worker:
                world = World("restored", baseline=self._baseline, touched=self._touched)
                return untouched(worker, self._control, world)

        attempts = [seen for group in self._pool.map(again, self._ran_whole) for seen in group]
        if not all(map(is_green, attempts)):
            self._baselines.forget(self._control)
        return attempts
