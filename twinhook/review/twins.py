"""The rules on twins: those that a change affects must be verified, and none of the base's may be weakened."""

from collections.abc import Iterator
from functools import cached_property

from twinhook.engine import trials
from twinhook.registry.model import Control, Registry
from twinhook.reports import findings as wording
from twinhook.reports import text
from twinhook.review import waivers
from twinhook.review.affected import affected
from twinhook.review.change import ReviewedChange
from twinhook.review.dropped import DroppedMutations
from twinhook.review.successors import successions
from twinhook.review.twin_runs import run_twins
from twinhook.review.weakening import Weakening
from twinhook.verdict.facts import Refused
from twinhook.verdict.finding import Finding, Waiver
from twinhook.verdict.twin import TwinResult


class TwinRules:
    def __init__(self, change: ReviewedChange) -> None:
        self.results: list[TwinResult] = []
        self.weakening = Weakening(change)
        self._change = change
        self._pairs = successions(change.base_controls, [c for each in change.registries for c in each.controls])
        base = Registry(change.root, (), tuple(change.base_controls))
        touched = [c for each in change.loaded for c in affected(each.registry, base, change.paths, each.files_of)]
        self._earlier = {_name(pair.new): pair.old for pair in self._pairs if pair.new and pair.old}
        self._due = [control for control in touched if self._may_run(control)]
        self._left_out = [control for control in touched if not self._may_run(control)]

    def waivers(self) -> list[Waiver]:
        """List the registry's new waivers. No control runs for this."""
        change = self._change
        base = change.base_registries[0] if change.base_registries else Registry(change.root, ())
        settings = waivers.of_settings(base, change.registry)
        return [*waivers.of_controls(self._pairs, change.registry), *self._dropped.waivers, *settings]

    def judge(self) -> Iterator[Finding]:
        yield from self._stale_edits()
        if in_place := [control.id for control in self._left_out if control.in_place]:
            warning = f"warning: not judged, because `in-place` needs your real tree: {', '.join(in_place)}"
            yield Finding("twin", text.printable(f"{warning}\n  {text.command('run', *in_place)}"))
        yield from self._affected_twins()
        yield from self.weakening.judge(self._dropped.found)

    @cached_property
    def _dropped(self) -> DroppedMutations:
        with self._change.time_of_its_own():
            return DroppedMutations(self._change, self._pairs, self._due)

    def _on_base(self, control: Control) -> Control | None:
        return self._earlier.get(_name(control))

    def _may_run(self, control: Control) -> bool:
        """A new `hook: false` or `in-place` counts from the next commit on."""
        earlier = self._on_base(control)
        return self._change.can_run(control) or bool(earlier and earlier.mutations and self._change.can_run(earlier))

    def _affected_twins(self) -> Iterator[Finding]:
        change = self._change
        results = run_twins(change, change.snapshot, self._due)
        self.results = [results[control] for control in self._due if control in results]
        earlier = {control: self._on_base(control) for control, result in results.items() if not result.passes}
        with change.time_of_its_own():  # An old fault must not block for want of time.
            on_base = run_twins(change, change.base, [each for each in earlier.values() if each and each.mutations])
        for control, result in results.items():
            before = on_base.get(old) if (old := earlier.get(control)) else None
            yield wording.of_twin(control, result, self._excuse(result, before))
        if deferred := [control.id for control in self._due if control not in results]:
            yield Finding("twin", change.deferred(", ".join(deferred), text.command("run", *deferred)))

    def _excuse(self, result: TwinResult, before: TwinResult | None) -> str | None:
        """Say why a twin that is not verified must not block the change. `before` is its result on the base."""
        if self._change.in_hook and _is_dead_by_fence(result, before):
            return "was made red by the fence"
        if before is not None and _faults(result) <= _faults(before):
            return f"fails in the same way on {self._change.base_name}"
        return None

    def _stale_edits(self) -> Iterator[Finding]:
        """Warn of the edits that no longer apply, in twins that cannot be run now."""
        if not self._left_out:
            return
        with self._change.time_of_its_own(), self._change.engine.worker(self._change.snapshot) as worker:
            planned = [
                (control, trials.planned(each, worker.read)[0])
                for control in self._left_out
                for each in (*control.mutations, *control.neutrals)
            ]
        for control, trial in planned:
            if trial.stale:
                name = f"{control.id}:{trial.id}"
                advice = f"Update the edit, or try:  {text.command('repair', name)}"
                yield Finding("twin", text.printable(f"warning: {name} is stale: {trial.stale.message}\n  {advice}"))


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


def _name(control: Control) -> tuple[str, str]:
    """Tell a control from one with the same id in another registry."""
    return control.position.file, control.id
