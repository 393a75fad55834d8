"""Which few tests to try on a mutant before the whole control. For pytest, when the command is pytest itself."""

import contextlib
import itertools
import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from twinhook.engine.warm_runners import WarmRunners
from twinhook.engine.worker import Worker, World
from twinhook.mutations.changes import Stale
from twinhook.mutations.functions import Site, Statement, sites
from twinhook.mutations.plan import plan
from twinhook.registry.model import Control, Mutation
from twinhook.tools.detect import detect
from twinhook.tools.pytest import Pytest
from twinhook.tools.tool import Shortcut
from twinhook.verdict.facts import Expect, Observation, Passed

_QUICK_TESTS, _QUICK_SECONDS = 200, 0.2
_NEIGHBOURS = 5
_MOST_LIKELY = 400
_SHARE_OF_SUITE = 0.3
"""Of the baseline's time, how much a guess may spend."""


def can_stop_early(control: Control, root: Path) -> bool:
    """A script around pytest may do anything with a shorter run."""
    found = detect(control, control.run, root / control.cwd) if control.run else None
    return found is not None and found.direct and found.tool is Pytest


def is_quick(baseline: Observation) -> bool:
    """Such a suite costs little but its start. In a warm pytest all of it can run, which leaves nothing to guess."""
    return len(baseline.passed) <= _QUICK_TESTS and sum(test.seconds for test in baseline.passed) <= _QUICK_SECONDS


def stop_at(mutation: Mutation) -> Expect | None:
    """None if the mutation is known by output or exit code, which a shorter run would change."""
    expect = mutation.expect or Expect()
    return None if expect.sought or expect.exit is not None else expect


class Witnesses:
    def __init__(self, control: Control, witnesses: Mapping[str, str], warm_runners: WarmRunners) -> None:
        self._control = control
        self._witnesses = witnesses
        self._warm_runners = warm_runners
        self._sites: dict[str, tuple[Site, ...]] = {}
        self._loading: set[Statement] | None = None
        self._reaching: dict[Statement, set[str]] = {}

    def scout(self, worker: Worker, mutations: Sequence[Mutation]) -> None:
        """See which mutated functions run while tests are loaded and, if a witness is wanting, in which tests."""
        for mutation in mutations:
            if stop_at(mutation) and (found := _sites(mutation, worker)):
                self._sites[mutation.id] = found
        marks = list({mark: None for found in self._sites.values() for s in found for mark in (s.entry, s.changed)})
        if not marks or worker.isolation(self._control) in ("sandbox", "wrap"):
            return
        places = [(str(worker.root / mark.file), mark.line, mark.column) for mark in marks]
        with tempfile.TemporaryDirectory(prefix="twinhook-") as folder:
            exchange = Path(folder, "scout.json")
            exchange.write_text(json.dumps({"marks": places, "run_tests": bool(self._sites.keys() - self._witnesses)}))
            world = World("scout", shortcut=Shortcut(scout=exchange))
            worker.observe(self._control, world, self._warm_runners.spawner(worker, self._control))
            with contextlib.suppress(OSError, ValueError, KeyError):  # No answer: nothing is known.
                answer = json.loads(exchange.read_bytes())
                self._loading = {marks[number] for number in answer["loading"]}
                for test, numbers in answer["tests"].items():
                    for number in numbers:
                        self._reaching.setdefault(marks[number], set()).add(test)

    def recorded(self, mutation: Mutation) -> str | None:
        return self._witnesses.get(mutation.id)

    def likely(self, mutation: Mutation, baseline: Observation) -> Shortcut | None:
        """A search for a witness, among the tests that reach the change; if that is not known, the quick ones."""
        wanted = (mutation.expect and mutation.expect.test) or ""
        reaching = {test for site in self._sites.get(mutation.id, ()) for test in self._reaching.get(site.changed, ())}
        tests = [test for test in baseline.passed if wanted in test.id and (test.id in reaching or not reaching)]
        return self._part(mutation, _affordable(tests, baseline.seconds * _SHARE_OF_SUITE))

    def around(self, witness: str, mutation: Mutation, baseline: Observation) -> Shortcut | None:
        """A witness after the tests that precede it in its file: what they leave behind can blind it."""
        at = next((at for at, test in enumerate(baseline.passed) if test.id == witness), None)
        if at is None:
            return None
        file, tests, seconds = witness.partition("::")[0], [baseline.passed[at]], 0.0
        for test in reversed(baseline.passed[max(at - _NEIGHBOURS, 0) : at]):
            seconds += test.seconds
            if seconds > _QUICK_SECONDS or not test.id.startswith(f"{file}::"):
                break
            tests.insert(0, test)
        return self._part(mutation, tests)

    def _part(self, mutation: Mutation, tests: list[Passed]) -> Shortcut | None:
        ids = tuple(test.id for test in tests)
        return Shortcut(stop_at(mutation), ids, narrow=ids if self.is_narrow(mutation) else ()) if ids else None

    def is_narrow(self, mutation: Mutation) -> bool:
        """Not if loading the tests may run the change: the whole control may end there, as `broken`."""
        found = self._sites.get(mutation.id)
        return bool(found and self._loading is not None and self._loading.isdisjoint(site.entry for site in found))


def _sites(mutation: Mutation, worker: Worker) -> tuple[Site, ...] | None:
    try:
        return sites(plan(mutation.edits, worker.read))
    except Stale:
        return None


def _affordable(tests: list[Passed], seconds: float) -> list[Passed]:
    """Quick ones first, and one case of each test before a second of any: cases tend to miss a defect together."""
    cases: dict[str, list[Passed]] = {}
    for test in sorted(tests, key=lambda test: test.seconds):
        cases.setdefault(test.id.partition("[")[0], []).append(test)
    chosen: list[Passed] = []
    for test in filter(None, itertools.chain.from_iterable(itertools.zip_longest(*cases.values()))):
        if not chosen or test.seconds < seconds:
            chosen.append(test)
            seconds -= test.seconds
    return chosen[:_MOST_LIKELY]
