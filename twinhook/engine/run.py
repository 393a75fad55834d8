"""Judge the chosen twins, and record them."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from twinhook.engine import planning
from twinhook.engine.engine import Engine
from twinhook.engine.ignored_lines import IgnoredFiles
from twinhook.engine.private_copy import Checkout
from twinhook.engine.progress import Progress
from twinhook.engine.selection import Chosen
from twinhook.engine.twin import TwinRuns
from twinhook.errors import UsageError
from twinhook.languages.files import FileKinds
from twinhook.registry.model import Control, Registry
from twinhook.verdict.facts import Planned
from twinhook.verdict.twin import RunResult, TwinResult
from twinhook.workspace import files
from twinhook.workspace.journal import require_no_mutation
from twinhook.workspace.state import State


@dataclass(frozen=True)
class Options:
    """How twins are run. Each field is an option of `twinhook run`."""

    isolate: bool = False
    """Work in private copies even for the controls that say `in-place`."""
    jobs: int | None = None
    """How many private copies work at once; 0 is one for each core."""
    sandbox: bool = False
    changed: bool = False
    """Reuse a `verified` record while nothing that it rests on has changed."""
    shortcuts: bool = True
    record: bool = True
    """Write the verdicts to the ledger."""
    in_place: bool = False
    """Work in the user's own tree, for every control that can."""

    def __post_init__(self) -> None:
        if self.in_place and (self.isolate or self.sandbox or self.jobs not in (None, 1)):
            raise UsageError("--in-place works in your one tree. Leave it out, or --isolate, --jobs and --sandbox.")

    def is_in_place(self, control: Control) -> bool:
        """Say whether a control is to run in the user's own tree."""
        is_asked = self.in_place or control.in_place
        return is_asked and not (control.needs_copy or self.isolate or self.sandbox)


def run(registry: Registry, chosen: Sequence[Chosen], options: Options, progress: Progress) -> RunResult:
    with Engine(registry.root, progress, options.sandbox) as engine:
        progress.planned([twin.control.id for twin in chosen])
        kinds, results = FileKinds(registry.fixes.tests), dict[str, TwinResult]()

        def finish(_twin: Chosen, result: TwinResult) -> None:
            results[result.control] = result
            progress.twin(result)

        if any(options.is_in_place(twin.control) for twin in chosen):
            engine.lock_real_tree()
        with contextlib.ExitStack() as lent:
            # With the lock held, so that the fingerprints are of the user's work and not of another run's mutant.
            with engine.whole_tree("copying"):
                engine.records.fingerprint(registry, chosen, notes_reads=options.changed)
                results |= engine.records.reusable(chosen) if options.changed else {}
                due = [twin for twin in chosen if twin.control.id not in results]
                copied = [twin for twin in due if not options.is_in_place(twin.control)]
                workers = lent.enter_context(engine.workers(Checkout(share=registry.share), copied, options.jobs))
            for result in results.values():
                progress.twin(result)
            if copied:
                TwinRuns(engine, workers, copied, kinds, options.shortcuts, options.record).run(finish)
        # Afterwards, because a copy links to parts of the user's tree, and may be made again from it.
        if in_place := [twin for twin in due if options.is_in_place(twin.control)]:
            with engine.worker_in_place() as worker:
                TwinRuns(engine, [worker], in_place, kinds, options.shortcuts, options.record).run(finish)
        return RunResult(tuple(results[twin.control.id] for twin in chosen), engine.attention)


def dry_run(registry: Registry, chosen: Sequence[Chosen]) -> list[Planned]:
    require_no_mutation(State.of(registry.root))
    read = files.reader(registry.root)
    ignored = IgnoredFiles(registry.root)
    planned = []
    for twin in chosen:
        private = ignored.mutated_by(twin.control, read)
        groups = (tuple(planning.planned(m, read, private)[0] for m in ms) for ms in (twin.mutations, twin.neutrals))
        planned.append(Planned(twin.control.id, *groups))
    return planned
