"""Run the twins that a commit affects."""

import contextlib
from collections.abc import Iterator, Sequence

from twinhook.engine.pool import Pool
from twinhook.engine.records import Records
from twinhook.engine.run import prove
from twinhook.engine.selection import Chosen
from twinhook.engine.worker import Worker, outputs_of
from twinhook.errors import UsageError
from twinhook.hooks.commit import Finding, StagedCommit
from twinhook.hooks.registry_cache import Loaded
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Control, Registry
from twinhook.reports import terminal, text
from twinhook.review.affected import affected
from twinhook.review.base_registry import registry_at
from twinhook.verdict.twin import EXITS, TwinResult
from twinhook.workspace.copies import Copy, Snapshot


def judge(commit: StagedCommit, loaded: Loaded) -> Iterator[Finding]:
    registry = loaded.registry
    earlier = registry_at(commit.root, commit.head, registry, commit.paths)
    due = [control for control in affected(registry, earlier, commit.paths, loaded.triggers) if control.hook]
    results: dict[str, TwinResult] = {}
    with contextlib.suppress(OutOfTime):
        results = _prove(commit, commit.staged_copy(), due) if due else {}
    failed = [result for result in results.values() if result.verdict != "verified"]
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


def _prove(commit: StagedCommit, copy: Copy, controls: Sequence[Control]) -> dict[str, TwinResult]:
    """As many as the budget allows. No verdict is recorded: what is staged may never become a commit."""
    results: dict[str, TwinResult] = {}

    def finish(twin: Chosen, result: TwinResult) -> None:
        results[result.control] = result

    if controls:
        session = commit.session
        with Records(session) as records, contextlib.suppress(OutOfTime):
            if outputs := outputs_of(controls):
                session.refresh(copy, outputs)
            prove(Pool(session, [Worker(session, copy)]), list(map(Chosen.whole, controls)), finish, records)
    return results


def _on_head(commit: StagedCommit, registry: Registry, ids: set[str]) -> dict[str, TwinResult]:
    """With a budget of its own, because an old fault must not block a commit for want of time."""
    from twinhook.registry.load import load_file

    if commit.head is None:
        return {}
    session, deadline = commit.session, commit.session.stop.deadline
    session.stop.deadline = None
    try:
        session.refresh(copy := session.copy(Snapshot(commit.head, commit.head)))
        try:
            twins = load_file(copy.root, registry.files[0]).twinned
        except UsageError:
            return {}
        commit.start_budget()
        return _prove(commit, copy, [control for control in twins if control.id in ids])
    finally:
        session.stop.deadline = deadline


def _faults(result: TwinResult) -> set[object]:
    """What is wrong with a twin, in a form that can be compared."""
    if result.verdict == "dead" and (seen := result.baseline):
        return {("dead", seen.outcome), *((p.id, p.outcome) for p in seen.problems if p.kind != "script")}
    mutations = {(each.id, each.verdict) for each in result.mutations if each.verdict != "caught"}
    neutrals = {(each.id, each.verdict) for each in result.neutrals if each.verdict != "green"}
    return {*mutations, *neutrals} or {result.verdict}
