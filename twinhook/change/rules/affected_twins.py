"""The rule that the twins which a change affects must be verified."""

from collections.abc import Iterator, Sequence
from typing import Literal

from twinhook.change.change import Change
from twinhook.change.findings import AffectedTwin, Deferred, Finding, NeedsRealTree, RuleName, StaleEdit
from twinhook.change.policy import Policy
from twinhook.change.registries import Registries
from twinhook.change.rules.successors import due_twins, predecessors
from twinhook.change.trigger import Trigger
from twinhook.commands.affecting import FileSet
from twinhook.engine.engine import Engine
from twinhook.errors import Exit
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Control
from twinhook.verdict.facts import Refused
from twinhook.verdict.twin import EXITS, TwinResult

NAME: RuleName = "twin"


def trigger(registries: Registries) -> Trigger:
    """A twin that is too slow to run is only checked for stale edits, so fewer files wake the hook for it."""
    slow = registries.mutated
    watched = [FileSet(slow[each]) if each in slow else files for each, files in registries.affecting.items()]
    patterns = {pattern for files in watched for pattern in files.patterns}
    own = registries.own_files
    return Trigger(own.paths.union(*(files.paths for files in watched)), [*own.patterns, *sorted(patterns)])


def judge(change: Change, policy: Policy, engine: Engine) -> Iterator[Finding]:
    waiting, left_out = due_twins(change, policy)
    if in_place := tuple(control.id for control in left_out if control.in_place):
        yield NeedsRealTree(in_place, rule=NAME)
    try:
        yield from _stale_edits(change, left_out, engine)
        while waiting:
            from twinhook.change.runs.twin_runs import run_twins  # Late: most commits affect no twin.

            # It stops at a twin that fails, so that later ones cannot use up the time for comparing it with the base.
            results = run_twins(change, change.after, waiting, engine, until_failure=True)
            for control, result in results.items():
                waiting.remove(control)
                yield _finding(change, control, result, policy, engine)
            if all(result.passes for result in results.values()):
                break
    except OutOfTime:
        waiting += left_out
    if waiting:
        yield Deferred(policy.seconds, tuple(control.id for control in waiting), rule=NAME)


def _finding(change: Change, control: Control, result: TwinResult, policy: Policy, engine: Engine) -> AffectedTwin:
    if result.passes:
        return AffectedTwin(control, result, rule=NAME, is_warning=False)
    excuse = _excuse(change, control, result, policy, engine)
    return AffectedTwin(control, result, excuse, rule=NAME, exit=Exit.VERIFIED if excuse else EXITS[result.verdict])


def _excuse(
    change: Change, control: Control, result: TwinResult, policy: Policy, engine: Engine
) -> Literal["as-on-base", "fence", "not-compared"] | None:
    """Say why a twin that is not verified must not block the change."""
    from twinhook.change.runs.twin_runs import run_twins

    old, before = predecessors(change.registries).get(control), None
    if old and old.mutations:
        before = run_twins(change, change.before, [old], engine).get(old)
        if before is None:
            return "not-compared"
    if not policy.blocks_unjudged and _is_dead_by_fence(result, before):
        return "fence"
    if policy.blocks_unjudged and result.verdict == "dead":  # It has judged nothing, whatever it did on the base.
        return None
    return "as-on-base" if before and _faults(result) <= _faults(before) else None


def _stale_edits(change: Change, controls: Sequence[Control], engine: Engine) -> Iterator[Finding]:
    """Warn of the edits that no longer apply, in twins that cannot be run now."""
    if not controls:
        return
    from twinhook.engine.planning import planned

    with engine.private_copy(change.checkout(change.after)) as place:
        edits = [(each, planned(m, place.read)[0]) for each in controls for m in (*each.mutations, *each.neutrals)]
    for control, facts in edits:
        if facts.stale:
            yield StaleEdit(f"{control.id}:{facts.id}", facts.stale.message, rule=NAME)


def _is_dead_by_fence(result: TwinResult, before: TwinResult | None) -> bool:
    """What the control was refused on the base too, and was green without, is not the cause."""
    harmless = before.baseline.refused if before and before.baseline and before.verdict != "dead" else Refused()
    return result.verdict == "dead" and result.baseline is not None and bool(result.baseline.refused.beyond(harmless))


def _faults(result: TwinResult) -> set[object]:
    """Say what is wrong with a twin, in a form that can be compared."""
    if result.verdict == "dead" and (seen := result.baseline):
        return {("dead", seen.outcome), *((p.id, p.outcome) for p in seen.problems if p.kind != "script")}
    mutations = {
        (each.id, each.verdict) for each in result.mutations if each.verdict != "caught" and not each.is_accepted_gap
    }
    neutrals = {(each.id, each.verdict) for each in result.neutrals if each.verdict != "green"}
    return {*mutations, *neutrals} or {result.verdict}
