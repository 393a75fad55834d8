"""The rule of weakening: a defect that the base's control caught must still be caught, declared or not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from twinhook.errors import Exit
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Control, Mutation
from twinhook.reports import findings as wording
from twinhook.review.change import ReviewedChange
from twinhook.review.dropped import Dropped
from twinhook.review.twin_runs import run_twins
from twinhook.verdict.finding import Finding, Weakened
from twinhook.verdict.twin import MutationResult, TwinResult, all_green
from twinhook.workspace.copies import Snapshot


class Weakening:
    def __init__(self, change: ReviewedChange) -> None:
        self.found: list[Weakened] = []
        self._change = change

    def judge(self, dropped: Sequence[Dropped]) -> Iterator[Finding]:
        groups: dict[Control, list[Dropped]] = {}
        for each in dropped:
            if self._change.can_run(each.old):
                groups.setdefault(each.old, []).append(each)
        for old, group in groups.items():
            try:
                with self._change.time_of_its_own():
                    findings = list(self._judge_twin(old, group))
            except OutOfTime:
                what = f"the mutations that {old.id} loses"
                findings = [Finding("weakened", self._change.deferred(what, "twinhook review"))]
            yield from findings

    def _judge_twin(self, old: Control, group: list[Dropped]) -> Iterator[Finding]:
        change, new = self._change, group[0].new
        # Where only the entry is gone, its command may still run, and is still trusted.
        twin = self._run(change.snapshot, new or old, [_as_now(each) for each in group])
        if twin.verdict == "dead" and new is None:
            return
        pairs = zip(group, twin.mutations, strict=True)
        missed = [(each, result) for each, result in pairs if self._is_missed(each, result, twin)]
        if not missed:
            return
        on_base = self._run(change.base, old, [each.mutation for each, _ in missed])
        for (each, result), earlier in zip(missed, on_base.mutations, strict=True):
            if _is_caught(earlier, on_base) and not self._is_caught_elsewhere(each):
                self.found.append(Weakened(old.id, result))
                is_unstable = result.verdict in ("caught", "inconclusive")
                exit = Exit.INCONCLUSIVE if is_unstable else Exit.REJECTED
                yield wording.of_weakened(twin, result, old.id, change.base_name, exit)

    def _is_missed(self, dropped: Dropped, result: MutationResult, twin: TwinResult) -> bool:
        if _is_caught(result, twin) or result.verdict == "stale":
            return False
        if dropped.is_repaired and result.reason in ("broken", "crash"):  # The repair is no longer that defect.
            return False
        return not (result.reason == "unexpected" and self._is_caught_by(dropped.new or dropped.old, dropped, False))

    def _is_caught_elsewhere(self, dropped: Dropped) -> bool:
        controls = [control for registry in self._change.registries for control in registry.controls]
        others = {each.bare: each for each in controls if self._change.can_run(each)}
        others.pop((dropped.new or dropped.old).bare, None)
        try:
            return any(self._is_caught_by(control, dropped, True) for control in others.values())
        except OutOfTime:  # A slow control is no excuse: declaring the mutation under it shows that it catches it.
            return False

    def _is_caught_by(self, control: Control, dropped: Dropped, with_own_expect: bool) -> bool:
        """Try the defect with each `expect` that may fit: its test may have a new name, or its message new words."""
        mutation = _as_now(dropped)
        expects = [mutation.expect] if with_own_expect else []
        expects += [each.expect for each in control.mutations if each.id == mutation.id]
        for expect in dict.fromkeys([*expects, None]):
            twin = self._run(self._change.snapshot, control, [replace(mutation, expect=expect)])
            if twin.mutations[0].reason != "unexpected":
                return _is_caught(twin.mutations[0], twin)
        return False

    def _run(self, side: Snapshot | None, control: Control, mutations: list[Mutation]) -> TwinResult:
        only_these = replace(control, mutations=tuple(mutations), neutrals=())
        if result := run_twins(self._change, side, [only_these]).get(only_these):
            return result
        raise OutOfTime


def _as_now(dropped: Dropped) -> Mutation:
    return replace(dropped.mutation, edits=dropped.edits)


def _is_caught(result: MutationResult, twin: TwinResult) -> bool:
    """A red counts only if the control was green again afterwards."""
    return result.verdict == "caught" and all_green(twin.facts.restored)
