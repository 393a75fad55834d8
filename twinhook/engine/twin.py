"""Steps 1 to 4 of one twin."""

import time
from dataclasses import replace

from twinhook.engine import trials
from twinhook.engine.baselines import Baselines, untouched
from twinhook.engine.bench import Bench, World
from twinhook.engine.pool import Pool
from twinhook.engine.selection import Chosen
from twinhook.mutations.changes import Changes
from twinhook.mutations.plan import touched
from twinhook.registry.model import Mutation
from twinhook.verdict.facts import Observation, Trial, TwinFacts
from twinhook.verdict.twin import all_green, judge_mutation
from twinhook.workspace.tree import NotApplied


class TwinRun:
    def __init__(self, pool: Pool, baselines: Baselines, chosen: Chosen) -> None:
        self._pool = pool
        self._baselines = baselines
        self._chosen = chosen
        self._control = control = chosen.control
        self._home = pool.benches_for(control)[0]
        edits = [edit for mutation in (*control.mutations, *control.neutrals) for edit in mutation.edits]
        self._touched = touched(edits, self._home.read) if control.pre_commit else ()
        self._used: dict[Bench, None] = {}

    def prove(self) -> TwinFacts:
        began, chosen, control = time.monotonic(), self._chosen, self._control
        baseline = self._baselines.of(control, self._touched)
        facts = TwinFacts(
            control=control.id,
            baseline=tuple(replace(seen, passed=()) for seen in baseline),
            mutations=tuple(Trial(m.id, m.why, m.expect) for m in chosen.mutations),
            neutrals=tuple(Trial(m.id, m.why) for m in chosen.neutrals),
            partial=chosen.partial,
            isolation=self._home.isolation(control),
        )
        if all_green(baseline):
            self._baseline = baseline[0]
            mutations = self._pool.map(self._mutation, chosen.mutations)
            neutrals = self._pool.map(self._neutral, chosen.neutrals)
            facts = replace(facts, mutations=tuple(mutations), neutrals=tuple(neutrals), restored=self._restored())
        return replace(facts, seconds=time.monotonic() - began)

    def _mutation(self, mutation: Mutation) -> Trial:
        with self._pool.lease(self._control) as bench:
            trial, changes = trials.planned(mutation, bench.read)
            trial = replace(trial, observations=self._attempts(bench, mutation, changes))
            if judge_mutation(trial, self._baseline).reason == "weak" and (garbage := trials.garbage(changes)):
                seen = self._observe(bench, World(f"{mutation.id}.garbage", garbage))
                return replace(trial, garbage=seen and trials.for_record(seen, self._baseline))
            return trial

    def _neutral(self, neutral: Mutation) -> Trial:
        with self._pool.lease(self._control) as bench:
            trial, changes = trials.planned(neutral, bench.read)
            return replace(trial, observations=self._attempts(bench, neutral, changes))

    def _attempts(self, bench: Bench, mutation: Mutation, changes: Changes) -> tuple[Observation, ...]:
        world = World(mutation.id, changes, mutation.expect.sought if mutation.expect else ())
        attempts = []
        for _ in range(self._control.attempts if changes else 0):
            if (seen := self._observe(bench, world)) is None:
                return ()
            attempts.append(trials.for_record(seen, self._baseline, mutation.expect))
        return tuple(attempts)

    def _observe(self, bench: Bench, world: World) -> Observation | None:
        try:
            self._used[bench] = None
            return bench.observe(self._control, replace(world, baseline=self._baseline, touched=self._touched))
        except NotApplied as error:
            self._pool.session.attention.append(str(error))
            return None

    def _restored(self) -> tuple[Observation, ...]:
        """On every bench that held a world: what a mutant leaves behind stays in its copy."""

        def confirm(used: Bench) -> tuple[Observation, ...]:
            with self._pool.lease(self._control, only=used) as bench:
                return untouched(
                    bench, self._control, World("restored", baseline=self._baseline, touched=self._touched)
                )

        attempts = tuple(seen for group in self._pool.map(confirm, self._used) for seen in group)
        if attempts and not all_green(attempts):
            self._baselines.forget(self._control)
        return tuple(trials.for_record(seen, self._baseline) for seen in attempts)
