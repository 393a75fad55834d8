"""Run the twins that a commit affects."""

import contextlib
from collections.abc import Iterator, Sequence

from twinhook.engine.selection import Chosen
from twinhook.engine.worker import Worker, outputs_of
from twinhook.errors import UsageError
from twinhook.hooks.commit import Finding, StagedCommit
from twinhook.hooks.registry_cache import StagedRegistry
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Control, Registry
from twinhook.reports import terminal, text
from twinhook.review.affected import affected
from twinhook.review.base_registry import registry_at
from twinhook.verdict.twin import EXITS, TwinResult
from twinhook.workspace.copies import Snapshot


def judge(commit: StagedCommit, loaded: StagedRegistry) -> Iterator[Finding]:
    registry = loaded.registry
    base = registry_at(commit.root, commit.head, registry, commit.paths)
    due = [control for control in affected(registry, base, commit.paths, loaded.files_of) if control.hook]
    results: dict[str, TwinResult] = {}
    if due:
        with (
            contextlib.suppress(OutOfTime),
            commit.engine.worker(commit.snapshot, outputs_of(due, commit.root)) as worker,
        ):
            results = _prove(commit, worker, registry, due)
    failed = [result for result in results.values() if not result.passes]
    on_head = _on_head(commit, registry, {result.control for result in failed}) if failed else {}
    for result in results.values():
        shown = terminal.twin(result)
        if result.control in on_head and _faults(result) <= _faults(on_head[result.control]):
            yield Finding(f"{shown}\nwarning: {result.control} fails in the same way on HEAD, so it does not block.")
        else:
            yield Finding(shown, EXITS[result.verdict])
    if deferred := [control.id for control in due if control.id not in results]:
        later = text.command("run", *deferred)
        yield Finding(
            f"warning: deferred, past the hook-budget of {commit.budget:g} s: {', '.join(deferred)}\n  {later}"
        )


def _prove(
    commit: StagedCommit, worker: Worker, registry: Registry, controls: Sequence[Control]
) -> dict[str, TwinResult]:
    """Run as many twins as the budget allows. Nothing is recorded: what is staged may never become a commit."""
    results: dict[str, TwinResult] = {}

    def finish(_twin: Chosen, result: TwinResult) -> None:
        results[result.control] = result

    with contextlib.suppress(OutOfTime):
        commit.engine.prove([worker], list(map(Chosen.whole, controls)), registry.fixes, finish)
    return results


def _on_head(commit: StagedCommit, registry: Registry, ids: set[str]) -> dict[str, TwinResult]:
    """Run twins as HEAD has them, on a budget of their own: an old fault must not block for want of time."""
    from twinhook.registry.load import load_file

    if commit.head is None:
        return {}
    stop, deadline = commit.engine.stop, commit.engine.stop.deadline
    stop.deadline = None
    try:
        with commit.engine.worker(Snapshot(commit.head, commit.head)) as worker:
            try:
                old = load_file(worker.root, registry.files[0])
            except UsageError:
                return {}
            commit.start_budget()
            return _prove(commit, worker, old, [control for control in old.twinned if control.id in ids])
    finally:
        stop.deadline = deadline


def _faults(result: TwinResult) -> set[object]:
    """Say what is wrong with a twin, in a form that can be compared."""
    if result.verdict == "dead" and (seen := result.baseline):
        return {("dead", seen.outcome), *((p.id, p.outcome) for p in seen.problems if p.kind != "script")}
    mutations = {
        (each.id, each.verdict) for each in result.mutations if each.verdict != "caught" and not each.is_accepted_gap
    }
    neutrals = {(each.id, each.verdict) for each in result.neutrals if each.verdict != "green"}
    return {*mutations, *neutrals} or {result.verdict}
