"""Choose how little of a control to run for a mutant, without changing its verdict.

The first catch comes from the whole control in its own order, stopped at the failing test. That test is the witness.
On later runs it stands for the whole, while nothing has changed that could blind it.
"""

import functools
from collections.abc import Sequence
from dataclasses import replace

from twinhook import paths
from twinhook.commands.affecting import judging
from twinhook.commands.resolve import Resolved
from twinhook.engine import warm_start
from twinhook.engine.fingerprint import file_versions
from twinhook.engine.mutant_runs import MutantRuns
from twinhook.engine.place import Place
from twinhook.engine.pool import Pool
from twinhook.engine.records import Records
from twinhook.engine.witnesses import Witnesses
from twinhook.engine.worker import Worker
from twinhook.engine.world import WHOLE, Strategy
from twinhook.languages.files import FileKinds
from twinhook.mutations.changes import Changes
from twinhook.process.group import Spawn
from twinhook.registry.model import Control
from twinhook.tools.launch import Part
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Expect, Observation
from twinhook.verdict.test_id import TestId

_MANY_FILES = 4
_SEARCHES = 3


def shortcuts_for(
    controls: Sequence[Control], worker: Worker[Place], kinds: FileKinds, records: Records
) -> dict[Control, "Shortcuts"]:
    """Give the shortcuts of each control whose runner can run parts. Call it before any world runs."""
    ledger = paths.relative(worker.session.state.ledger, worker.session.root)
    versions = functools.cache(lambda: file_versions(worker.root, worker.root / ledger))
    found = {}
    for control in controls:
        resolved = worker.resolved(control)
        if runner := _runner_of_parts(control, resolved):
            own_files = judging(resolved, control.cwd, kinds, worker.root)
            witnesses = Witnesses(control, own_files, worker.root, versions(), records.witnesses(control))
            found[control] = Shortcuts(control, runner, witnesses)
    return found


def _runner_of_parts(control: Control, resolved: Resolved) -> type[Runner] | None:
    """Find the one test runner whose failure surely makes the control red. A script may do anything with any other."""
    calls = [call for call in resolved.calls if call.tool in resolved.runners]
    if len(calls) != 1 or not calls[0].decides or control.rewrites or control.pre_commit:
        return None
    return resolved.runners[0] if resolved.runners[0].language else None


class Shortcuts:
    """Picks the strategies for the mutants of one control."""

    def __init__(self, control: Control, runner: type[Runner], witnesses: Witnesses) -> None:
        self.witnesses = witnesses
        self._control = control
        self._runner = runner

    def warm_up(self, pool: Pool[Place], mutations: int) -> None:
        """Start the warm servers, if parts are likely to run."""
        if self.witnesses.known or mutations > len(pool.workers):
            for worker in pool.workers:
                with pool.lease(self._control, only=worker):
                    warm_start.warm_up(worker, self._control, self._runner)

    def spawn_on(self, worker: Worker[Place], changes: Changes = ()) -> Spawn:
        return warm_start.cheapest_spawn(worker, self._control, self._runner, changes)

    def attempts(self, runs: MutantRuns) -> list[Observation]:
        """Run a mutant in the cheapest way that gives the verdict of the whole control."""
        expect = runs.mutation.expect or Expect()
        if expect.sought or expect.exit is not None:  # Less than all of it would print or exit otherwise.
            return runs.whole()
        if part := self.witnesses.part_for(runs.mutation, runs.changes, runs.baseline):
            attempts = runs.part(self._strategy(runs, part), self._control.attempts)
            return attempts or self._past_doubted_witness(runs, part.tests[-1])
        if runs.trial.is_ready_for(WHOLE) or not self._are_parts_cheap(runs):
            return self._noted(runs, runs.whole(self._until_catch(runs)))
        # Two runs of the witness after the mutant spare the green run of the whole control before it.
        attempts = self._look_for_catch(runs)
        if runs.got_through(attempts):
            return attempts
        witness = next(iter(runs.witnesses(attempts)), None)
        if witness and self._catches_alone(runs, witness):
            return self._noted(runs, attempts)
        return self._past_doubted_witness(runs, witness)

    def _look_for_catch(self, runs: MutantRuns) -> list[Observation]:
        """Run the whole control up to a catch. Only a cold start may say that there is none.

        A warm start pays here only for a runner with a relay server, which has loaded and compiled much.
        """
        cold = self._until_catch(runs)
        how = self.spawn_on(runs.trial.worker, runs.changes) if self._runner.relay_server else cold.spawn
        attempts = runs.explore(replace(cold, spawn=how))
        return runs.explore(cold) if how is not cold.spawn and runs.got_through(attempts) else attempts

    def _past_doubted_witness(self, runs: MutantRuns, doubted: TestId | None) -> list[Observation]:
        """Let the whole control go on to a test that catches the mutant alone, which the `doubted` one did not."""
        if doubted and (better := self._later_witness(runs, doubted)):
            attempts = runs.explore(self._until_catch(runs, better))
            if better in runs.witnesses(attempts):
                self.witnesses.note(runs.mutation, runs.changes, better)
                return attempts
        return self._noted(runs, runs.whole(self._until_catch(runs)))

    def _later_witness(self, runs: MutantRuns, after: TestId) -> TestId | None:
        """Look in the later test files for one that catches a mutant alone.

        The first test to fail in the whole control may fail only by what an earlier crash left behind.
        """
        files = list(dict.fromkeys(test.id.file for test in runs.baseline.passed))
        if "" in files:  # The runner names no files.
            return None
        for _ in range(_SEARCHES):
            later = tuple(files[files.index(after.file) + 1 :])
            if not later:
                return None
            world = replace(runs.world, name=f"{runs.mutation.id}.later")
            found = next(iter(runs.witnesses([runs.trial.explore(world, self._strategy(runs, Part(later)))])), None)
            if found is None or self._catches_alone(runs, found):
                return found
            after = found
        return None

    def _catches_alone(self, runs: MutantRuns, test: TestId) -> bool:
        return bool(runs.part(self._strategy(runs, Part.of_ids([test])), attempts=1))

    def _noted(self, runs: MutantRuns, attempts: list[Observation]) -> list[Observation]:
        """Keep the witness of a catch by the whole control, for later runs."""
        if witnesses := runs.witnesses(attempts):
            self.witnesses.note(runs.mutation, runs.changes, witnesses[0])
        return attempts

    def _are_parts_cheap(self, runs: MutantRuns) -> bool:
        """Say whether two runs of one test are likely to cost less than one of all. After a slow start they do not."""
        passed = runs.baseline.passed
        files = {test.id.file or test.id.names[:1] for test in passed}
        is_mostly_start = len(files) < _MANY_FILES and sum(test.seconds for test in passed) < runs.baseline.seconds / 2
        return not is_mostly_start or warm_start.warm_up(runs.trial.worker, self._control, self._runner)

    def _until_catch(self, runs: MutantRuns, test: TestId | None = None) -> Strategy:
        """Give the whole control, stopped at the first failure that belongs to the mutant, or at that of one `test`."""
        expect = runs.mutation.expect or Expect()
        return Strategy(Part(stop_at=replace(expect, test=str(test)) if test else expect))

    def _strategy(self, runs: MutantRuns, part: Part) -> Strategy:
        stopping = replace(part, stop_at=runs.mutation.expect or Expect())
        return Strategy(stopping, self.spawn_on(runs.trial.worker, runs.changes))
