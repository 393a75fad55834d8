"""Run a part of a control in place of the whole.

A part counts only if it is green on the untouched tree and then, directly afterwards, red on the mutant.
"""

from dataclasses import replace

from twinhook.commands.resolve import Resolved
from twinhook.engine.warm_runners import WarmRunners
from twinhook.engine.worker import Worker
from twinhook.engine.world import World
from twinhook.languages import language_of
from twinhook.mutations.changes import Changes
from twinhook.process.group import Spawn, spawn
from twinhook.registry.model import Control, Mutation
from twinhook.tools.launch import Part
from twinhook.tools.tool import Runner
from twinhook.verdict.attribution import attribute, is_green
from twinhook.verdict.facts import Expect, Observation
from twinhook.verdict.test_id import TestId
from twinhook.verdict.twin import settle

_MANY_FILES = 4
_SEARCHES = 3
_MOST_SHARE_OF_TESTS = 2 / 3


def runner_of_parts(control: Control, resolved: Resolved) -> type[Runner] | None:
    """Find the one test runner whose failure surely makes the control red. A script may do anything with any other."""
    calls = [call for call in resolved.calls if call.tool in resolved.runners]
    if len(calls) != 1 or not calls[0].decides or control.rewrites or control.pre_commit:
        return None
    return resolved.runners[0] if resolved.runners[0].language else None


def stop_at(mutation: Mutation) -> Expect | None:
    """Say at which failure a run may stop. It may not if that would change an expected output or exit code."""
    expect = mutation.expect or Expect()
    return None if expect.sought or expect.exit is not None else expect


class Shortcuts:
    def __init__(self, control: Control, runner: type[Runner], baseline: Observation, warm: WarmRunners) -> None:
        self._control = control
        self._runner = runner
        self._baseline = baseline
        self._warm = warm
        self._ids = {test.id: test.id for test in baseline.passed}
        self._seconds_in_tests = sum(test.seconds for test in baseline.passed)

    def catch(
        self, worker: Worker, mutation: Mutation, changes: Changes, part: Part, attempts: int
    ) -> list[Observation]:
        """Give the attempts of a part if it catches the mutation every time, and else nothing."""
        how = self._spawn(worker, changes)
        self.before_mutant(worker)
        part = replace(part, stop_at=stop_at(mutation))
        if not self._green(worker, f"{mutation.id}.untouched", part, how):
            return []
        found = []
        for _ in range(attempts):
            seen = worker.observe(self._control, World(mutation.id, changes, baseline=self._baseline, part=part), how)
            if attribute(seen, self._baseline, mutation.expect).verdict != "caught":
                return []
            found.append(seen)
            how = spawn  # Forks of one process share their hash seed, and attempts are there to differ in such things.
        return found

    def witnesses(self, mutation: Mutation, attempts: list[Observation]) -> list[TestId]:
        """List the tests that caught the mutation, and that have the same id in every run."""
        by = settle([attribute(seen, self._baseline, mutation.expect) for seen in attempts]).by if attempts else ()
        return [self._ids[test] for test in map(TestId, by) if test in self._ids]

    def catches_alone(self, worker: Worker, mutation: Mutation, changes: Changes, test: TestId) -> bool:
        return bool(self.catch(worker, mutation, changes, Part.of_ids([test]), attempts=1))

    def lone_witness(self, worker: Worker, mutation: Mutation, changes: Changes, after: TestId) -> TestId | None:
        """Look in the later test files for a test that catches a mutant alone. It is a hint, and no proof.

        The first test to fail in the whole control may fail only by what an earlier crash left behind.
        """
        files = list(dict.fromkeys(test.file for test in self._ids))
        if "" in files:  # The runner names no files.
            return None
        for _ in range(_SEARCHES):
            later = tuple(files[files.index(after.file) + 1 :])
            if not later:
                return None
            part = Part(later, stop_at=stop_at(mutation))
            world = World(f"{mutation.id}.later", changes, baseline=self._baseline, part=part)
            seen = worker.observe(self._control, world, self._spawn(worker, changes))
            found = next(iter(self.witnesses(mutation, [seen])), None)
            if found is None or self.catches_alone(worker, mutation, changes, found):
                return found
            after = found
        return None

    def are_cheap(self, worker: Worker) -> bool:
        """Say whether two runs of one test are likely to cost less than one run of all."""
        places = {test.id.file or test.id.names[:1] for test in self._baseline.passed}
        is_mostly_start = len(places) < _MANY_FILES and self._seconds_in_tests < self._baseline.seconds / 2
        return not is_mostly_start or self._warm.begin(worker, self._control, self._runner) is not None

    def spawn_for_whole(self, worker: Worker, changes: Changes) -> Spawn:
        """Choose how to start the whole control. A warm run of a survivor is wasted, so starting has to be dear."""
        is_dear = self._seconds_in_tests < self._baseline.seconds * _MOST_SHARE_OF_TESTS
        return self._spawn(worker, changes) if is_dear else spawn

    def before_mutant(self, worker: Worker) -> None:
        self._warm.settle(worker)

    def restored(self, worker: Worker, parts: list[Part]) -> Observation | None:
        """Step 4 for the parts that caught something. Gives None unless they are green."""
        asked = {test for part in parts for test in part.tests}
        together = Part.of_ids(test.id for test in self._baseline.passed if test.id in asked)
        return self._green(worker, "restored", together, self._spawn(worker, ()))

    def _green(self, worker: Worker, name: str, part: Part, how: Spawn) -> Observation | None:
        seen = worker.observe(self._control, World(name, baseline=self._baseline, part=part), how)
        all_ran = {test.id for test in seen.passed}.issuperset(part.tests)
        return seen if is_green(seen) and all_ran else None

    def _spawn(self, worker: Worker, changes: Changes) -> Spawn:
        """A warm runner has read its settings already, and any file but code may be one of them.

        It has also found out which files there are.
        """
        languages = (language_of(change.path) for change in changes)
        only_code = all(language and language.name == self._runner.language for language in languages)
        same_files = all(change.before and change.after for change in changes)
        return self._warm.spawner(worker, self._control, self._runner) if only_code and same_files else spawn
