"""Take twins through their five steps."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from twinhook.engine import planning
from twinhook.engine.baselines import Baselines
from twinhook.engine.engine import Engine
from twinhook.engine.ignored_lines import IgnoredFiles
from twinhook.engine.mutant import Mutants
from twinhook.engine.place import Place
from twinhook.engine.pool import Pool
from twinhook.engine.selection import Chosen
from twinhook.engine.shortcuts import Shortcuts, shortcuts_for
from twinhook.engine.worker import Worker
from twinhook.languages.files import FileKinds
from twinhook.mutations.plan import touched
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import Observation, TwinFacts
from twinhook.verdict.twin import TwinResult, all_green, judge


class TwinRuns:
    """Runs some twins on some workers, as many at a time as there are workers."""

    def __init__(
        self,
        engine: Engine,
        workers: list[Worker[Place]],
        chosen: Sequence[Chosen],
        kinds: FileKinds,
        shortcuts: bool = True,
        record: bool = False,
    ) -> None:
        """It reads the project's files now, since a read of the user's tree beside a world looks like an escape."""
        self._engine = engine
        self._pool = Pool(workers)
        self._chosen = chosen
        self._kinds = kinds
        self._record = record
        controls, worker = [twin.control for twin in chosen], workers[0]
        self._baselines = Baselines(self._pool, controls, shortcuts, engine.records.watched if record else ())
        self._shortcuts = shortcuts_for(controls, worker, kinds, engine.records) if shortcuts else {}
        self._touched = {control: touched(control.edits, worker.read) for control in controls}
        ignored_files = IgnoredFiles(engine.root)
        self._ignored = ignored_files.among([*chain(*self._touched.values())])
        for control, paths in self._touched.items():
            private = self._ignored.intersection(paths)
            engine.masker.add_lines(ignored_files.private_lines(control, private, worker.read))

    def run(self, finish: Callable[[Chosen, TwinResult], None]) -> None:
        """Hand each result to `finish` as soon as it is known."""
        self._pool.map(lambda twin: finish(twin, self._five_steps(twin)), self._chosen)

    def _five_steps(self, twin: Chosen) -> TwinResult:
        began, control = time.monotonic(), twin.control
        given_files = self._touched[control] if control.pre_commit else ()
        shortcuts = self._shortcuts.get(control)
        if shortcuts:  # The servers start beside the baseline.
            shortcuts.warm_up(self._pool, len(twin.mutations))
        # 1. The control must be green untouched.
        baseline = self._baselines.of(control, given_files)
        facts = self._before_any_mutant(twin, baseline)
        if all_green(baseline):
            mutants = Mutants(self._pool, control, baseline[0], given_files, self._ignored, self._kinds, shortcuts)
            # 2. Each mutation. 3. Each neutral. 4. The control must be green again.
            mutations = mutants.try_mutations(twin.mutations)
            neutrals = mutants.try_neutrals(twin.neutrals)
            restored = tuple(planning.for_record(seen, baseline[0]) for seen in mutants.green_again())
            facts = replace(facts, mutations=mutations, neutrals=neutrals, restored=restored)
            if not all(map(is_green, restored)):
                self._baselines.forget(control)
        else:
            self._pool.workers[0].place.mention_missing_data()
        # 5. Record the result.
        result = judge(replace(facts, seconds=time.monotonic() - began))
        return self._recorded(twin, result, shortcuts) if self._record else result

    def _before_any_mutant(self, twin: Chosen, baseline: tuple[Observation, ...]) -> TwinFacts:
        worker, control = self._pool.workers[0], twin.control
        return TwinFacts(
            control=control.id,
            baseline=tuple(replace(seen, passed=()) for seen in baseline),
            mutations=tuple(mutation.blank_facts() for mutation in twin.mutations),
            neutrals=tuple(neutral.blank_facts() for neutral in twin.neutrals),
            partial=twin.partial,
            isolation=worker.isolation(control),
            owner=control.owner,
            fenced=worker.backend(control).is_fenced,
        )

    def _recorded(self, twin: Chosen, result: TwinResult, shortcuts: Shortcuts | None) -> TwinResult:
        if shortcuts:
            self._engine.records.keep_witnesses(twin.control, result, shortcuts.witnesses.new)
        return self._engine.records.keep(twin.control, result)
