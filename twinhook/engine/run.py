"""Judge the chosen twins, and record them."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from twinhook.engine import trials
from twinhook.engine.engine import Engine
from twinhook.engine.ignored_lines import IgnoredFiles
from twinhook.engine.pool import needs_copy
from twinhook.engine.progress import Progress
from twinhook.engine.selection import Chosen
from twinhook.registry.model import Registry
from twinhook.verdict.facts import Planned
from twinhook.verdict.twin import RunResult, TwinResult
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
    with Engine(registry.root, progress, options.sandbox, registry.share) as engine, contextlib.ExitStack() as lent:
        progress.planned([twin.control.id for twin in chosen])
        records = engine.records
        private = options.isolate or options.sandbox or options.jobs is not None
        own = None if private or all(needs_copy(twin.control) for twin in chosen) else engine.in_place()
        # With the lock held, so that the fingerprints are of the user's work and not of another run's mutant.
        with contextlib.nullcontext() if own else engine.whole_tree("copying"):
            records.fingerprint(registry, chosen)
            results = records.reusable(chosen) if options.changed else {}
            due = [twin for twin in chosen if twin.control.id not in results]
            workers = [own] if own else lent.enter_context(engine.workers(due, options.jobs))
        for result in results.values():
            progress.twin(result)

        def finish(twin: Chosen, result: TwinResult) -> None:
            if options.record:
                result = records.keep(twin.control, result)
            results[result.control] = result
            progress.twin(result)

        if due:
            engine.prove(workers, due, registry.fixes, finish, options.shortcuts, keep_proofs=options.record)
        return RunResult(tuple(results[twin.control.id] for twin in chosen), tuple(engine.attention))


def dry_run(registry: Registry, chosen: Sequence[Chosen]) -> list[Planned]:
    require_no_mutation(State.of(registry.root))
    read = files.reader(registry.root)
    ignored = IgnoredFiles(registry.root)
    planned = []
    for twin in chosen:
        private = ignored.mutated_by(twin.control, read)
        groups = (tuple(trials.planned(m, read, private)[0] for m in ms) for ms in (twin.mutations, twin.neutrals))
        planned.append(Planned(twin.control.id, *groups))
    return planned
