"""Judge the chosen twins, and record them."""

import contextlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from twinhook.engine import trials
from twinhook.engine.baselines import Baselines
from twinhook.engine.pool import Pool, needs_copy
from twinhook.engine.progress import Progress
from twinhook.engine.records import Records
from twinhook.engine.selection import Chosen
from twinhook.engine.session import Session
from twinhook.engine.shortcuts import Shortcuts
from twinhook.engine.twin import TwinRun
from twinhook.engine.warm_runners import WarmRunners
from twinhook.engine.witnesses import Witnesses, can_stop_early
from twinhook.engine.worker import Worker, outputs_of
from twinhook.registry.model import Registry
from twinhook.verdict.facts import Planned
from twinhook.verdict.twin import RunResult, TwinResult, judge
from twinhook.workspace import files
from twinhook.workspace.journal import require_no_mutation
from twinhook.workspace.state import State


@dataclass(frozen=True)
class Options:
    isolate: bool = False
    """Work in a private copy, not in the user's tree."""
    jobs: int | None = None
    """How many private copies work at once; 0 is one for each core."""
    sandbox: bool = False
    changed: bool = False
    """Reuse a `verified` record while nothing that it rests on has changed."""
    shortcuts: bool = True
    record: bool = True
    """Write the verdicts to the ledger."""


def run(registry: Registry, chosen: Sequence[Chosen], options: Options, progress: Progress) -> RunResult:
    with Session(registry.root, progress, options.sandbox, registry.share) as session, Records(session) as records:
        progress.planned([twin.control.id for twin in chosen])
        private = options.isolate or options.sandbox or options.jobs is not None
        own = None if private or all(needs_copy(twin.control) for twin in chosen) else Worker(session)
        # With the lock held, so that the fingerprints are of the user's work and not of another run's mutant.
        with contextlib.nullcontext() if own else session.whole_tree("copying"):
            records.fingerprint(chosen)
            results = records.reusable(chosen) if options.changed else {}
            due = [twin for twin in chosen if twin.control.id not in results]
            workers = [own] if own else _copies(session, due, options.jobs)
        for result in results.values():
            progress.twin(result)

        def finish(twin: Chosen, result: TwinResult) -> None:
            results[result.control] = result = records.keep(twin.control, result) if options.record else result
            progress.twin(result)

        if due:
            prove(Pool(session, workers), due, finish, records, options.shortcuts)
        return RunResult(tuple(results[twin.control.id] for twin in chosen), tuple(session.attention))


def prove(
    pool: Pool,
    chosen: Sequence[Chosen],
    finish: Callable[[Chosen, TwinResult], None],
    records: Records,
    shortcuts: bool = True,
) -> None:
    """Run twins on the workers of a pool, and hand each result to `finish` as soon as it is known."""
    baselines = Baselines(pool, [twin.control for twin in chosen], share=shortcuts)

    def one(twin: Chosen) -> None:
        control = twin.control
        stop_early = shortcuts and can_stop_early(control, pool.session.root)
        # Trying likely witnesses first takes more runs, and each would repeat `setup` or refresh the copy.
        guessing = stop_early and not (control.setup or control.teardown or control.rewrites)
        parts = None
        if guessing:
            witnesses = Witnesses(control, records.witnesses(control), warm_runners)
            parts = Shortcuts(control, witnesses, warm_runners)
        result = judge(TwinRun(pool, baselines, twin, stop_early, parts).prove(alone=len(chosen) == 1))
        if result.verdict == "dead" and pool.workers_for(control)[0].copy:
            pool.session.name_left_out()
        finish(twin, result)

    with WarmRunners(pool.session) as warm_runners:
        pool.map(one, chosen)


def _copies(session: Session, chosen: Sequence[Chosen], jobs: int | None) -> list[Worker]:
    worlds = sum(len(twin.mutations) + len(twin.neutrals) for twin in chosen)
    count = min(1 if jobs is None else jobs or os.cpu_count() or 1, worlds)
    copies = [session.copy() for _ in range(count)]
    for copy in copies:
        session.refresh(copy, outputs_of([twin.control for twin in chosen]))
    return [Worker(session, copy) for copy in copies]


def dry_run(registry: Registry, chosen: Sequence[Chosen]) -> list[Planned]:
    require_no_mutation(State.of(registry.root))
    read = files.reader(registry.root)
    return [
        Planned(
            twin.control.id, *(tuple(trials.planned(m, read)[0] for m in ms) for ms in (twin.mutations, twin.neutrals))
        )
        for twin in chosen
    ]
